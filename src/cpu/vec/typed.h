/* Loads and stores of f32, f16 and bf16 elements as floats; part of vec.h. `type` should be a
 * constant where these are inlined. Loads are exact; stores round to nearest even, and NaN stays
 * NaN. Only streaming stores need any alignment. */
#ifndef UNC_CPU_VEC_TYPED_H
#define UNC_CPU_VEC_TYPED_H

#include "base/dtype.h"

/* Bytes in an element. */
VEC_INLINE int64_t vec_size_of(unc_dtype type) {
    return type == UNC_F32 ? 4 : 2;
}

/* Each lane's upper half is the nearest bf16; its lower half is rubbish. */
VEC_INLINE vu32 vec_round_bf16(vf32 x) {
    vu32 bits = (vu32)x;
    vu32 rounded = bits + 0x7fffU + ((bits >> 16) & 1U);
    return (vu32)vec_select(vec_eq(x, x), (vf32)rounded, (vf32)(bits | 0x400000U));
}

VEC_INLINE vf32 vec_widen(unc_dtype type, vu16 bits) {
    return type == UNC_F16 ? vec_from_f16(bits) : (vf32)(vec_extend(bits) << 16);
}

VEC_INLINE vu16 vec_narrow(unc_dtype type, vf32 x) {
    return type == UNC_F16 ? vec_to_f16(x) : vec_truncate(vec_round_bf16(x) >> 16);
}

VEC_INLINE vf32 vec_load(unc_dtype type, const void *from) {
    if (type == UNC_F32) {
        vf32 x;
        memcpy(&x, from, sizeof x);
        return x;
    }
    vu16 bits;
    memcpy(&bits, from, sizeof bits);
    return vec_widen(type, bits);
}

VEC_INLINE void vec_store(unc_dtype type, void *to, vf32 x) {
    if (type == UNC_F32) {
        memcpy(to, &x, sizeof x);
    } else {
        vu16 bits = vec_narrow(type, x);
        memcpy(to, &bits, sizeof bits);
    }
}

/* The first `count` elements, from 0 to VEC_LANES. The other lanes load as +0. */
VEC_INLINE vf32 vec_load_part(unc_dtype type, const void *from, int count) {
    return type == UNC_F32 ? (vf32)vec_load_first32(from, count)
                           : vec_widen(type, vec_load_first16(from, count));
}

VEC_INLINE void vec_store_part(unc_dtype type, void *to, vf32 x, int count) {
    if (type == UNC_F32) {
        vec_store_first32(to, (vu32)x, count);
    } else {
        vec_store_first16(to, vec_narrow(type, x), count);
    }
}

/* `to` is aligned to VEC_LANES elements. See vec_stream32. */
VEC_INLINE void vec_stream(unc_dtype type, void *to, vf32 x) {
    if (type == UNC_F32) {
        vec_stream32(to, (vu32)x);
    } else {
        vec_stream16(to, vec_narrow(type, x));
    }
}

/* 2 * VEC_LANES elements in the order that is cheapest for their type: the first and the second
 * half, but for bf16 the even and the odd elements, which needs no shuffle. */
struct vec_pair {
    vf32 first, second;
};

VEC_INLINE struct vec_pair vec_load_pair(unc_dtype type, const void *from) {
    if (type == UNC_BF16) {
        vu32 bits = (vu32)vec_load(UNC_F32, from);
        return (struct vec_pair){(vf32)(bits << 16), (vf32)(bits & 0xffff0000U)};
    }
    const char *second = (const char *)from + VEC_LANES * vec_size_of(type);
    return (struct vec_pair){vec_load(type, from), vec_load(type, second)};
}

VEC_INLINE vu32 vec_pack_bf16(struct vec_pair pair) {
    return (vec_round_bf16(pair.first) >> 16) | (vec_round_bf16(pair.second) & 0xffff0000U);
}

VEC_INLINE void vec_store_pair(unc_dtype type, void *to, struct vec_pair pair) {
    if (type == UNC_BF16) {
        vec_store(UNC_F32, to, (vf32)vec_pack_bf16(pair));
    } else {
        vec_store(type, to, pair.first);
        vec_store(type, (char *)to + VEC_LANES * vec_size_of(type), pair.second);
    }
}

/* `to` is aligned to VEC_BYTES. */
VEC_INLINE void vec_stream_pair(unc_dtype type, void *to, struct vec_pair pair) {
    if (type == UNC_BF16) {
        vec_stream32(to, vec_pack_bf16(pair));
    } else {
        vec_stream(type, to, pair.first);
        vec_stream(type, (char *)to + VEC_LANES * vec_size_of(type), pair.second);
    }
}

#endif
