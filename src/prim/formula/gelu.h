/* Both forms of GELU. In the negative tail a gate falls so steeply that its exponent needs more
 * digits than a float has, and is carried in two. */
#ifndef UNC_PRIM_FORMULA_GELU_H
#define UNC_PRIM_FORMULA_GELU_H

#include "prim/formula/logistic.h"

#define FORMULA_GELU_TANH_ORDINARY 9.75F
#define FORMULA_GELU_ERF_ORDINARY 12.5F

VEC_INLINE vf32 formula_gelu_tanh_in(struct formula_mode mode, vf32 x) {
    const double linear = -FORMULA_GELU_LINEAR * FORMULA_LOG2_E;
    const double cubic = linear * FORMULA_GELU_CUBIC;
    /* These ask for powers of 2^-28, and of 2^66 or 2^188. */
    vf32 near =
        formula_clamp(mode, x, vec_splat(mode.type == UNC_F16 ? -7.75F : -11.6F), vec_splat(5.34F));
    /* As formula_nudge, but so far that the error of its square is not subnormal either. */
    vf32 t = mode.type == UNC_F16 ? near : near + 0x1p-36F;
    vf32 square = t * t;
    /* Few enough digits that it can be taken from the sum exactly. */
    const float linear_high = (float)(int)(linear * 0x1p16) * 0x1p-16F;
    struct formula_factor slope = formula_factor_of(cubic);
    struct formula_factor factor = {0};
    if (formula_is_fine(mode)) {
        factor.high = vec_fma(square, slope.high, vec_splat(linear_high));
        vf32 lost = vec_fma_exact(square, slope.high, linear_high - factor.high);
        vf32 small = vec_fma(square, slope.low, vec_splat((float)(linear - linear_high)));
        factor.low = vec_fma(vec_fma_exact(t, t, -square), slope.high, small) + lost;
    } else {
        factor.high = vec_fma(square, slope.high, vec_splat((float)linear));
    }
    return formula_gated(
        mode, formula_split_of(formula_is_fine(mode), t, factor, -formula_lift(mode)), near, x);
}

/* Phi(-a) 2^lift for 0 <= a <= 14.75, as 2^(-(a^2 + w) / PERIOD). The square is exact inside a
 * fused sum, and the smooth remainder w is a polynomial on each of eight intervals. PERIOD is near
 * 2 ln 2, with so few digits that its multiples are exact; w makes up the difference. */
