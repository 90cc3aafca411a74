/* The second look at a row whose first moments were too rough. */
#include "cpu/norm/isa/sums.h"

VEC_INLINE void remeasure(unc_dtype type, int64_t segment, const char *x, int64_t length,
                          struct unc_norm_batch *batch, int row) {
    const int64_t size = vec_size_of(type);
    const double pivot = batch->pivot[row];
    for (int64_t first = 0; first < length; first += segment) {
        int64_t end = unc_norm_min(first + segment, length);
        struct precise_sums sums = {0};
        int64_t i = first;
        for (; i + UNC_NORM_STEP <= end; i += UNC_NORM_STEP) {
            precise_step(type, &sums, x + i * size, pivot);
        }
        precise_finish(type, &sums, x + i * size, (int)(end - i), pivot, batch, row);
    }
}

void UNC_ISA_NAME(unc_norm_remeasure)(const struct unc_norm_job *job, const char *x, int64_t length,
                                      struct unc_norm_batch *batch, int row) {
    switch (job->norm->type) {
    case UNC_F16:
        remeasure(UNC_F16, job->segment, x, length, batch, row);
        break;
    case UNC_BF16:
        remeasure(UNC_BF16, job->segment, x, length, batch, row);
        break;
    default:
        remeasure(UNC_F32, job->segment, x, length, batch, row);
    }
}
