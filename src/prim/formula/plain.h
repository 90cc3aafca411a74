/* The functions of prim/map.h that come after the activations, on floats. */
#ifndef UNC_PRIM_FORMULA_PLAIN_H
#define UNC_PRIM_FORMULA_PLAIN_H

#include "prim/formula/circular.h"
#include "prim/formula/doubled.h"
#include "prim/formula/formula.h"
#include "prim/map.h"

VEC_INLINE vf32 formula_truth(vmask mask) {
    return vec_select(mask, vec_splat(1), vec_splat(0));
}

VEC_INLINE vf32 formula_untruth(vmask mask) {
    return vec_select(mask, vec_splat(0), vec_splat(1));
}

/* These two give NaN if either is. */
VEC_INLINE vf32 formula_maximum(vf32 a, vf32 b) {
    return vec_select(vec_eq(b, b), vec_max(b, a), b);
}

VEC_INLINE vf32 formula_minimum(vf32 a, vf32 b) {
    return vec_select(vec_eq(b, b), vec_min(b, a), b);
}

/* The sum is exact wherever it cancels. */
VEC_INLINE vf32 formula_hardsigmoid(vf32 x) {
    return vec_max(vec_splat(0), vec_min(vec_splat(6), x + 3.0F)) * (1.0F / 6);
}

/* `k` holds the constants. Inputs that the function lacks may be anything. */
VEC_INLINE vf32 formula_plain(enum unc_map_function function, const float *k, vf32 a, vf32 b,
                              vf32 c) {
    const vf32 zero = vec_splat(0);
    switch (function) {
    case UNC_MAP_EXP:
        return formula_exp(a);
    case UNC_MAP_SIN:
    case UNC_MAP_COS:
        return formula_circular(function == UNC_MAP_COS, a);
    case UNC_MAP_TANH:
        return formula_tanh(a);
    case UNC_MAP_SQRT:
        return vec_sqrt(a);
    case UNC_MAP_HARDSIGMOID:
        return formula_hardsigmoid(a);
    case UNC_MAP_HARDSWISH:
        return vec_max(vec_splat(-3), a) * formula_hardsigmoid(a);
    case UNC_MAP_LEAKY_RELU:
        return vec_select(vec_lt(zero, a), a, a * k[0]);
    case UNC_MAP_ELU:
        return formula_elu(a, k[0], k[1], k[2]);
    case UNC_MAP_SOFTPLUS:
        return formula_softplus(a, k[0], k[1]);
    case UNC_MAP_DIVIDE:
        return a / b;
    case UNC_MAP_ROUND_QUOTIENT_PLUS:
        return formula_round(a / b) + c;
    case UNC_MAP_ROUND_QUOTIENT_SUM:
        return formula_round(a / b + c);
    case UNC_MAP_DIFFERENCE_TIMES:
        return (a - c) * b;
    case UNC_MAP_ROUND_LINE:
        return formula_round(vec_fma_exact(a, vec_splat(k[0]), vec_splat(k[1])));
    case UNC_MAP_ABS:
        return vec_abs(a);
    case UNC_MAP_NEGATE:
        return -a;
    case UNC_MAP_SIGN:
        return vec_select(vec_lt(zero, vec_abs(a)), vec_copysign(vec_splat(1), a), vec_abs(a));
    case UNC_MAP_CLAMP:
        return formula_minimum(formula_maximum(a, vec_splat(k[0])), vec_splat(k[1]));
    case UNC_MAP_THRESHOLD:
        return vec_select(vec_le(a, vec_splat(k[0])), vec_splat(k[1]), a);
    case UNC_MAP_ADD:
        return vec_fma_exact(b, vec_splat(k[0]), a);
    case UNC_MAP_MULTIPLY:
        return a * b;
    case UNC_MAP_POWER:
        return formula_pow(a, b);
    case UNC_MAP_EQUAL:
        return formula_truth(vec_eq(a, b));
    case UNC_MAP_LESS:
        return formula_truth(vec_lt(a, b));
    case UNC_MAP_AND:
        return formula_untruth(vec_eq(a, zero) | vec_eq(b, zero));
    default:
        return formula_untruth(vec_eq(a, zero) & vec_eq(b, zero));
    }
}

#endif
