// One element of a map. Every thread takes a formula's careful form: it is the one for all inputs,
// and a warp that chose by value would run both. This code has not run on a GPU.
#ifndef UNC_CUDA_KERNELS_ELEMENT_H
#define UNC_CUDA_KERNELS_ELEMENT_H

#include "cuda/kernels/common.h"

#include "prim/formula/convert.h"
#include "prim/formula/plain.h"
#include "prim/formula/rare.h"
#include "prim/formula/whole.h"

struct Results {
    Bits first, second;
};

// FastGelu arrives as a Swish with its slope.
DEVICE_INLINE Results activate(unc_map_function function, unc_dtype type,
                               const formula_slope &slope, Bits a, Bits b, Bits c) {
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

// To and from any float type, f64 included.
DEVICE_INLINE double widen_any(unc_dtype type, Bits bits) {
    return type == UNC_F64 ? bit_cast<double>(bits) : widen(type, bits);
}

DEVICE_INLINE Bits narrow_any(unc_dtype type, double value) {
    return type == UNC_F64 ? bit_cast<Bits>(value) : narrow(type, value);
}

VEC_INLINE constexpr bool is_float(unc_dtype type) {
    return type == UNC_F32 || type == UNC_F16 || type == UNC_BF16;
}

DEVICE_INLINE Bits convert(unc_dtype to, unc_dtype from, Bits bits) {
    if (to == from) {
        return bits;
    }
    if (is_float(to) && is_float(from)) {
        return narrow(to, widen(from, bits));
    }
    if (formula_is_real(from)) {
        double value = widen_any(from, bits);
        return formula_is_real(to) ? narrow_any(to, value) : formula_saturate(to, value);
    }
    int64_t value = formula_whole_of(from, bits);
    return formula_is_real(to) ? narrow_any(to, formula_double_for(to, from, value))
                               : formula_wrap(to, value);
}

#endif
