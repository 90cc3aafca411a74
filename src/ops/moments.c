#include "ops/moments.h"

#include <math.h>

#include "ops/copy.h"
#include "ops/formulas.h"

unc_status unc_require_eps(double eps) {
    return isfinite(eps) && eps >= 0
               ? UNC_OK
               : unc_fail(UNC_INVALID, "eps is %g; it must be finite and not negative", eps);
}

void unc_add_no_statistic(struct unc_plan *plan, const struct unc_ref *statistic) {
    if (unc_is_present(statistic)) {
        unc_add_fill(plan, statistic, unc_real(NAN));
    }
}

static unc_value number(struct unc_plan *plan, double value) {
    return unc_constant(plan, unc_real(value));
}

struct unc_moments unc_moments_of(struct unc_plan *plan, unc_value x, unsigned axes) {
    struct unc_moments moments = {.scale = number(plan, 1),
                                  .count = (double)unc_length_along(x, axes)};
    if (!unc_is_wide(x) || unc_count(x) == 0) {
        moments.mean = unc_mean(plan, unc_wide(plan, x), axes);
        moments.squares = unc_squares(plan, x, moments.mean, axes);
        return moments;
    }
    /* A sum of f64 has no digits to spare, so the mean is corrected by that of what it leaves. */
    moments.scale = unc_range_scale(plan, x, axes);
    const unc_value scaled = unc_mul(plan, x, moments.scale), rough = unc_mean(plan, scaled, axes);
    const unc_value rest = unc_mean(plan, unc_sub(plan, scaled, rough), axes);
    const unc_value mean =
        unc_where(plan, unc_eq(plan, rest, rest), unc_add(plan, rough, rest), rough);
    moments.squares = unc_squares(plan, scaled, mean, axes);
    moments.mean = unc_div(plan, mean, moments.scale);
    return moments;
}

static unc_value scaled_variance(struct unc_plan *plan, const struct unc_moments *moments,
                                 double correction) {
    return unc_div(plan, moments->squares, number(plan, fmax(moments->count - correction, 0)));
}

static unc_value deviation_of(struct unc_plan *plan, const struct unc_moments *moments,
                              double correction) {
    return unc_div(plan, unc_sqrt(plan, scaled_variance(plan, moments, correction)),
                   moments->scale);
}

unc_value unc_variance_of(struct unc_plan *plan, const struct unc_moments *moments,
                          double correction) {
    const unc_value scaled = scaled_variance(plan, moments, correction);
    return unc_div(plan, unc_div(plan, scaled, moments->scale), moments->scale);
}

unc_value unc_rstd_of(struct unc_plan *plan, const struct unc_moments *moments, double eps) {
    const unc_value deviation = deviation_of(plan, moments, 0);
    return unc_div(plan, number(plan, 1), unc_hypot(plan, deviation, number(plan, sqrt(eps))));
}

unc_value unc_variance(struct unc_plan *plan, unc_value x, unsigned axes, unc_value correction) {
    const struct unc_moments moments = unc_moments_of(plan, x, axes);
    return unc_variance_of(plan, &moments, correction->number.real);
}

unc_value unc_deviation(struct unc_plan *plan, unc_value x, unsigned axes, unc_value correction) {
    const struct unc_moments moments = unc_moments_of(plan, x, axes);
    return deviation_of(plan, &moments, correction->number.real);
}

unc_value unc_finite_rstd(struct unc_plan *plan, unc_value rstd) {
    return unc_where(plan, unc_eq(plan, rstd, number(plan, INFINITY)), number(plan, 0), rstd);
}
