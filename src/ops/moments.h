/* The mean and the spread of floats along some axes, in f64 and with no temporary of their size.
 * These functions add steps at once, so x may be overwritten afterwards. */
#ifndef UNC_OPS_MOMENTS_H
#define UNC_OPS_MOMENTS_H

#include "ops/fold.h"

struct unc_moments {
    unc_value mean;
    unc_value squares; /* the sum of ((x - mean) scale)^2 */
    unc_value scale;   /* a power of two that keeps that in range */
    double count;
};

struct unc_moments unc_moments_of(struct unc_plan *plan, unc_value x, unsigned axes);

/* The sum of squares over the count less the correction, or over 0 if that is negative. */
unc_value unc_variance_of(struct unc_plan *plan, const struct unc_moments *moments,
                          double correction);

/* 1 / sqrt(variance + eps). */
unc_value unc_rstd_of(struct unc_plan *plan, const struct unc_moments *moments, double eps);

/* With 0 for the infinity of a constant row with no eps, which is thus normalised to 0. */
unc_value unc_finite_rstd(struct unc_plan *plan, unc_value rstd);

unc_status unc_require_eps(double eps);

/* Writes the statistic of empty rows, which is 0/0, unless the ref is absent. */
void unc_add_no_statistic(struct unc_plan *plan, const struct unc_ref *statistic);

/* For formulas: the variance and its square root. The correction is a constant. */
unc_value unc_variance(struct unc_plan *plan, unc_value x, unsigned axes, unc_value correction);
unc_value unc_deviation(struct unc_plan *plan, unc_value x, unsigned axes, unc_value correction);

#endif
