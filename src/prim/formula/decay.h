/* The weights of a softmax. See formula.h for the vocabulary. */
#ifndef UNC_PRIM_FORMULA_DECAY_H
#define UNC_PRIM_FORMULA_DECAY_H

#include "prim/formula/power.h"

/* exp(x) for x <= 0, and exactly 1 at 0. NaN stays. It is 0 below -87, where results would soon be
 * subnormal: they are slow, and count for nothing beside a row's largest weight, which is 1. */
VEC_INLINE vf32 formula_decay(vf32 x) {
    struct formula_split exponent = formula_split_of(true, x, formula_factor_of(FORMULA_LOG2_E), 0);
    vf32 power = formula_power_value(true, formula_power_of(true, exponent));
    return vec_select(vec_lt(x, vec_splat(-87)), vec_splat(0), power);
}

/* exp(x - top) for x <= top. Rounding the difference would cost up to 64 ULP, which many equal
 * elements would carry into their sum, so what it lost is found and put back. */
VEC_INLINE vf32 formula_decay_from(vf32 top, vf32 x) {
    vf32 difference = x - top;
    vf32 share = difference - x;
    vf32 lost = (x - (difference - share)) - (top + share);
    vf32 power = formula_decay(difference);
    return vec_select(vec_lt(vec_splat(0), power), vec_fma(power, lost, power), power);
}

#endif
