/* What the loops share: elements of 16 and 32 bits to and from lanes. A lane holds a float for the
 * float types, and an int32_t for the others. */
#ifndef UNC_KERNEL_VECTOR_ISA_LANES_H
#define UNC_KERNEL_VECTOR_ISA_LANES_H

#include "cpu/vec/vec.h"
#include "kernel/vector/run.h"

_Static_assert((int)VEC_BYTES <= (int)UNC_SCALAR_BYTES, "a scalar source fills a vector");

/* Elements in the vector that starts at `first`. */
VEC_INLINE int lanes_at(const struct unc_loop *run, int64_t first) {
    return run->count - first < VEC_LANES ? (int)(run->count - first) : VEC_LANES;
}

/* memcpy, which is one move where `bytes` is the constant `usual`. */
VEC_INLINE void copy_part(void *to, const void *from, size_t bytes, size_t usual) {
    if (bytes == usual) {
        memcpy(to, from, usual);
    } else {
        memcpy(to, from, bytes < usual ? bytes : usual);
    }
}

VEC_INLINE bool is_wide(int type) {
    return type == UNC_F32 || type == UNC_I32 || type == UNC_U32;
}

VEC_INLINE vf32 load_lanes(int type, const char *from, int count) {
    if (is_wide(type)) {
        return count == VEC_LANES ? vec_load(UNC_F32, from) : vec_load_part(UNC_F32, from, count);
    }
    vu16 bits;
    if (count == VEC_LANES) {
        memcpy(&bits, from, sizeof bits);
    } else {
        bits = vec_load_first16(from, count);
    }
    if (type == UNC_F16) {
        return vec_from_f16(bits);
    }
    vu32 high = vec_extend(bits) << 16;
    return (vf32)(type == UNC_BF16  ? high
                  : type == UNC_I16 ? (vu32)((vi32)high >> 16)
                                    : high >> 16);
}

VEC_INLINE vf32 load_source(int type, struct unc_source source, int64_t first, int count) {
    return load_lanes(type, source.data + first * source.step, count);
}

/* Stores at element `first`. An integer keeps its low bits. */
VEC_INLINE void store_lanes(int type, char *to, int64_t first, vf32 x, int count) {
    if (is_wide(type)) {
        if (count == VEC_LANES) {
            vec_store(UNC_F32, to + 4 * first, x);
        } else {
            vec_store_part(UNC_F32, to + 4 * first, x, count);
        }
        return;
    }
    vu16 bits = unc_type_is_float(type) ? vec_narrow(type, x) : vec_truncate((vu32)x & 0xffffU);
    if (count == VEC_LANES) {
        memcpy(to + 2 * first, &bits, sizeof bits);
    } else {
        vec_store_first16(to + 2 * first, bits, count);
    }
}

/* 0, 1, 2 and so on. */
VEC_INLINE vu32 lane_numbers(void) {
    static const uint32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vu32)vec_load(UNC_F32, numbers);
}

VEC_INLINE vi32 select_int(vmask mask, vi32 yes, vi32 no) {
    return (vi32)vec_select(mask, (vf32)yes, (vf32)no);
}

/* The larger and the smaller, or a NaN if either is one. */
VEC_INLINE vf32 larger_of(vf32 a, vf32 b) {
    return vec_select(vec_eq(a, a), vec_max(a, b), a);
}

VEC_INLINE vf32 smaller_of(vf32 a, vf32 b) {
    return vec_select(vec_eq(a, a), vec_min(a, b), a);
}

#endif
