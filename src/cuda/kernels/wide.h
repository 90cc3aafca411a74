// Elements of any type as doubles or as 64-bit integers, for the sums of products and convolutions.
#ifndef UNC_CUDA_KERNELS_WIDE_H
#define UNC_CUDA_KERNELS_WIDE_H

#include "cuda/kernels/common.h"

// `Sum` is double, or uint64_t if the type is an integer.
template <class Sum> DEVICE_INLINE Sum read_wide(unc_dtype type, const char *base, int64_t at) {
    if (type == UNC_I4) {
        return static_cast<Sum>(((load(1, base + (at >> 1)) >> (at & 1) * 4 & 15) ^ 8)) - 8;
    }
    const int size = size_of(type), spare = 64 - 8 * size;
    const Bits bits = load(size, base + at * size);
    if (type == UNC_F64) {
        return static_cast<Sum>(bit_cast<double>(bits));
    }
    if (type == UNC_F32 || type == UNC_F16 || type == UNC_BF16) {
        return static_cast<Sum>(widen(type, bits));
    }
    const bool is_signed = type == UNC_I8 || type == UNC_I16 || type == UNC_I32;
    return is_signed ? static_cast<Sum>(static_cast<int64_t>(bits << spare) >> spare)
                     : static_cast<Sum>(bits);
}

DEVICE_INLINE void write_wide(unc_dtype type, char *base, int64_t at, double sum) {
    store(size_of(type), base + at * size_of(type),
          type == UNC_F64 ? bit_cast<Bits>(sum) : narrow(type, sum));
}

DEVICE_INLINE void write_wide(unc_dtype type, char *base, int64_t at, uint64_t sum) {
    store(size_of(type), base + at * size_of(type), sum);
}

#endif
