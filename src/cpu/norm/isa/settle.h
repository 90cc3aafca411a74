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
#ifndef UNC_CPU_NORM_ISA_SETTLE_H
#define UNC_CPU_NORM_ISA_SETTLE_H

#include <math.h>

#include "cpu/norm/isa/kernels.h"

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

/* A mean is small if this many times its square is no more than the variance. */
#define SMALL_MEAN 4.0

/* A settled row whose gain is 1. */
struct ordinary {
    double mean, rstd;
    float origin, scale, shift;
};

/* What settle.c makes of one row that was measured from zero, if it meets none of the limits. */
VEC_INLINE bool settle_ordinary(struct unc_norm_moments moments, double inverse_length, double eps,
                                struct ordinary *row) {
    double mean = moments.sum * inverse_length;
    double variance = moments.squares * inverse_length - mean * mean;
    if (!(variance >= FAINT && variance <= EXTREME &&
          mean * mean <= variance * FLOAT_CANCELLATION)) {
        return false;
    }
    double centre = SMALL_MEAN * mean * mean > variance ? (float)mean : 0;
    row->mean = 0 + mean;
    /* The root and the division overlap. */
    row->rstd = sqrt(variance + eps) * (1 / (variance + eps));
    row->scale = (float)row->rstd;
    row->origin = (float)(0 - centre);
    row->shift = (float)((centre - mean) * row->scale);
    return true;
}

#endif
