/* vec.h on AVX-512 F, DQ, BW and VL. */
#ifndef UNC_CPU_VEC_AVX512_H
#define UNC_CPU_VEC_AVX512_H

#include <immintrin.h>

VEC_INLINE vf32 vec_fma(vf32 a, vf32 b, vf32 c) {
    return _mm512_fmadd_ps(a, b, c);
}

VEC_INLINE vf64 vec_fma64(vf64 a, vf64 b, vf64 c) {
    return _mm512_fmadd_pd(a, b, c);
}

VEC_INLINE vf32 vec_fma_exact(vf32 a, vf32 b, vf32 c) {
    return vec_fma(a, b, c);
}

VEC_INLINE vf32 vec_min(vf32 a, vf32 b) {
    return _mm512_min_ps(a, b);
}

VEC_INLINE vf32 vec_max(vf32 a, vf32 b) {
    return _mm512_max_ps(a, b);
}

VEC_INLINE vf32 vec_sqrt(vf32 x) {
    return _mm512_sqrt_ps(x);
}

VEC_INLINE vmask vec_lt(vf32 a, vf32 b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

VEC_INLINE vmask vec_le(vf32 a, vf32 b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

VEC_INLINE vmask vec_eq(vf32 a, vf32 b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

VEC_INLINE vmask vec_lt_int(vi32 a, vi32 b) {
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

VEC_INLINE vmask vec_first(int count) {
    return (vmask)_bzhi_u32(0xffff, (unsigned)count);
}

VEC_INLINE bool vec_any(vmask mask) {
    return mask != 0;
}

VEC_INLINE bool vec_all(vmask mask) {
    return mask == 0xffff;
}

VEC_INLINE uint32_t vec_bits(vmask mask) {
    return mask;
}

VEC_INLINE vf32 vec_select(vmask mask, vf32 yes, vf32 no) {
    return _mm512_mask_blend_ps(mask, no, yes);
}

VEC_INLINE vf64 vec_low_to_f64(vf32 x) {
    return _mm512_cvtps_pd(_mm512_castps512_ps256(x));
}

VEC_INLINE vf64 vec_high_to_f64(vf32 x) {
    return _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1));
}

VEC_INLINE vf32 vec_from_f64(vf64 low, vf64 high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
}

VEC_INLINE vf32 vec_from_f16(vu16 bits) {
    vf32 x = _mm512_cvtph_ps((__m256i)bits);
    VEC_HIDE_ORIGIN(x);
    return x;
}

VEC_INLINE vu16 vec_to_f16(vf32 x) {
    return (vu16)_mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT);
}

VEC_INLINE vu32 vec_extend(vu16 bits) {
    return (vu32)_mm512_cvtepu16_epi32((__m256i)bits);
}

VEC_INLINE vu16 vec_truncate(vu32 bits) {
    return (vu16)_mm512_cvtepi32_epi16((__m512i)bits);
}

VEC_INLINE vu32 vec_load_first32(const void *from, int count) {
    return (vu32)_mm512_maskz_loadu_epi32(vec_first(count), from);
}

VEC_INLINE vu16 vec_load_first16(const void *from, int count) {
    return (vu16)_mm256_maskz_loadu_epi16(vec_first(count), from);
}

VEC_INLINE void vec_store_first32(void *to, vu32 bits, int count) {
    _mm512_mask_storeu_epi32(to, vec_first(count), (__m512i)bits);
}

VEC_INLINE void vec_store_first16(void *to, vu16 bits, int count) {
    _mm256_mask_storeu_epi16(to, vec_first(count), (__m256i)bits);
}

VEC_INLINE void vec_stream32(void *to, vu32 bits) {
    _mm512_stream_si512(to, (__m512i)bits);
}

VEC_INLINE void vec_stream16(void *to, vu16 bits) {
    _mm256_stream_si256(to, (__m256i)bits);
}

VEC_INLINE void vec_stream_fence(void) {
    _mm_sfence();
}

VEC_INLINE vi32 vec_min_int(vi32 a, vi32 b) {
    return (vi32)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

VEC_INLINE vi32 vec_max_int(vi32 a, vi32 b) {
    return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

VEC_INLINE bool vec_any_bits(vu32 x, uint32_t bits) {
    return _mm512_test_epi32_mask((__m512i)x, _mm512_set1_epi32((int)bits)) != 0;
}

VEC_INLINE vf32 vec_ldexp(vf32 x, vi32 exponent) {
    return _mm512_scalef_ps(x, vec_from_int(exponent));
}

VEC_INLINE vf32 vec_lookup8(const void *table, vu32 index) {
    return _mm512_permutexvar_ps((__m512i)index, _mm512_broadcast_f32x8(_mm256_loadu_ps(table)));
}

VEC_INLINE vf32 vec_lookup32(const float table[32], vu32 index) {
    return _mm512_permutex2var_ps(_mm512_loadu_ps(table), (__m512i)index,
                                  _mm512_loadu_ps(table + 16));
}

VEC_INLINE struct vec_quads vec_load_quads(const void *base, const uint32_t *offset, int64_t unit) {
    vf32 rows[4];
    VEC_UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm512_castps128_ps512(vec_quad_at(base, offset[i] * unit));
        rows[i] = _mm512_insertf32x4(rows[i], vec_quad_at(base, offset[i + 4] * unit), 1);
        rows[i] = _mm512_insertf32x4(rows[i], vec_quad_at(base, offset[i + 8] * unit), 2);
        rows[i] = _mm512_insertf32x4(rows[i], vec_quad_at(base, offset[i + 12] * unit), 3);
    }
    vf32 low01 = _mm512_shuffle_ps(rows[0], rows[1], 0x44);
    vf32 high01 = _mm512_shuffle_ps(rows[0], rows[1], 0xee);
    vf32 low23 = _mm512_shuffle_ps(rows[2], rows[3], 0x44);
    vf32 high23 = _mm512_shuffle_ps(rows[2], rows[3], 0xee);
    return (struct vec_quads){
        {_mm512_shuffle_ps(low01, low23, 0x88), _mm512_shuffle_ps(low01, low23, 0xdd),
         _mm512_shuffle_ps(high01, high23, 0x88), _mm512_shuffle_ps(high01, high23, 0xdd)}};
}

#endif
