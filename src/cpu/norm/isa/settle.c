/* From a row's moments to its mean, its rstd, and the floats that normalise it.
 *
 * In (x * gain + origin) * scale + shift, the gain is a power of two that keeps the rest in a
 * float's range. The origin takes off the float nearest to the mean, or nothing if the mean is
 * small, and the shift takes off what is left. So an f32 result has three roundings that count:
 * of the difference, of the scale and of itself. They add up to 2.5 ULP at most, or 3.5 where the
 * multiplication is not fused. A constant row gives zero exactly.
 *
 * The variance is the mean square less the squared mean, both from the pivot. That cancels if the
 * pivot is far from the mean, so such a row is reported, to be measured again. */
#include <float.h>
#include <math.h>

#include "cpu/norm/isa/kernels.h"
#include "cpu/vec/wide.h"

/* How many times the variance the squared mean may be. A precise sum is a chain of under 2^13
 * additions, which leaves the variance within 2^-28. A float one is a chain of under 2^8, which
 * leaves it within 2^-11, and so the rstd within half of f16's last place. */
#define PRECISE_CANCELLATION 0x1p10
#define FLOAT_CANCELLATION 8.0

/* Below this mean square, float squares may have underflowed. That is harmless beside an eps of
 * 2^30 times as much. */
#define FAINT 0x1p-100
#define FAINT_EPS 0x1p-70

/* Beyond this variance, or below its inverse, a row is brought back by the gain. */
#define EXTREME 0x1p200
#define EXTREME_GAIN 0x1p64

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
        /* A true division, which gives a constant row's value back exactly. */
        vf64 offset = vec_load64(&batch->sum[row]) / length;
        vf64 mean_square = vec_load64(&batch->squares[row]) * (1 / length);
        vf64 variance = mean_square - offset * offset;
        variance = vec_select64(variance > 0, variance, zero);
        doubtful |= vec_bits64(is_doubtful(offset, mean_square, variance, eps, precise)) << row;

        vmask64 finite = mean_square < INFINITY;
        vf64 mean = pivot + offset;
        vf64 rstd = vec_select64(finite, 1 / vec_sqrt64(variance + eps), nan);
        vec_store64(&batch->mean[row], vec_select64(mean >= -INFINITY, mean, nan));
        vec_store64(&batch->rstd[row], rstd);

        vmask64 huge = variance > EXTREME;
        vmask64 tiny = (variance > 0) & (variance + eps < 1 / EXTREME);
        vf64 up = vec_splat64(EXTREME_GAIN);
        vf64 down = vec_splat64(1 / EXTREME_GAIN);
        vf64 gain = vec_select64(huge, down, vec_select64(tiny, up, zero + 1));
        vf64 inverse = vec_select64(huge, up, vec_select64(tiny, down, zero + 1));
        /* Only a constant row passes FLT_MAX, and its zeros must not meet an infinity. */
        vf64 scale = rstd * inverse;
        scale = vec_round64(vec_select64(scale > FLT_MAX, zero + FLT_MAX, scale));
        vf64 centre = vec_select64((4 * mean * mean > variance) & finite, vec_round64(mean), zero);
        vf64 shift = vec_select64(finite, (centre - pivot - offset) * gain * scale, zero);
        vec_store_floats64(&batch->gain[row], gain);
        vec_store_floats64(&batch->origin[row], zero - centre * gain);
        vec_store_floats64(&batch->scale[row], scale);
        vec_store_floats64(&batch->shift[row], shift);
    }
    return doubtful & UINT64_MAX >> (UNC_NORM_BATCH - count);
}
