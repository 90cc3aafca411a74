/* Both forms of GELU. In the negative tail a gate falls so steeply that its exponent needs more
 * digits than a float has, and is carried in two. */
#ifndef UNC_PRIM_FORMULA_GELU_H
#define UNC_PRIM_FORMULA_GELU_H

#include "prim/formula/logistic.h"
#include "prim/formula/normal.h"

#define FORMULA_GELU_TANH_ORDINARY 9.75F
#define FORMULA_GELU_ERF_ORDINARY 12.5F

VEC_INLINE vf32 formula_gelu_tanh_in(struct formula_mode mode, vf32 x) {
    const double linear = -FORMULA_GELU_LINEAR * FORMULA_LOG2_E;
    const double cubic = linear * FORMULA_GELU_CUBIC;
    /* These ask for powers of 2^-28, and of 2^66 or 2^188. */
    vf32 near =
        formula_clamp(mode, x, vec_splat(mode.type == UNC_F16 ? -7.75F : -11.6F), vec_splat(5.34F));
    /* As formula_nudge, but so far that the error of its square is not subnormal either. */
    vf32 t = mode.type == UNC_F16 ? near : near + 0x1p-36F;
    vf32 square = t * t;
    /* Few enough digits that it can be taken from the sum exactly. */
    const float linear_high = (float)(int)(linear * 0x1p16) * 0x1p-16F;
    struct formula_factor slope = formula_factor_of(cubic);
    struct formula_factor factor = {0};
    if (formula_is_fine(mode)) {
        factor.high = vec_fma(square, slope.high, vec_splat(linear_high));
        vf32 lost = vec_fma_exact(square, slope.high, linear_high - factor.high);
        vf32 small = vec_fma(square, slope.low, vec_splat((float)(linear - linear_high)));
        factor.low = vec_fma(vec_fma_exact(t, t, -square), slope.high, small) + lost;
    } else {
        factor.high = vec_fma(square, slope.high, vec_splat((float)linear));
    }
    return formula_gated(
        mode, formula_split_of(formula_is_fine(mode), t, factor, -formula_lift(mode)), near, x);
}

/* max(x, 0) - |x| Phi(-|x|), which cancels on neither side. */
VEC_INLINE vf32 formula_gelu_erf_in(struct formula_mode mode, vf32 x) {
    int lift = formula_is_wide(mode) ? 64 : 0;
    vf32 reach = vec_splat(lift ? 14.75F : FORMULA_GELU_ERF_ORDINARY); /* where the tail is zero */
    vf32 a = mode.careful ? vec_min(vec_abs(x), reach) : vec_abs(x);
    vf32 nudged = formula_nudge(mode, a);
    vf32 tail =
        formula_is_fine(mode) ? formula_fine_tail(nudged, lift) : formula_coarse_tail(nudged, lift);
    vf32 positive = vec_max(vec_splat(-0.0F), x);
    if (!lift) {
        return vec_fma_exact(-a, tail, positive);
    }
    vf32 lifted = vec_fma_exact(-a, tail, positive * 0x1p64F);
    return vec_select(vec_lt(x, reach), formula_lower(lifted, lift), x);
}

#endif
