/* Shares rows among threads. A row is never cut, so its bits do not depend on the sharing. */
#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "cpu/primitives.h"
#include "cpu/row/kernels.h"
#include "pool/memory.h"
#include "pool/pool.h"

/* Elements in a chunk: some 3 us of RMS norm, which is about what sharing a loop costs. */
enum { CHUNK_ELEMENTS = 16384 };

/* Rows that lie side by side go so many at a time that their room fills the first-level cache, and
 * at least enough for two cache lines. */
enum { ACROSS_ELEMENTS = 6144, LEAST_ACROSS = 32 };

enum { PREFETCH_BYTES = 4096, LEAST_STREAMED_ROW = 2048 };

struct job {
    const struct unc_row *row;
    void *const *data;
    int64_t rows, chunk_rows, run_rows;
    bool stream;
    atomic_bool out_of_memory; /* relaxed: read after the loop */
};

static void run_chunk(void *argument, int64_t chunk) {
    struct job *job = argument;
    const struct unc_row_kernels *kernels = UNC_ISA_PICK(unc_cpu_isa(), unc_row_kernels);
    const struct unc_row *row = job->row;
    const struct unc_space *space = &row->rows;
    int size = unc_dtype_size(row->type), side = unc_dtype_size(row->side_type);
    const int sizes[] = {size, size,         unc_dtype_size(row->statistic_type), side, side,
                         size, sizeof(float)};
    int inner = space->rank - 1;
    int64_t next = chunk * job->chunk_rows, end = unc_min(next + job->chunk_rows, job->rows);
    const bool across = row->stride != 1;
    const int64_t room_bytes = across ? unc_row_room(row->length, job->run_rows) : 0;
    void *room = across ? unc_thread_memory(UNC_FOR_CHUNK, (size_t)room_bytes) : NULL;
    if (across && !room) {
        atomic_store_explicit(&job->out_of_memory, true, memory_order_relaxed);
        return;
    }
    while (next < end) {
        int64_t place[UNC_MAX_RANK], outer = next;
        for (int axis = inner; axis > 0; axis--) {
            place[axis] = outer % space->shape[axis];
            outer /= space->shape[axis];
        }
        place[0] = outer;

        const int64_t count = unc_min(space->shape[inner] - place[inner], end - next);
        struct unc_row_run run = {
            .count = unc_min(count, job->run_rows), .stream = job->stream, .room = room};
        for (int i = 0; i < UNC_ROW_OPERANDS; i++) {
            if (job->data[i]) {
                int64_t offset = 0;
                for (int axis = 0; axis <= inner; axis++) {
                    offset += place[axis] * space->stride[i][axis];
                }
                run.at[i] = (char *)job->data[i] + offset * sizes[i];
                run.step[i] = space->stride[i][inner] * sizes[i];
            }
        }
        /* A function of several passes fetches a later row, and one of a single pass looks on. */
        run.ahead = row->function == UNC_ROW_AFFINE
                        ? PREFETCH_BYTES
                        : run.step[UNC_ROW_X] * unc_divide_up(PREFETCH_BYTES, row->length * size);
        (across ? kernels->across : kernels->along[row->function])(row, &run);
        next += run.count;
    }
    if (job->stream) {
        kernels->fence();
    }
}

static bool streams(const struct unc_row *row, void *const *data, int64_t rows) {
    const int64_t bytes = row->length * unc_dtype_size(row->type);
    return bytes >= LEAST_STREAMED_ROW && data[UNC_ROW_Y] != data[UNC_ROW_X] &&
           data[UNC_ROW_Y] != data[UNC_ROW_GRADIENT] &&
           unc_cpu_streams(rows * bytes * (data[UNC_ROW_GRADIENT] ? 3 : 2));
}

unc_status unc_cpu_row(const struct unc_row *row, void *const *data) {
    struct job job = {row, data, unc_space_count(&row->rows),
                      .chunk_rows = unc_divide_up(CHUNK_ELEMENTS, row->length)};
    job.run_rows = job.chunk_rows;
    job.stream = streams(row, data, job.rows);
    if (row->stride != 1) {
        job.run_rows = unc_max(ACROSS_ELEMENTS / row->length & -LEAST_ACROSS, LEAST_ACROSS);
        job.chunk_rows = unc_round_up(job.chunk_rows, job.run_rows);
    }
    unc_pool_for(unc_divide_up(job.rows, job.chunk_rows), run_chunk, &job);
    return job.out_of_memory
               ? unc_fail(UNC_NO_MEMORY, "the host has no memory for a softmax's rows")
               : UNC_OK;
}
