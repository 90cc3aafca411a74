/* Sine and cosine of any float. Both are the sine of what is left of the angle after its nearest
 * zero, and that rest keeps all its digits however large the angle is. */
#ifndef UNC_PRIM_FORMULA_CIRCULAR_H
#define UNC_PRIM_FORMULA_CIRCULAR_H

#include "prim/formula/power.h"

/* Below this, three floats hold enough digits of pi. */
#define FORMULA_NEAR_ANGLE 0x1p20F

/* For the bits of a finite angle from FORMULA_NEAR_ANGLE up. The digits of 1/pi that would give
 * whole turns are skipped, and the next 96 are multiplied in integers. No float comes within 2^-31
 * of a zero, so over 30 digits of the rest remain. */
VEC_INLINE float formula_far_rest(bool cosine, uint32_t bits) {
    /* 2^224 / pi, low word first. */
    static const uint32_t digits[8] = {0xff28b1d5, 0x9e21c820, 0x6db14acc, 0xfa9a6ee0,
                                       0xfe13abe8, 0x27220a94, 0x517cc1b7, 0};
    const uint32_t skipped = 279 - (bits >> 23);
    const uint64_t mantissa = (bits & 0x7fffff) | 0x800000;
    uint64_t part[3];
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t *word = &digits[skipped / 32 + i];
        part[i] = mantissa * (uint32_t)(((uint64_t)word[1] << 32 | word[0]) >> skipped % 32);
    }
    const uint64_t quarter = UINT64_C(1) << 62;
    uint64_t turn = (part[2] << 32) + part[1] + (part[0] >> 32) + (cosine ? quarter : 0);
    float rest = (float)((double)(int64_t)(turn << 1) * (0x1p-64 * M_PI));
    return (turn + quarter) >> 63 ? -rest : rest;
}

/* A far angle is rare, and is reduced on its own. */
VEC_INLINE vf32 formula_circular(bool cosine, vf32 x) {
    /* (sin r - r) / r^3 in r^2, for |r| <= 1.68 and within 7e-10 of sin r. */
    static const float series[] = {-0x1.a3814cp-26F, 0x1.720282p-19F, -0x1.a01e48p-13F,
                                   0x1.11112ap-7F, -0x1.555556p-3F};
    const vf32 angle = vec_abs(x);
    const vf32 rounder = vec_splat(0x1.8p23F);
    const vf32 per_pi = vec_splat(0x1.45f306p-2F);
    vf32 count = cosine ? vec_fma_exact(angle, per_pi, vec_splat(0.5F)) + rounder
                        : vec_fma_exact(angle, per_pi, rounder);
    vf32 halves = cosine ? (count - rounder) - 0.5F : count - rounder;
    vf32 rest = vec_fma_exact(halves, vec_splat(-0x1.921fb6p1F), angle);
    rest = vec_fma_exact(halves, vec_splat(0x1.777a5cp-24F), rest);
    rest = vec_fma_exact(halves, vec_splat(0x1.ee59dap-49F), rest);
    rest = (vf32)((vu32)rest ^ (vu32)count << 31);
    if (vec_any(vec_le(vec_splat(FORMULA_NEAR_ANGLE), angle))) {
        const vu32 bits = (vu32)angle;
        VEC_ROLLED
        for (int lane = 0; lane < VEC_LANES; lane++) {
            if (angle[lane] >= FORMULA_NEAR_ANGLE) {
                rest[lane] = angle[lane] < INFINITY ? formula_far_rest(cosine, bits[lane]) : NAN;
            }
        }
    }
    vf32 square = rest * rest;
    vf32 y = vec_fma(rest * square, FORMULA_POLYNOMIAL(square, series), rest);
    y = vec_max(vec_splat(-1), vec_min(vec_splat(1), y));
    return cosine ? y : (vf32)((vu32)y ^ (vu32)x >> 31 << 31);
}

#endif
