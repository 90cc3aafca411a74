/* vec.h on AVX2 with FMA and F16C. */
#ifndef UNC_CPU_VEC_AVX2_H
#define UNC_CPU_VEC_AVX2_H

#include <immintrin.h>

#include "cpu/vec/compare.h"
#include "cpu/vec/partial.h"

VEC_INLINE vf32 vec_fma(vf32 a, vf32 b, vf32 c) {
    return _mm256_fmadd_ps(a, b, c);
}

VEC_INLINE vf64 vec_fma64(vf64 a, vf64 b, vf64 c) {
    return _mm256_fmadd_pd(a, b, c);
}

VEC_INLINE vf32 vec_fma_exact(vf32 a, vf32 b, vf32 c) {
    return vec_fma(a, b, c);
}

VEC_INLINE vf32 vec_min(vf32 a, vf32 b) {
    return _mm256_min_ps(a, b);
}

VEC_INLINE vf32 vec_max(vf32 a, vf32 b) {
    return _mm256_max_ps(a, b);
}

VEC_INLINE vf32 vec_sqrt(vf32 x) {
    return _mm256_sqrt_ps(x);
}

VEC_INLINE vmask vec_first(int count) {
    return (vi32){0, 1, 2, 3, 4, 5, 6, 7} < count;
}

VEC_INLINE bool vec_any(vmask mask) {
    return _mm256_movemask_ps((vf32)mask) != 0;
}

VEC_INLINE bool vec_all(vmask mask) {
    return _mm256_movemask_ps((vf32)mask) == 0xff;
}

VEC_INLINE uint32_t vec_bits(vmask mask) {
    return (uint32_t)_mm256_movemask_ps((vf32)mask);
}

VEC_INLINE vf32 vec_select(vmask mask, vf32 yes, vf32 no) {
    return _mm256_blendv_ps(no, yes, (vf32)mask);
}

VEC_INLINE vf64 vec_low_to_f64(vf32 x) {
    return _mm256_cvtps_pd(_mm256_castps256_ps128(x));
}

VEC_INLINE vf64 vec_high_to_f64(vf32 x) {
    return _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1));
}

VEC_INLINE vf32 vec_from_f64(vf64 low, vf64 high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

VEC_INLINE vf32 vec_from_f16(vu16 bits) {
    vf32 x = _mm256_cvtph_ps((__m128i)bits);
    VEC_HIDE_ORIGIN(x);
    return x;
}

VEC_INLINE vu16 vec_to_f16(vf32 x) {
    return (vu16)_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
}

VEC_INLINE vu32 vec_extend(vu16 bits) {
    return (vu32)_mm256_cvtepu16_epi32((__m128i)bits);
}

VEC_INLINE vu16 vec_truncate(vu32 bits) {
    return (vu16)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)bits),
                                  _mm256_extracti128_si256((__m256i)bits, 1));
}

VEC_INLINE void vec_stream32(void *to, vu32 bits) {
    _mm256_stream_si256(to, (__m256i)bits);
}

VEC_INLINE void vec_stream16(void *to, vu16 bits) {
    _mm_stream_si128(to, (__m128i)bits);
}

VEC_INLINE void vec_stream_fence(void) {
    _mm_sfence();
}

VEC_INLINE vi32 vec_min_int(vi32 a, vi32 b) {
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

VEC_INLINE vi32 vec_max_int(vi32 a, vi32 b) {
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

VEC_INLINE bool vec_any_bits(vu32 x, uint32_t bits) {
    return !_mm256_testz_si256((__m256i)x, _mm256_set1_epi32((int)bits));
}

VEC_INLINE vf32 vec_ldexp(vf32 x, vi32 exponent) {
    return vec_ldexp_by_products(x, exponent);
}

VEC_INLINE vf32 vec_lookup8(const void *table, vu32 index) {
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)index);
}

VEC_INLINE struct vec_quads vec_load_quads(const void *base, const uint32_t *offset, int64_t unit) {
    vf32 rows[4];
    VEC_UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_set_m128(vec_quad_at(base, offset[i + 4] * unit),
                                  vec_quad_at(base, offset[i] * unit));
    }
    vf32 low01 = _mm256_shuffle_ps(rows[0], rows[1], 0x44);
    vf32 high01 = _mm256_shuffle_ps(rows[0], rows[1], 0xee);
    vf32 low23 = _mm256_shuffle_ps(rows[2], rows[3], 0x44);
    vf32 high23 = _mm256_shuffle_ps(rows[2], rows[3], 0xee);
    return (struct vec_quads){
        {_mm256_shuffle_ps(low01, low23, 0x88), _mm256_shuffle_ps(low01, low23, 0xdd),
         _mm256_shuffle_ps(high01, high23, 0x88), _mm256_shuffle_ps(high01, high23, 0xdd)}};
}

#endif
