// One element of a map. Every thread takes a formula's careful form: it is the one for all inputs,
// and a warp that chose by value would run both. This code has not run on a GPU.
#ifndef UNC_CUDA_KERNELS_ELEMENT_H
#define UNC_CUDA_KERNELS_ELEMENT_H

#include "cuda/kernels/common.h"

#include "prim/formula/formula.h"
#include "prim/formula/rare.h"

struct Results {
    Bits first, second;
};

VEC_INLINE constexpr int outputs_of(unc_map_function function) {
    return function == UNC_MAP_SWIGLU_GRAD ? 2 : 1;
}

VEC_INLINE constexpr int inputs_of(unc_map_function function) {
    return function == UNC_MAP_SWIGLU_GRAD ? 3
           : function == UNC_MAP_SWIGLU    ? 2
           : function == UNC_MAP_FILL      ? 0
                                           : 1;
}

// FastGelu arrives as a Swish with its slope.
DEVICE_INLINE Results compute(unc_map_function function, unc_dtype type, const formula_slope &slope,
                              Bits a, Bits b, Bits c) {
    const formula_mode mode = {type, true};
    vf32 x = {widen(type, a)}, y = {widen(type, b)}, z = {widen(type, c)};
    formula_gradient both = {};
    switch (function) {
    case UNC_MAP_RELU:
        both.da = formula_relu(x);
        break;
    case UNC_MAP_SIGMOID:
        both.da = formula_sigmoid_in(mode, x);
        break;
    case UNC_MAP_LOG:
        both.da = formula_log_in(formula_is_fine(mode), x);
        break;
    case UNC_MAP_GELU_ERF:
        both.da = formula_gelu_erf_in(mode, x);
        break;
    case UNC_MAP_GELU_TANH:
        both.da = formula_gelu_tanh_in(mode, x);
        break;
    case UNC_MAP_SWISH:
        both.da = formula_swish_in(mode, slope, x);
        break;
    case UNC_MAP_SWIGLU:
        both.da = formula_swiglu_in(mode, x, y);
        break;
    default:
        both = formula_swiglu_gradient_in(mode, x, y, z);
    }
    return {narrow(type, both.da.value), narrow(type, both.db.value)};
}

// Truncates and saturates, with 0 for NaN.
template <class Whole> DEVICE_INLINE Bits to_whole(float value) {
    constexpr Bits sign = Bits{1} << (8 * sizeof(Whole) - 1);
    constexpr auto limit = static_cast<float>(sign);
    return value >= limit   ? sign - 1
           : value > -limit ? static_cast<Bits>(static_cast<Whole>(value))
           : value < 0      ? sign
                            : 0;
}

DEVICE_INLINE Bits convert(unc_dtype to, unc_dtype from, Bits bits) {
    if (to == from) {
        return bits;
    }
    if (from != UNC_I32 && from != UNC_I64) {
        float value = widen(from, bits);
        return to == UNC_I32   ? to_whole<int32_t>(value)
               : to == UNC_I64 ? to_whole<int64_t>(value)
                               : narrow(to, value);
    }
    int64_t whole = from == UNC_I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
    if (to == UNC_I32 || to == UNC_I64) {
        return whole;
    }
    // Digits that a double lacks leave a trace in its last place, so that only one rounding counts.
    if (whole >> 53 != whole >> 63) {
        whole = (whole | ((whole & 0x7ff) + 0x7ff)) & ~int64_t{0x7ff};
    }
    return narrow(to, static_cast<double>(whole));
}

#endif
