// What the reductions' kernels share.
#ifndef UNC_CUDA_KERNELS_REDUCE_H
#define UNC_CUDA_KERNELS_REDUCE_H

#include "cuda/kernels/families.h"

namespace reduction {

enum { Y = UNC_REDUCE_Y, X = UNC_REDUCE_X, Z = UNC_REDUCE_Z };
enum { CENTRE = UNC_REDUCE_CENTRE, WEIGHT = UNC_REDUCE_WEIGHT, OPERANDS = UNC_REDUCE_OPERANDS };

// The primitive's operands, with their steps in bytes.
struct Operands {
    int size[UNC_SPACE_OPERANDS];
    Walk rows, row;
    char *data[OPERANDS];
    unc_dtype out_type, in_type;
    bool floats;

    Operands(const unc_reduce &reduce, void *const *pointers)
        : size{size_of(reduce.function == UNC_REDUCE_SORT ? reduce.in_type : reduce.out_type),
               size_of(reduce.in_type),
               size_of(reduce.function == UNC_REDUCE_SORT ? reduce.out_type : reduce.in_type),
               size_of(UNC_F64), size_of(UNC_F64)},
          rows(reduce.rows, size), row(reduce.row, size), data{}, out_type(reduce.out_type),
          in_type(reduce.in_type), floats(unc_dtype_is_in(reduce.in_type, UNC_FLOATS)) {
        for (int i = 0; i < OPERANDS; i++) {
            data[i] = static_cast<char *>(pointers[i]);
        }
    }

    __device__ double real_at(const char *from) const {
        const Bits bits = load(size[X], from);
        return in_type == UNC_F64 ? bit_cast<double>(bits) : widen(in_type, bits);
    }

    __device__ Bits rounded(double value) const {
        return out_type == UNC_F64 ? bit_cast<Bits>(value) : narrow(out_type, value);
    }

    __device__ int64_t whole_at(const char *from) const {
        const Bits bits = load(size[X], from);
        const bool is_signed = in_type == UNC_I8 || in_type == UNC_I16 || in_type == UNC_I32;
        const Bits sign = Bits{is_signed} << (8 * size[X] - 1);
        return static_cast<int64_t>(in_type == UNC_BOOL ? bits != 0 : (bits ^ sign) - sign);
    }

    // An unsigned number that rises with the element. NaN is the highest, and the zeros tie.
    __device__ Bits key_at(const char *from) const {
        if (!floats) {
            return static_cast<Bits>(whole_at(from)) ^ Bits { 1 } << 63;
        }
        return key_of(real_at(from));
    }

    static __device__ Bits key_of(double value) {
        const Bits bits = value == 0 ? 0 : bit_cast<Bits>(value), all = ~Bits{0};
        return (bits & INT64_MAX) > Bits{0x7ff} << 52 ? all
                                                      : bits ^ (bits >> 63 ? all : Bits{1} << 63);
    }
};

// An element in the order of a sort: by key, and then by place.
struct Entry {
    Bits key;
    int64_t place;

    __device__ bool precedes(const Entry &other) const {
        return key < other.key || (key == other.key && place < other.place);
    }
};

size_t sort_scratch_bytes(const unc_reduce &reduce);
cudaError_t enqueue_sort(const unc_reduce &reduce, const gpu_work &work);

} // namespace reduction

#endif
