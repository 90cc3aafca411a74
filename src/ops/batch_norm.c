/* BatchNorm and its gradients, as folds and one pass that writes. The work is in f64. */
#include "ops/moments.h"
#include "ops/norm.ops.h"
#include "ops/row.h"

static const unsigned all_but_channels = ~(1U << 1);

/* Checks a tensor that has a number for each channel of x, and gives a view with the rank of x. */
static unc_value by_channel(struct unc_plan *plan, unc_value ref, unc_value x) {
    unc_plan_fail(plan, unc_require_shape(ref, 1, &x->shape[1]));
    return unc_is_present(ref) ? unc_kept(plan, ref, x, all_but_channels, false) : ref;
}

static unc_status require_both(unc_value a, unc_value b, bool training) {
    if (unc_is_present(a) && unc_is_present(b)) {
        return UNC_OK;
    }
    return unc_fail(UNC_NULL, "%s is null; it is required when training is %s",
                    (unc_is_present(a) ? b : a)->name, training ? "true" : "false");
}

static unc_value running_rstd(struct unc_plan *plan, unc_value variance, double eps) {
    const unc_value sum =
        unc_add(plan, unc_wide(plan, variance), unc_constant(plan, unc_real(eps)));
    return unc_div(plan, unc_constant(plan, unc_real(1)), unc_sqrt(plan, sum));
}

static void move_toward(struct unc_plan *plan, unc_value running, unc_value latest,
                        double momentum) {
    if (unc_is_present(running)) {
        const unc_value kept =
            unc_mul(plan, unc_wide(plan, running), unc_constant(plan, unc_real(1 - momentum)));
        unc_store(plan, running,
                  unc_fma(plan, latest, unc_constant(plan, unc_real(momentum)), kept));
    }
}

/* Outside training PyTorch saves nothing, and may pass shape [0]. */
static unc_value saved(struct unc_plan *plan, unc_value ref,
                       const struct unc_batch_norm_arguments *a) {
    const bool unused = !a->training && unc_is_present(ref) && unc_count(ref) == 0;
    return unused ? NULL : by_channel(plan, ref, a->input);
}

unc_status unc_lower_batch_norm(struct unc_plan *plan, const struct unc_batch_norm_arguments *a) {
    const unc_value x = a->input;
    UNC_TRY(unc_require_rank(x, 2, UNC_MAX_RANK));
    UNC_TRY(unc_require_eps(a->eps));
    UNC_TRY(a->training ? UNC_OK : require_both(a->runningMean, a->runningVar, false));
    const unc_value weight = by_channel(plan, a->weight, x), bias = by_channel(plan, a->bias, x);
    const unc_value running_mean = by_channel(plan, a->runningMean, x);
    const unc_value running_variance = by_channel(plan, a->runningVar, x);
    const unc_value outs[] = {saved(plan, a->saveMean, a), saved(plan, a->saveInvstd, a)};
    UNC_TRY(plan->status);
    unc_value mean, rstd;
    if (a->training) {
        const struct unc_moments moments = unc_moments_of(plan, x, all_but_channels);
        mean = moments.mean;
        rstd = unc_rstd_of(plan, &moments, a->eps);
        if (moments.count > 0) {
            move_toward(plan, running_mean, mean, a->momentum);
            move_toward(plan, running_variance, unc_variance_of(plan, &moments, 1), a->momentum);
        }
    } else {
        mean = unc_wide(plan, running_mean);
        rstd = running_rstd(plan, running_variance, a->eps);
    }
    unc_store_all(plan, 2, outs, (unc_value[]){mean, rstd});
    rstd = a->training ? unc_finite_rstd(plan, rstd) : rstd;
    if (unc_count(x) > 0) {
        const unc_value coefficients[] = {
            mean, unc_is_present(weight) ? unc_mul(plan, rstd, weight) : rstd,
            unc_is_present(bias) ? bias : unc_constant(plan, unc_real(-0.0))};
        unc_store_affine(plan, a->output, x, NULL, coefficients, mean->shape, 2);
    }
    return UNC_OK;
}

unc_status unc_lower_batch_norm_backward(struct unc_plan *plan,
                                         const struct unc_batch_norm_backward_arguments *a) {
    const unc_value x = a->input, gradient = a->gradOut;
    const unc_value given_mean = a->training ? a->saveMean : a->runningMean;
    const unc_value given_spread = a->training ? a->saveInvstd : a->runningVar;
    UNC_TRY(unc_require_rank(x, 2, UNC_MAX_RANK));
    UNC_TRY(unc_require_eps(a->eps));
    UNC_TRY(require_both(given_mean, given_spread, a->training));
    const unc_value mean = unc_wide(plan, by_channel(plan, given_mean, x));
    const unc_value spread = by_channel(plan, given_spread, x);
    const unc_value weight = by_channel(plan, a->weight, x);
    const unc_value of_x = unc_wanted(plan, a->gradInput, a->outputMask & 1);
    const unc_value outs[] = {
        by_channel(plan, unc_wanted(plan, a->gradWeight, a->outputMask & 2), x),
        by_channel(plan, unc_wanted(plan, a->gradBias, a->outputMask & 4), x)};
    UNC_TRY(plan->status);
    UNC_TRY(unc_require_same_shape(of_x, x));

    const unc_value rstd =
        a->training ? unc_wide(plan, spread) : running_rstd(plan, spread, a->eps);
    const unc_value sum = unc_sum(plan, unc_wide(plan, gradient), all_but_channels);
    const bool through_statistics = a->training && unc_is_present(of_x);
    const unc_value moment = through_statistics || unc_is_present(outs[0])
                                 ? unc_dot(plan, x, mean, gradient, NULL, all_but_channels)
                                 : sum;                            /* which is not looked at */
    const bool no_terms = unc_is_empty_along(x, all_but_channels); /* when rstd may be NaN */
    unc_store_all(plan, 2, outs, (unc_value[]){no_terms ? sum : unc_mul(plan, moment, rstd), sum});
    if (!unc_is_present(of_x) || unc_count(x) == 0) {
        return UNC_OK;
    }
    const unc_value gain = unc_is_present(weight) ? unc_mul(plan, rstd, weight) : rstd;
    if (a->training) {
        const double count = (double)unc_length_along(x, all_but_channels);
        const unc_value share = unc_div(plan, gain, unc_constant(plan, unc_real(-count)));
        const unc_value slope =
            unc_mul(plan, unc_mul(plan, moment, rstd), unc_mul(plan, rstd, share));
        unc_store_affine(plan, of_x, x, gradient,
                         (unc_value[]){mean, slope, unc_mul(plan, sum, share), gain}, mean->shape,
                         2);
    } else {
        unc_store(plan, of_x, unc_mul(plan, gradient, gain));
    }
    return UNC_OK;
}
