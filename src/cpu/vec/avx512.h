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
    return _mm512_cvtph_ps((__m256i)bits);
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

#endif
