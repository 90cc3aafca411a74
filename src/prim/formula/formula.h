/* The element-wise formulas, written once for every back end. They are written in the vocabulary of
 * cpu/vec/vec.h (vf32, vec_fma and so on), which the including source supplies first. No lane
 * depends on another, and no formula branches on a value.
 *
 * Those below take any input, and are within 3.5 ULP. The headers hold the forms that know the
 * output's type, or that the inputs are ordinary. */
#ifndef UNC_PRIM_FORMULA_FORMULA_H
#define UNC_PRIM_FORMULA_FORMULA_H

#include "prim/formula/gelu.h"
#include "prim/formula/log.h"
#include "prim/formula/logistic.h"
#include "prim/formula/swiglu.h"

#define FORMULA_ANY_F32 ((struct formula_mode){.fine = true, .careful = true})

VEC_INLINE vf32 formula_relu(vf32 x) {
    return vec_select(vec_le(x, vec_splat(0)), vec_splat(0), x);
}

VEC_INLINE vf32 formula_exp(vf32 x) {
    /* 2^40 e^x is a normal number for as long as e^x is not zero. */
    vf32 near = vec_min(vec_splat(89), vec_max(vec_splat(-105), x));
    struct formula_split split = formula_split_product(true, near, FORMULA_LOG2_E);
    split.whole += 40;
    struct formula_power power = formula_power_of(FORMULA_ANY_F32, split);
    return vec_ldexp(formula_power_value(true, power), power.excess - 40);
}

VEC_INLINE vf32 formula_log(vf32 x) {
    return formula_log_in(true, x);
}

VEC_INLINE vf32 formula_sigmoid(vf32 x) {
    return formula_sigmoid_in(FORMULA_ANY_F32, x);
}

VEC_INLINE vf32 formula_tanh(vf32 x) {
    static const float series[] = {-0x1.758facp-8F, 0x1.5211c4p-6F, -0x1.b838ap-5F, 0x1.110704p-3F,
                                   -0x1.555532p-2F};
    vf32 magnitude = vec_min(vec_splat(10), vec_abs(x));
    vf32 square = magnitude * magnitude;
    vf32 small = vec_fma(magnitude * square, FORMULA_POLYNOMIAL(square, series), magnitude);
    struct formula_mode mode = {.fine = true};
    vf32 large = 1.0F - 2.0F * formula_sigmoid_in(mode, -2.0F * magnitude);
    return vec_copysign(vec_select(vec_le(vec_splat(0.625F), magnitude), large, small), x);
}

VEC_INLINE vf32 formula_gelu_erf(vf32 x) {
    return formula_gelu_from(unc_gelu_table(false), x);
}

VEC_INLINE vf32 formula_gelu_tanh(vf32 x) {
    return formula_gelu_from(unc_gelu_table(true), x);
}

VEC_INLINE vf32 formula_fast_gelu(vf32 x) {
    return formula_swish_in(FORMULA_ANY_F32, formula_slope_of(UNC_FAST_GELU_SCALE), x);
}

VEC_INLINE vf32 formula_silu(vf32 x) {
    return formula_swish_in(FORMULA_ANY_F32, formula_slope_of(1), x);
}

#endif