VEC_INLINE vf32 formula_fine_tail(vf32 a, int lift) {
    const float period = 355.0F / 256;
    /* A column for each interval: a centre, chosen for w to have few digits there; that w; and the
     * terms of (w - that) / (a - centre). Up to 13.9, beyond which few digits show, w is within
     * 4e-8. */
    static const float table[8][8] = {
        {0x1.8949a6p2F, 0x1.13eda2p3F, 0x1.6211e8p3F, 0x1.a31p3F, 0x1.3a8346p-1F, 0x1.d847f8p0F,
         0x1.898e9cp1F, 0x1.142a96p2F},
        {0x1.6211p2F, 0x1.8ca2p2F, 0x1.acdcp2F, 0x1.c31cp2F, 0x1.1f74p1F, 0x1.b994p1F, 0x1.10bdp2F,
         0x1.375ep2F},
        {-0x1.52cf0cp-19F, -0x1.0d4b0ap-21F, -0x1.2729c2p-23F, -0x1.0227c6p-23F, 0x1.5b545ap-14F,
         -0x1.f5eb8ep-15F, -0x1.e875f2p-16F, -0x1.7505b8p-17F},
        {0x1.964198p-16F, 0x1.8ded84p-18F, 0x1.059ebp-19F, 0x1.df9ff2p-21F, 0x1.81fafep-11F,
         0x1.1be666p-11F, 0x1.c4255ep-13F, 0x1.5cef16p-14F},
        {-0x1.d54acp-13F, -0x1.28c34cp-14F, -0x1.dfa366p-16F, -0x1.fbfceep-17F, -0x1.0b946ep-7F,
         -0x1.e2d4ep-9F, -0x1.87fc6ap-10F, -0x1.528a14p-11F},
        {0x1.1e205cp-9F, 0x1.d5ce3ep-11F, 0x1.d63958p-12F, 0x1.2307b6p-12F, 0x1.9cd4b8p-5F,
         0x1.67a7dcp-6F, 0x1.48cc1cp-7F, 0x1.4b0124p-8F},
        {-0x1.74115cp-6F, -0x1.8ec086p-7F, -0x1.ead02ep-8F, -0x1.5d6f4ep-8F, -0x1.00567ap-2F,
         -0x1.fabab2p-4F, -0x1.166e26p-4F, -0x1.51766p-5F},
        {0x1.418a48p-2F, 0x1.d9fb4cp-3F, 0x1.7a5bbp-3F, 0x1.45be8ep-3F, 0x1.393ebap0F,
         0x1.91c992p-1F, 0x1.1da346p-1F, 0x1.b47b42p-2F}};
    /* Four intervals to an octave of this sum, numbered by its bits: columns 4 to 7 come first. */
    vu32 interval = (vu32)vec_fma(a, vec_splat(0.8125F), vec_splat(4)) >> 21;
    vf32 offset = a - vec_lookup8(table[0], interval);
    vf32 central = vec_lookup8(table[1], interval);
    vf32 slope = vec_lookup8(table[2], interval);
    VEC_UNROLL
    for (int row = 3; row < 8; row++) {
        slope = vec_fma(slope, offset, vec_lookup8(table[row], interval));
    }
    vf32 rounder = formula_rounder(true, lift);
    vf32 whole =
        vec_fma(vec_fma(offset, slope, vec_fma(a, a, central)), vec_splat(-1 / period), rounder);
    vf32 taken = vec_fma(whole - rounder, vec_splat(period), central);
    struct formula_split exponent = {whole, vec_fma(offset, slope, vec_fma_exact(a, a, taken))};
    return formula_power_value(true, formula_fine_power(exponent, -1 / period));
}

/* The same for a 16-bit result, as e^(-a^2 / 2) 2^w / (a + 2). */
VEC_INLINE vf32 formula_coarse_tail(vf32 a, int lift) {
    /* w / q, where q = a / (a + 2), for a <= 13.7 and within 1.4e-5 of w. */
    static const float series[] = {-0x1.3c0702p-2F, 0x1.9ed22ep-1F,  -0x1.b02048p-2F,
                                   0x1.e972d6p-8F,  -0x1.1b6c08p-1F, -0x1.b79284p-1F};
    vf32 inverse = 1.0F / (a + 2.0F);
    vf32 q = a * inverse;
    vf32 exponent = vec_fma(q, FORMULA_POLYNOMIAL(q, series), a * a * (float)(-FORMULA_LOG2_E / 2));
    vf32 rounder = formula_rounder(false, lift);
    vf32 whole = exponent + rounder;
    struct formula_split split = {whole, exponent - (whole - rounder)};
    return inverse * formula_power_value(false, formula_power_of(false, split));
}

/* max(x, 0) - |x| Phi(-|x|), which cancels on neither side. */
VEC_INLINE vf32 formula_gelu_erf_in(struct formula_mode mode, vf32 x) {
    int lift = formula_is_wide(mode) ? 64 : 0;
    vf32 a = vec_abs(x);
    if (mode.careful) {
        /* Where the tail is zero. NaN reaches the result through the other term. */
        a = vec_min(a, vec_splat(lift ? 14.75F : FORMULA_GELU_ERF_ORDINARY));
    }
    vf32 nudged = formula_nudge(mode, a);
    vf32 tail = a * (formula_is_fine(mode) ? formula_fine_tail(nudged, lift)
                                           : formula_coarse_tail(nudged, lift));
    return vec_max(vec_splat(-0.0F), x) - (lift ? formula_lower(tail, lift) : tail);
}

#endif
