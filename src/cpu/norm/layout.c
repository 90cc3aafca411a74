/* Finds rows and elements in strided operands, and moves them to and from dense buffers. */
#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/norm/norm.h"

bool unc_norm_is_dense(const struct unc_norm_job *job, int operand) {
    const struct unc_space *row = &job->norm->row;
    int64_t dense = 1;
    for (int axis = row->rank - 1; axis >= 0 && job->all.at[operand]; axis--) {
        if (row->stride[operand][axis] != dense) {
            return false;
        }
        dense *= row->shape[axis];
    }
    return true;
}

bool unc_norm_is_transposed(const struct unc_norm_job *job, int operand) {
    const struct unc_space *row = &job->norm->row;
    int64_t across = llabs(job->all.step[operand]);
    return across != 0 && across < llabs(row->stride[operand][row->rank - 1]) * job->size;
}

static int64_t offset_in(const struct unc_space *space, int operand, int64_t index) {
    int64_t offset = 0;
    for (int axis = space->rank - 1; axis > 0; axis--) {
        offset += index % space->shape[axis] * space->stride[operand][axis];
        index /= space->shape[axis];
    }
    return offset + index * space->stride[operand][0];
}

int64_t unc_norm_offset(const struct unc_norm_job *job, int operand, int64_t index) {
    return offset_in(&job->norm->row, operand, index);
}

struct unc_norm_run unc_norm_run_at(const struct unc_norm_job *job, int64_t first, int64_t limit) {
    const struct unc_space *rows = &job->rows;
    int64_t along = rows->shape[rows->rank - 1];
    struct unc_norm_run run = job->all;
    run.count = unc_norm_min(limit, along - first % along);
    run.at[UNC_NORM_Y] += offset_in(rows, 0, first) * job->size;
    run.at[UNC_NORM_X] += offset_in(rows, 1, first) * job->size;
    if (run.at[UNC_NORM_MEAN]) {
        run.at[UNC_NORM_MEAN] += offset_in(rows, 2, first) * unc_dtype_size(job->norm->mean_type);
    }
    if (run.at[UNC_NORM_RSTD]) {
        run.at[UNC_NORM_RSTD] += offset_in(rows, 3, first) * unc_dtype_size(job->norm->rstd_type);
    }
    return run;
}

/* Appends to `box` the axes of the largest box of a row's elements that starts at `first` and has
 * at most `limit` of them. Operand `side` of the box is the strided one. Gives the box's count. */
static int64_t add_box(struct unc_space *box, int side, const struct unc_space *row, int operand,
                       int64_t first, int64_t limit) {
    int64_t count = 1;
    for (int axis = row->rank - 1; axis >= 0; axis--) {
        int64_t left = row->shape[axis] - first / count % row->shape[axis];
        int64_t taken = unc_norm_min(left, limit / count);
        box->shape[box->rank] = taken;
        box->stride[side][box->rank] = row->stride[operand][axis];
        box->stride[!side][box->rank++] = count;
        count *= taken;
        if (taken < row->shape[axis]) {
            break;
        }
    }
    return count;
}

void unc_norm_copy(const struct unc_norm_job *job, const struct unc_norm_run *run, int operand,
                   int64_t first, int64_t length, char *buffer, int64_t pitch) {
    bool shared = operand == UNC_NORM_WEIGHT || operand == UNC_NORM_BIAS;
    unc_dtype type = shared ? job->norm->weight_type : job->norm->type;
    int size = unc_dtype_size(type);
    int side = operand != UNC_NORM_Y;
    for (int64_t done = 0; done < length;) {
        struct unc_map copy = {
            .function = UNC_MAP_COPY, .out_type = type, .in_type = type, .space.operands = 2};
        struct unc_space *box = &copy.space;
        if (!shared && run->count > 1) {
            box->shape[0] = run->count;
            box->stride[side][0] = run->step[operand] / size;
            box->stride[!side][box->rank++] = pitch / size;
        }
        void *data[UNC_PRIM_OPERANDS] = {NULL};
        data[side] = run->at[operand] + unc_norm_offset(job, operand, first + done) * size;
        data[!side] = buffer + done * size;
        done += add_box(box, side, &job->norm->row, operand, first + done, length - done);
        unc_space_simplify(box);
        unc_cpu_map(&copy, data);
    }
}
