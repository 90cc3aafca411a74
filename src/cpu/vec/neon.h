/* vec.h on 64-bit Arm's NEON. Its stores do not stream: Arm cores notice runs of whole lines by
 * themselves. */
#ifndef UNC_CPU_VEC_NEON_H
#define UNC_CPU_VEC_NEON_H

#include <arm_neon.h>

#include "cpu/vec/compare.h"
#include "cpu/vec/partial.h"

VEC_INLINE vf32 vec_fma(vf32 a, vf32 b, vf32 c) {
    return vfmaq_f32(c, a, b);
}

VEC_INLINE vf64 vec_fma64(vf64 a, vf64 b, vf64 c) {
    return vfmaq_f64(c, a, b);
}

VEC_INLINE vf32 vec_fma_exact(vf32 a, vf32 b, vf32 c) {
    return vec_fma(a, b, c);
}

VEC_INLINE vf32 vec_min(vf32 a, vf32 b) {
    return vec_select(a < b, a, b);
}

VEC_INLINE vf32 vec_max(vf32 a, vf32 b) {
    return vec_select(a > b, a, b);
}

VEC_INLINE vf32 vec_sqrt(vf32 x) {
    return vsqrtq_f32(x);
}

VEC_INLINE vmask vec_first(int count) {
    return (vi32){0, 1, 2, 3} < count;
}

VEC_INLINE bool vec_any(vmask mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

VEC_INLINE bool vec_all(vmask mask) {
    return vminvq_u32((uint32x4_t)mask) != 0;
}

VEC_INLINE uint32_t vec_bits(vmask mask) {
    return vaddvq_u32((uint32x4_t)(mask & (vi32){1, 2, 4, 8}));
}

VEC_INLINE vf32 vec_select(vmask mask, vf32 yes, vf32 no) {
    return vbslq_f32((uint32x4_t)mask, yes, no);
}

VEC_INLINE vf64 vec_low_to_f64(vf32 x) {
    return vcvt_f64_f32(vget_low_f32(x));
}

VEC_INLINE vf64 vec_high_to_f64(vf32 x) {
    return vcvt_high_f64_f32(x);
}

VEC_INLINE vf32 vec_from_f64(vf64 low, vf64 high) {
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

VEC_INLINE vf32 vec_from_f16(vu16 bits) {
    return vcvt_f32_f16(vreinterpret_f16_u16(bits));
}

VEC_INLINE vu16 vec_to_f16(vf32 x) {
    return vreinterpret_u16_f16(vcvt_f16_f32(x));
}

VEC_INLINE vu32 vec_extend(vu16 bits) {
    return vmovl_u16(bits);
}

VEC_INLINE vu16 vec_truncate(vu32 bits) {
    return vmovn_u32(bits);
}

VEC_INLINE void vec_stream32(void *to, vu32 bits) {
    memcpy(to, &bits, sizeof bits);
}

VEC_INLINE void vec_stream16(void *to, vu16 bits) {
    memcpy(to, &bits, sizeof bits);
}

VEC_INLINE void vec_stream_fence(void) {}

VEC_INLINE vi32 vec_min_int(vi32 a, vi32 b) {
    return vminq_s32(a, b);
}

VEC_INLINE vi32 vec_max_int(vi32 a, vi32 b) {
    return vmaxq_s32(a, b);
}

VEC_INLINE bool vec_any_bits(vu32 x, uint32_t bits) {
    return vmaxvq_u32(x & bits) != 0;
}

VEC_INLINE vf32 vec_ldexp(vf32 x, vi32 exponent) {
    return vec_ldexp_by_products(x, exponent);
}

VEC_INLINE vf32 vec_lookup8(const void *table, vu32 index) {
    uint8x16x2_t bytes = {{vld1q_u8(table), vld1q_u8((const uint8_t *)table + 16)}};
    return (vf32)vqtbl2q_u8(bytes, (uint8x16_t)((index & 7U) * 0x04040404U + 0x03020100U));
}

VEC_INLINE struct vec_quads vec_load_quads(const void *base, const uint32_t *offset, int64_t unit) {
    float32x4x2_t even =
        vzipq_f32(vec_quad_at(base, offset[0] * unit), vec_quad_at(base, offset[2] * unit));
    float32x4x2_t odd =
        vzipq_f32(vec_quad_at(base, offset[1] * unit), vec_quad_at(base, offset[3] * unit));
    float32x4x2_t low = vzipq_f32(even.val[0], odd.val[0]);
    float32x4x2_t high = vzipq_f32(even.val[1], odd.val[1]);
    return (struct vec_quads){{low.val[0], low.val[1], high.val[0], high.val[1]}};
}

#endif
