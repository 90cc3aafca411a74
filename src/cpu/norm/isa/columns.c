/* Short rows, one to a lane. They are summed in double from their first element, which among so
 * few is never far enough from the mean to need a second pass. */
#include <math.h>

#include "cpu/norm/isa/kernels.h"
#include "cpu/vec/wide.h"

/* One element of each row. */
typedef char column[UNC_NORM_BATCH * sizeof(float)];

VEC_INLINE void copy_column(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int count, size_t size) {
    if (to_step == from_step) {
        memcpy(to, from, count * size);
        return;
    }
#pragma GCC unroll 8
    for (int row = 0; row < count; row++) {
        memcpy(to + row * to_step, from + row * from_step, size);
    }
}

VEC_INLINE void measure(unc_dtype type, column *table, int64_t length, int row,
                        struct unc_norm_batch *batch) {
    int64_t at = row * vec_size_of(type);
    vf32 first = vec_load(type, table[0] + at);
    first = vec_select(vec_lt(vec_abs(first), vec_splat(INFINITY)), first, (vf32){0});
    vf64 pivot[2] = {vec_low_to_f64(first), vec_high_to_f64(first)};
    vf64 sum[2] = {{0}};
    vf64 squares[2] = {{0}};
    for (int64_t i = 0; i < length; i++) {
        struct vec_wide x = vec_load_wide(type, table[i] + at);
        for (int half = 0; half < 2; half++) {
            vf64 distance = x.half[half] - pivot[half];
            sum[half] += distance;
            squares[half] = vec_fma64(distance, distance, squares[half]);
        }
    }
    for (int half = 0; half < 2; half++) {
        vec_store64(&batch->pivot[row + half * VEC_LANES64], pivot[half]);
        vec_store64(&batch->sum[row + half * VEC_LANES64], sum[half]);
        vec_store64(&batch->squares[row + half * VEC_LANES64], squares[half]);
    }
}

VEC_INLINE void normalise(unc_dtype type, column *table, int64_t length, int row,
                          const struct unc_norm_batch *batch,
                          const struct unc_norm_columns *columns) {
    vf32 gain = vec_load(UNC_F32, &batch->gain[row]);
    vf32 origin = vec_load(UNC_F32, &batch->origin[row]);
    vf32 scale = vec_load(UNC_F32, &batch->scale[row]);
    vf32 shift = vec_load(UNC_F32, &batch->shift[row]);
    for (int64_t i = 0; i < length; i++) {
        char *at = table[i] + row * vec_size_of(type);
        vf32 y = vec_fma(vec_fma(vec_load(type, at), gain, origin), scale, shift);
        vec_store(type, at, vec_fma(y, vec_splat(columns->weight[i]), vec_splat(columns->bias[i])));
    }
}

VEC_INLINE void run_columns(unc_dtype type, const struct unc_norm_job *job,
                            const struct unc_norm_columns *columns, const struct unc_norm_run *run,
                            struct unc_norm_batch *batch) {
    _Alignas(UNC_NORM_LINE) column table[UNC_NORM_SHORT];
    const int64_t size = vec_size_of(type);
    const int64_t length = job->length;
    const int count = (int)run->count;
    const int padded = (int)unc_round_up(count, VEC_LANES);
    for (int64_t i = 0; i < length; i++) {
        memset(table[i] + (padded - VEC_LANES) * size, 0, VEC_LANES * size);
        copy_column(table[i], size, run->at[UNC_NORM_X] + columns->x[i], run->step[UNC_NORM_X],
                    count, size);
    }
    for (int row = 0; row < padded; row += VEC_LANES) {
        measure(type, table, length, row, batch);
    }
    UNC_ISA_NAME(unc_norm_settle)(job, batch, padded, true);
    for (int row = 0; row < padded; row += VEC_LANES) {
        normalise(type, table, length, row, batch, columns);
    }
    for (int64_t i = 0; i < length; i++) {
        copy_column(run->at[UNC_NORM_Y] + columns->y[i], run->step[UNC_NORM_Y], table[i], size,
                    count, size);
    }
}

void UNC_ISA_NAME(unc_norm_columns)(const struct unc_norm_job *job,
                                    const struct unc_norm_columns *columns,
                                    const struct unc_norm_run *run, struct unc_norm_batch *batch) {
    switch (job->norm->type) {
    case UNC_F16:
        run_columns(UNC_F16, job, columns, run, batch);
        break;
    case UNC_BF16:
        run_columns(UNC_BF16, job, columns, run, batch);
        break;
    default:
        run_columns(UNC_F32, job, columns, run, batch);
    }
}
