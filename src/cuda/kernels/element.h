// One element of a map. Every thread takes a formula's careful form: it is the one for all inputs,
// and a warp that chose by value would run both.
#ifndef UNC_CUDA_KERNELS_ELEMENT_H
#define UNC_CUDA_KERNELS_ELEMENT_H

#include "cuda/kernels/common.h"

#include "prim/formula/convert.h"
#include "prim/formula/f32.h"

struct Results {
    Bits first, second;
};

// The slope is that of Swish or FastGelu.
DEVICE_INLINE Results activate(unc_opcode function, unc_dtype type, const formula_slope &slope,
                               Bits a, Bits b, Bits c) {
    const formula_mode mode = {type, true};
    vf32 x = {widen(type, a)}, y = {widen(type, b)}, z = {widen(type, c)};
    formula_gradient both = {};
    switch (function) {
    case UNC_OP_RELU:
        both.da = formula_relu(x);
        break;
    case UNC_OP_SIGMOID:
        both.da = formula_sigmoid_in(mode, x);
        break;
    case UNC_OP_LOG:
        both.da = formula_log_in(formula_is_fine(mode), x);
        break;
    case UNC_OP_GELU_ERF:
        both.da = formula_gelu_erf_in(mode, x);
        break;
    case UNC_OP_GELU_TANH:
        both.da = formula_gelu_tanh_in(mode, x);
        break;
    case UNC_OP_FAST_GELU:
    case UNC_OP_SWISH:
        both.da = formula_swish_in(mode, slope, x);
        break;
    case UNC_OP_SWIGLU:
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
    if (formula_is_float(from)) {
        double value = widen_any(from, bits);
        return formula_is_float(to) ? narrow_any(to, value) : formula_saturate(to, value);
    }
    int64_t value = formula_integer_of(from, bits);
    return formula_is_float(to) ? narrow_any(to, formula_double_for(to, from, value))
                                : formula_wrap(to, value);
}

// One copy serves a file's kernels.
static __device__ __noinline__ Bits convert_any(unc_dtype to, unc_dtype from, Bits bits) {
    return convert(to, from, bits);
}

cudaError_t launch_program(const unc_program &program, const Walk &walk, int operands,
                           char *const *data, cudaStream_t stream);

#endif
