/* vec.h in plain GNU C, at any width. It never fuses, so its bits are the same on every processor,
 * and its stores do not stream. */
#ifndef UNC_CPU_VEC_PORTABLE_H
#define UNC_CPU_VEC_PORTABLE_H

#include "cpu/vec/compare.h"
#include "cpu/vec/partial.h"

typedef double vec_doubles __attribute__((vector_size(8 * VEC_LANES)));

union vec_halves {
    vec_doubles all;
    vf64 half[2];
};

VEC_INLINE vf32 vec_fma(vf32 a, vf32 b, vf32 c) {
    return a * b + c;
}

VEC_INLINE vf64 vec_fma64(vf64 a, vf64 b, vf64 c) {
    return a * b + c;
}

VEC_INLINE vf32 vec_fma_exact(vf32 a, vf32 b, vf32 c) {
    vec_doubles product =
        __builtin_convertvector(a, vec_doubles) * __builtin_convertvector(b, vec_doubles);
    return __builtin_convertvector(product + __builtin_convertvector(c, vec_doubles), vf32);
}

VEC_INLINE vf32 vec_min(vf32 a, vf32 b) {
    return vec_select(a < b, a, b);
}

VEC_INLINE vf32 vec_max(vf32 a, vf32 b) {
    return vec_select(a > b, a, b);
}

VEC_INLINE vf32 vec_sqrt(vf32 x) {
    vf32 result = {0};
    for (int lane = 0; lane < VEC_LANES; lane++) {
        result[lane] = __builtin_sqrtf(x[lane]);
    }
    return result;
}

VEC_INLINE vmask vec_first(int count) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vi32 lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < count;
}

VEC_INLINE bool vec_any(vmask mask) {
    uint64_t words[VEC_LANES / 2];
    memcpy(words, &mask, sizeof mask);
    uint64_t any = 0;
    for (int i = 0; i < VEC_LANES / 2; i++) {
        any |= words[i];
    }
    return any != 0;
}

VEC_INLINE bool vec_all(vmask mask) {
    return !vec_any(~mask);
}

VEC_INLINE uint32_t vec_bits(vmask mask) {
    uint32_t bits = 0;
    for (int lane = 0; lane < VEC_LANES; lane++) {
        bits |= (uint32_t)mask[lane] & 1U << lane;
    }
    return bits;
}

VEC_INLINE vf32 vec_select(vmask mask, vf32 yes, vf32 no) {
    return (vf32)((mask & (vi32)yes) | (~mask & (vi32)no));
}

VEC_INLINE vf64 vec_low_to_f64(vf32 x) {
    return (union vec_halves){.all = __builtin_convertvector(x, vec_doubles)}.half[0];
}

VEC_INLINE vf64 vec_high_to_f64(vf32 x) {
    return (union vec_halves){.all = __builtin_convertvector(x, vec_doubles)}.half[1];
}

VEC_INLINE vf32 vec_from_f64(vf64 low, vf64 high) {
    union vec_halves both = {.half = {low, high}};
    return __builtin_convertvector(both.all, vf32);
}

VEC_INLINE vf32 vec_from_f16(vu16 bits) {
    vu32 wide = vec_extend(bits);
    vi32 magnitude = (vi32)(wide & 0x7fffU);
    vi32 normal = (magnitude << 13) + (112 << 23);
    normal += (magnitude >= 0x7c00) & (112 << 23);
    vf32 subnormal = vec_from_int(magnitude) * 0x1p-24F;
    return (vf32)((vu32)vec_select(magnitude < 0x400, subnormal, (vf32)normal) | (wide & 0x8000U)
                                                                                     << 16);
}

VEC_INLINE vu16 vec_to_f16(vf32 x) {
    vf32 magnitude = vec_abs(x);
    vu32 bits = (vu32)magnitude;
    vu32 normal = (bits - (112U << 23) + 0xfffU + ((bits >> 13) & 1U)) >> 13;
    /* At 0.5 a float's last place is the smallest f16, so this addition does the rounding. */
    vu32 subnormal = (vu32)(magnitude + 0.5F) - 0x3f000000U;
    vu32 beyond = 0x7c00U | ((vu32)((vi32)bits > 0x7f800000) & 0x200U);
    vf32 result = vec_select(magnitude < 0x1p-14F, (vf32)subnormal, (vf32)normal);
    result = vec_select(magnitude < 0x1p16F, result, (vf32)beyond);
    return vec_truncate((vu32)result | (((vu32)x >> 16) & 0x8000U));
}

VEC_INLINE vu32 vec_extend(vu16 bits) {
    return __builtin_convertvector(bits, vu32);
}

VEC_INLINE vu16 vec_truncate(vu32 bits) {
    return __builtin_convertvector(bits, vu16);
}

VEC_INLINE void vec_stream32(void *to, vu32 bits) {
    memcpy(to, &bits, sizeof bits);
}

VEC_INLINE void vec_stream16(void *to, vu16 bits) {
    memcpy(to, &bits, sizeof bits);
}

VEC_INLINE void vec_stream_fence(void) {}

VEC_INLINE vi32 vec_min_int(vi32 a, vi32 b) {
    return (vi32)vec_select(a < b, (vf32)a, (vf32)b);
}

VEC_INLINE vi32 vec_max_int(vi32 a, vi32 b) {
    return (vi32)vec_select(a > b, (vf32)a, (vf32)b);
}

VEC_INLINE bool vec_any_bits(vu32 x, uint32_t bits) {
    return vec_any((vmask)(x & bits));
}

VEC_INLINE vf32 vec_ldexp(vf32 x, vi32 exponent) {
    return vec_ldexp_by_products(x, exponent);
}

#if VEC_LANES == 16
VEC_INLINE vf32 vec_lookup32(const float table[32], vu32 index) {
    float words[VEC_LANES];
    for (int lane = 0; lane < VEC_LANES; lane++) {
        words[lane] = table[index[lane] % 32];
    }
    vf32 result;
    memcpy(&result, words, sizeof result);
    return result;
}
#endif

/* These two build four lanes at a time, which compilers keep in registers. */
VEC_INLINE vf32 vec_lookup8(const void *table, vu32 index) {
    typedef float word __attribute__((may_alias));
    const word *words = table;
    vec_quad pieces[VEC_LANES / 4];
    index &= 7U;
    for (int lane = 0; lane < VEC_LANES; lane += 4) {
        pieces[lane / 4] = (vec_quad){words[index[lane]], words[index[lane + 1]],
                                      words[index[lane + 2]], words[index[lane + 3]]};
    }
    vf32 result;
    memcpy(&result, pieces, sizeof result);
    return result;
}

VEC_INLINE struct vec_quads vec_load_quads(const void *base, const uint32_t *offset, int64_t unit) {
    vec_quad pieces[4][VEC_LANES / 4];
    for (int lane = 0; lane < VEC_LANES; lane += 4) {
        vec_quad a = vec_quad_at(base, offset[lane] * unit);
        vec_quad b = vec_quad_at(base, offset[lane + 1] * unit);
        vec_quad c = vec_quad_at(base, offset[lane + 2] * unit);
        vec_quad d = vec_quad_at(base, offset[lane + 3] * unit);
        VEC_UNROLL
        for (int word = 0; word < 4; word++) {
            pieces[word][lane / 4] = (vec_quad){a[word], b[word], c[word], d[word]};
        }
    }
    struct vec_quads quads;
    memcpy(&quads, pieces, sizeof quads);
    return quads;
}

#endif
