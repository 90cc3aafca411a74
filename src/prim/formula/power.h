/* Powers of two, on which the logistic formulas stand. See formula.h for the vocabulary.
 *
 * The polynomials here and beside are minimax fits in relative error, made with Sollya's fpminimax
 * on the stated range, and listed from the highest power down. */
#ifndef UNC_PRIM_FORMULA_POWER_H
#define UNC_PRIM_FORMULA_POWER_H

#include <math.h>

/* Both fields are constants wherever a formula is inlined. */
struct formula_mode {
    bool fine;    /* accurate enough for an f32 result, and not only for a 16-bit one */
    bool careful; /* takes any input; on ordinary ones its bits are those of the quick form */
};

#define FORMULA_LOG2_E 1.4426950408889634

/* An input is ordinary while the power of two that it asks for is within 2^-118 to 2^118. */
enum { FORMULA_ORDINARY_POWER = 118 };

#define FORMULA_POLYNOMIAL(x, terms) formula_horner(x, terms, sizeof(terms) / sizeof(float))

VEC_INLINE vf32 formula_horner(vf32 x, const float *terms, int count) {
    vf32 sum = vec_splat(terms[0]);
#pragma GCC unroll 8
    for (int i = 1; i < count; i++) {
        sum = vec_fma(sum, x, vec_splat(terms[i]));
    }
    return sum;
}

/* Adding this rounds to eighths if fine, or else to whole numbers, and leaves their count in the
 * low bits. The 127 is a float's exponent bias. */
VEC_INLINE vf32 formula_rounder(bool fine) {
    return vec_splat(fine ? 0x1.8p20F : 0x1.8p23F + 127);
}

/* An exponent: `whole` is its rounded value plus formula_rounder, and `rest` is what is left. */
struct formula_split {
    vf32 whole, rest;
};

VEC_INLINE struct formula_split formula_split_coarsely(vf32 x, vf32 factor) {
    vf32 whole = vec_fma(x, factor, formula_rounder(false));
    return (struct formula_split){whole, vec_fma(x, factor, formula_rounder(false) - whole)};
}

/* A fine exponent needs more digits of the factor than a float has. */
VEC_INLINE struct formula_split formula_split_product(bool fine, vf32 x, double factor) {
    vf32 high = vec_splat((float)factor);
    if (!fine) {
        return formula_split_coarsely(x, high);
    }
    vf32 low = vec_splat((float)(factor - (float)factor));
    vf32 whole = vec_fma(x, high, formula_rounder(true));
    vf32 rest = vec_fma_exact(x, high, formula_rounder(true) - whole);
    return (struct formula_split){whole, vec_fma(x, low, rest)};
}

/* base (1 + factor) 2^excess if fine, and base factor 2^excess if not. The excess keeps the base
 * below 2^121, and is only set by the careful form. */
struct formula_power {
    vf32 base, factor;
    vi32 excess;
};

/* 2^exponent, for an exponent of -126 or more. */
VEC_INLINE struct formula_power formula_power_of(struct formula_mode mode,
                                                 struct formula_split exponent) {
    /* The bits of 2^(i/8), less the i that the shift below brings into them. */
    static const uint32_t eighths[8] = {0x3f800000,
                                        0x3f8b95c2 - (1 << 20),
                                        0x3f9837f0 - (2 << 20),
                                        0x3fa5fed7 - (3 << 20),
                                        0x3fb504f3 - (4 << 20),
                                        0x3fc5672a - (5 << 20),
                                        0x3fd744fd - (6 << 20),
                                        0x3feac0c7 - (7 << 20)};
    /* (2^r - 1) / r for |r| <= 1/16, and 2^r for |r| <= 1/2: within 2.6e-8 and 7.5e-5 of 2^r. */
    static const float fine[] = {0x1.c68e2p-5F, 0x1.ec0c3ep-3F, 0x1.62e432p-1F};
    static const float coarse[] = {0x1.c3f7a4p-5F, 0x1.f0dea8p-3F, 0x1.62f31cp-1F, 0x1.fff69p-1F};

    vu32 steps = (vu32)exponent.whole;
    vf32 rest = exponent.rest;
    struct formula_power power = {0};
    vu32 base = mode.fine ? vec_lookup8(eighths, steps) + (steps << 20) : steps << 23;
    if (mode.careful) {
        vi32 over = (vi32)(steps - (vu32)(formula_rounder(mode.fine) + 120));
        power.excess = vec_max_int(over, (vi32){0}) >> (mode.fine ? 3 : 0);
        base -= (vu32)power.excess << 23;
    }
    power.base = (vf32)base;
    power.factor =
        mode.fine ? FORMULA_POLYNOMIAL(rest, fine) * rest : FORMULA_POLYNOMIAL(rest, coarse);
    return power;
}

/* These two leave the excess out. Where there is any, the 1 is far too small to matter. */
VEC_INLINE vf32 formula_power_value(bool fine, struct formula_power power) {
    return fine ? vec_fma(power.base, power.factor, power.base) : power.base * power.factor;
}

VEC_INLINE vf32 formula_power_plus_one(bool fine, struct formula_power power) {
    vf32 sum = vec_fma(power.base, power.factor, vec_splat(1));
    return fine ? sum + power.base : sum;
}

#endif
