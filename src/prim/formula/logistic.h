/* The logistic function s, and x s(scale x). Both divide by 1 + e^-z, which never cancels; far down
 * the tail that divisor outgrows a float, and its excess is applied to the quotient. */
#ifndef UNC_PRIM_FORMULA_LOGISTIC_H
#define UNC_PRIM_FORMULA_LOGISTIC_H

#include "prim/formula/power.h"

/* e^(-scale x) is 2^(factor x). A scale near either end of the floats' range would lose the
 * factor's digits, so the careful form takes 2^(careful_factor (x shift)), where the shift is a
 * power of two with the scale's sign, or zero. */
struct formula_slope {
    double factor, careful_factor;
    float shift;
    float reach;    /* the |x shift| that asks for the largest ordinary power */
    float ordinary; /* |x| below this is ordinary; 0 if none is */
};

VEC_INLINE struct formula_slope formula_slope_of(double scale) {
    double magnitude = fabs(scale);
    double shift = magnitude > 0x1p60 ? 0x1p90 : magnitude < 0x1p-60 ? 0x1p-90 : 1;
    double steepness = (scale == 0 ? 1 : magnitude / shift) * FORMULA_LOG2_E;
    float reach = (float)(FORMULA_ORDINARY_POWER / steepness);
    return (struct formula_slope){.factor = -copysign(steepness, scale),
                                  .careful_factor = -steepness,
                                  .shift = scale == 0 ? 0 : (float)copysign(shift, scale),
                                  .reach = reach,
                                  .ordinary = shift == 1 ? reach : 0};
}

/* e^-z for a logistic function. A gate is shut where s(z) is too small to show in any product of
 * three floats. */
struct formula_gate {
    struct formula_power power;
    vmask shut;
};

VEC_INLINE struct formula_gate formula_gate_of(struct formula_mode mode, struct formula_slope slope,
                                               vf32 x) {
    struct formula_gate gate = {0};
    double factor = slope.factor;
    if (mode.careful) {
        vf32 shifted = x * slope.shift;
        vf32 lowest = vec_splat(-4 * slope.reach);
        gate.shut = vec_lt(shifted, lowest);
        /* NaN counts as wide open here, and must reach the result some other way. */
        x = vec_max(vec_min(shifted, vec_splat(slope.reach)), lowest);
        factor = slope.careful_factor;
    }
    gate.power = formula_power_of(mode, formula_split_product(mode.fine, x, factor));
    return gate;
}

/* x, or a zero of its sign where the gate is shut: the limit at an infinite x. */
VEC_INLINE vf32 formula_unless_shut(struct formula_mode mode, struct formula_gate gate, vf32 x) {
    return mode.careful ? vec_select(gate.shut, (vf32)((vu32)x & 0x80000000U), x) : x;
}

/* value s(z) 2^exponent, where the exponent is 0 unless careful. */
VEC_INLINE vf32 formula_through(struct formula_mode mode, struct formula_gate gate, vf32 value,
                                vi32 exponent) {
    vf32 quotient = value / formula_power_plus_one(mode.fine, gate.power);
    return mode.careful ? vec_ldexp(quotient, exponent - gate.power.excess) : quotient;
}

VEC_INLINE vf32 formula_sigmoid_in(struct formula_mode mode, vf32 x) {
    vf32 one = mode.careful ? vec_select(vec_eq(x, x), vec_splat(1), x) : vec_splat(1);
    return formula_through(mode, formula_gate_of(mode, formula_slope_of(1), x), one, (vi32){0});
}

VEC_INLINE vf32 formula_swish_in(struct formula_mode mode, struct formula_slope slope, vf32 x) {
    struct formula_gate gate = formula_gate_of(mode, slope, x);
    return formula_through(mode, gate, formula_unless_shut(mode, gate, x), (vi32){0});
}

#endif
