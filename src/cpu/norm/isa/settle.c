/* Settles any rows, a vector of them at a time, as settle.h describes. */
#include "cpu/norm/isa/settle.h"

#include <float.h>

#include "cpu/vec/wide.h"

VEC_INLINE vmask64 is_doubtful(vf64 offset, vf64 mean_square, vf64 variance, double eps,
                               bool precise) {
    if (precise) {
        return (offset * offset > variance * PRECISE_CANCELLATION) & (mean_square < INFINITY);
    }
    vmask64 faint = mean_square < FAINT;
    vmask64 doubtful = (offset * offset > variance * FLOAT_CANCELLATION) & (mean_square >= FAINT);
    return doubtful | (mean_square == INFINITY) | (eps < FAINT_EPS ? faint : (vmask64){0});
}

uint64_t UNC_ISA_NAME(unc_norm_settle)(const struct unc_norm_job *job, struct unc_norm_batch *batch,
                                       int count, bool precise) {
    const double length = (double)job->length;
    const double eps = job->norm->eps;
    const vf64 zero = {0};
    const vf64 nan = vec_splat64(NAN);
    uint64_t doubtful = 0;
    for (int row = 0; row < count; row += VEC_LANES64) {
        vf64 pivot = vec_load64(&batch->pivot[row]);
        vf64 sum = vec_load64(&batch->sum[row]);
        vf64 mean_square = vec_load64(&batch->squares[row]) * (1 / length);
        vf64 offset = sum * (1 / length);
        if (job->norm->type == UNC_BF16) {
            /* A faint constant row is not measured again, so its value must come back exactly. */
            offset = vec_select64(mean_square < FAINT, sum / length, offset);
        }
        vf64 variance = mean_square - offset * offset;
        variance = vec_select64(variance > 0, variance, zero);
        doubtful |= vec_bits64(is_doubtful(offset, mean_square, variance, eps, precise)) << row;

        vmask64 finite = mean_square < INFINITY;
        vf64 mean = pivot + offset;
        vf64 total = variance + eps;
        vf64 rstd = vec_select64(total < DBL_MIN, zero + INFINITY, vec_sqrt64(total) * (1 / total));
        rstd = vec_select64(finite, rstd, nan);
        vec_store64(&batch->mean[row], vec_select64(mean >= -INFINITY, mean, nan));
        vec_store64(&batch->rstd[row], rstd);

        vmask64 huge = variance > EXTREME;
        vmask64 tiny = (variance > 0) & (total < 1 / EXTREME);
        vf64 up = vec_splat64(EXTREME_GAIN);
        vf64 down = vec_splat64(1 / EXTREME_GAIN);
        vf64 gain = vec_select64(huge, down, vec_select64(tiny, up, zero + 1));
        vf64 inverse = vec_select64(huge, up, vec_select64(tiny, down, zero + 1));
        /* Only a constant row passes FLT_MAX, and its zeros must not meet an infinity. */
        vf64 scale = rstd * inverse;
        scale = vec_round64(vec_select64(scale > FLT_MAX, zero + FLT_MAX, scale));
        vf64 centre =
            vec_select64((SMALL_MEAN * mean * mean > variance) & finite, vec_round64(mean), zero);
        vf64 shift = vec_select64(finite, (centre - pivot - offset) * gain * scale, zero);
        vec_store_floats64(&batch->gain[row], gain);
        vec_store_floats64(&batch->origin[row], zero - centre * gain);
        vec_store_floats64(&batch->scale[row], scale);
        vec_store_floats64(&batch->shift[row], shift);
    }
    return doubtful & UINT64_MAX >> (UNC_NORM_BATCH - count);
}
