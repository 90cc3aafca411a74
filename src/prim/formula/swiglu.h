/* SwiGLU and its gradient. The factors that are not the gate are multiplied first: the gate is
 * at most about 1, so if their product underflows the result does too, and if it overflows it is
 * taken again with an exponent of its own. Inputs are ordinary if all are for formula_slope_of(1).
 */
#ifndef UNC_PRIM_FORMULA_SWIGLU_H
#define UNC_PRIM_FORMULA_SWIGLU_H

#include "prim/formula/logistic.h"

/* value 2^exponent. */
struct formula_product {
    vf32 value;
    vi32 exponent;
};

VEC_INLINE struct formula_product formula_product_of(struct formula_mode mode, vf32 a, vf32 b) {
    struct formula_product product = {.value = a * b};
    if (mode.careful) {
        vmask overflowed = vec_eq(vec_abs(product.value), vec_splat(INFINITY));
        vf32 shrink = vec_select(overflowed, vec_splat(0x1p-64F), vec_splat(1));
        /* Against an infinity the other factor may be tiny, and must not shrink to zero. */
        vf32 again = (a * shrink) * (b * shrink);
        product.value = vec_select(vec_eq(again, again), again, product.value);
        product.exponent = (vi32)vec_select(overflowed, (vf32)((vi32){0} + 128), vec_splat(0));
    }
    return product;
}

/* Which of two NaNs a product keeps depends on the order that the compiler chose for it. */
VEC_INLINE vf32 formula_one_nan(struct formula_mode mode, vf32 x) {
    return mode.careful ? vec_select(vec_eq(x, x), x, vec_splat(NAN)) : x;
}

/* a s(a) b. */
VEC_INLINE vf32 formula_swiglu_with(struct formula_mode mode, struct formula_gate gate, vf32 a,
                                    vf32 b) {
    struct formula_product ab = formula_product_of(mode, formula_unless_shut(mode, gate, a), b);
    return formula_one_nan(mode, formula_through(mode, gate, ab.value, ab.exponent));
}

VEC_INLINE vf32 formula_swiglu_in(struct formula_mode mode, vf32 a, vf32 b) {
    return formula_swiglu_with(mode, formula_gate_of(mode, formula_slope_of(1), a), a, b);
}

struct formula_gradient {
    vf32 da, db;
};

VEC_INLINE struct formula_gradient formula_swiglu_gradient_in(struct formula_mode mode, vf32 dy,
                                                              vf32 a, vf32 b) {
    struct formula_slope slope = formula_slope_of(1);
    struct formula_gate gate = formula_gate_of(mode, slope, a);
    vf32 open = 1.0F / formula_power_plus_one(mode.fine, gate.power);
    /* 1 - s(a), by whichever form is the more accurate. */
    vf32 closed = vec_select(vec_lt(a, vec_splat(0)), 1.0F - open,
                             formula_power_value(mode.fine, gate.power) * open);
    vf32 near = mode.careful ? vec_min(vec_splat(slope.reach), a) : a;
    vf32 rise = formula_unless_shut(mode, gate, vec_fma(near, closed, vec_splat(1)));
    struct formula_product dyb = formula_product_of(mode, dy, b);
    vf32 da = dyb.value * (rise / formula_power_plus_one(mode.fine, gate.power));
    if (mode.careful) {
        da = vec_ldexp(da, dyb.exponent - gate.power.excess);
    }
    return (struct formula_gradient){formula_one_nan(mode, da),
                                     formula_swiglu_with(mode, gate, a, dy)};
}

#endif
