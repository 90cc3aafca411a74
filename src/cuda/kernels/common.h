// What the kernels share: element types, walking a space, 128-bit packs, and launching.
#ifndef UNC_CUDA_KERNELS_COMMON_H
#define UNC_CUDA_KERNELS_COMMON_H

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cuda/kernels/interface.h"
#include "cuda/kernels/lane.h"

#define DEVICE_INLINE static __device__ __forceinline__

// 256 threads fill a multiprocessor with whole blocks on every chip from sm_80 on.
constexpr int warp = 32, block_threads = 256, pack_bytes = 16;

// The types that have no name here are only moved: complex32, and floats of one byte.
VEC_INLINE constexpr int size_of(unc_dtype type) {
    constexpr int complex32 = 33;
    const int number = type;
    return type == UNC_U8 || type == UNC_I8 || type == UNC_BOOL || number > complex32     ? 1
           : type == UNC_F16 || type == UNC_BF16 || type == UNC_I16 || type == UNC_U16    ? 2
           : type == UNC_F32 || type == UNC_I32 || type == UNC_U32 || number == complex32 ? 4
           : type == UNC_C128                                                             ? 16
                                                                                          : 8;
}

VEC_INLINE constexpr int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

// An element's bits, at the low end of a word. Where the type is a constant, the choices vanish.
using Bits = uint64_t;

DEVICE_INLINE Bits load(int size, const char *from) {
    return size == 1   ? *reinterpret_cast<const uint8_t *>(from)
           : size == 2 ? *reinterpret_cast<const uint16_t *>(from)
           : size == 4 ? *reinterpret_cast<const uint32_t *>(from)
                       : *reinterpret_cast<const uint64_t *>(from);
}

DEVICE_INLINE void store(int size, char *to, Bits bits) {
    if (size == 1) {
        *reinterpret_cast<uint8_t *>(to) = static_cast<uint8_t>(bits);
    } else if (size == 2) {
        *reinterpret_cast<uint16_t *>(to) = static_cast<uint16_t>(bits);
    } else if (size == 4) {
        *reinterpret_cast<uint32_t *>(to) = static_cast<uint32_t>(bits);
    } else {
        *reinterpret_cast<uint64_t *>(to) = bits;
    }
}

DEVICE_INLINE float widen(unc_dtype type, Bits bits) {
    auto word = static_cast<uint32_t>(bits);
    return type == UNC_F16 ? __half2float(__half_raw{static_cast<uint16_t>(word)})
                           : bit_cast<float>(type == UNC_BF16 ? word << 16 : word);
}

// Both round once, to nearest even.
DEVICE_INLINE Bits narrow(unc_dtype type, float value) {
    return type == UNC_F16    ? __half_raw(__float2half_rn(value)).x
           : type == UNC_BF16 ? __nv_bfloat16_raw(__float2bfloat16_rn(value)).x
                              : bit_cast<uint32_t>(value);
}

DEVICE_INLINE Bits narrow(unc_dtype type, double value) {
    return type == UNC_F16    ? __half_raw(__double2half(value)).x
           : type == UNC_BF16 ? __nv_bfloat16_raw(__double2bfloat16(value)).x
                              : bit_cast<uint32_t>(static_cast<float>(value));
}

// Elements of 2 or 4 bytes that move as one aligned access. They stay in registers as long as each
// index is a constant.
struct Pack {
    uint32_t word[4];

    __device__ Bits get(int size, int index) const {
        return size == 4 ? word[index] : word[index / 2] >> 16 * (index % 2) & 0xffff;
    }
    // The element must be zero.
    __device__ void set(int size, int index, Bits bits) {
        word[index * size / 4] |= static_cast<uint32_t>(bits) << 8 * (index * size % 4);
    }
};

DEVICE_INLINE Pack load_pack(const char *from) {
    uint4 words = *reinterpret_cast<const uint4 *>(from);
    return {{words.x, words.y, words.z, words.w}};
}

DEVICE_INLINE void store_pack(char *to, Pack pack) {
    *reinterpret_cast<uint4 *>(to) = uint4{pack.word[0], pack.word[1], pack.word[2], pack.word[3]};
}

// A space with its steps in bytes.
struct Walk {
    int rank;
    int64_t count;
    int64_t shape[UNC_MAX_RANK];
    int64_t step[UNC_SPACE_OPERANDS][UNC_MAX_RANK];

    Walk(const unc_space &space, const int *sizes)
        : rank(space.rank), count(unc_space_count(&space)), shape{}, step{} {
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = space.shape[axis];
            for (int i = 0; i < space.operands; i++) {
                step[i][axis] = space.stride[i][axis] * sizes[i];
            }
        }
    }

    // Whether an operand keeps the alignment of a pack along its first `axes` axes.
    bool keeps_alignment(int operand, int axes) const {
        int64_t bits = 0;
        for (int axis = 0; axis < axes; axis++) {
            bits |= step[operand][axis];
        }
        return bits % pack_bytes == 0;
    }

    // Makes `elements` along an axis count as one.
    void coarsen(int axis, int elements) {
        count /= shape[axis];
        count *= shape[axis] = divide_up(shape[axis], elements);
        for (auto &steps : step) {
            steps[axis] *= elements;
        }
    }

    // The offsets of an element, in `operands` operands from `first` on. One axis needs no
    // division.
    template <int operands>
    __device__ void locate(uint64_t index, int64_t (&offset)[operands], int first = 0) const {
        for (int64_t &each : offset) {
            each = 0;
        }
#pragma unroll 1
        for (int axis = rank - 1; axis >= 0; axis--) {
            uint64_t outer = axis > 0 ? index / static_cast<uint64_t>(shape[axis]) : 0;
            auto place = static_cast<int64_t>(index - outer * shape[axis]);
            for (int i = 0; i < operands; i++) {
                offset[i] += place * step[first + i][axis];
            }
            index = outer;
        }
    }
};

inline bool is_aligned(const void *address) {
    return reinterpret_cast<uintptr_t>(address) % pack_bytes == 0;
}

// No block takes fewer elements than it has threads, so no GPU's memory can pass the grid's limit.
template <class Job>
cudaError_t launch(void (*kernel)(Job), int64_t blocks, int threads, Job job, cudaStream_t stream) {
    if (blocks > INT32_MAX) {
        return cudaErrorInvalidConfiguration;
    }
    void *arguments[] = {&job};
    return cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(blocks)), dim3(threads), arguments,
                            0, stream);
}

cudaError_t launch_map(const unc_map &map, void *const *data, cudaStream_t stream);
cudaError_t launch_norm(const unc_norm &norm, void *const *data, void *scratch,
                        cudaStream_t stream);
size_t norm_scratch_bytes(const unc_norm &norm);

#endif
