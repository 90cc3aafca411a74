/* Both forms of GELU. In the negative tail a gate falls so steeply that its exponent would need
 * twice a float's digits; a table of the gate needs none of that, and one formula reads either. */
#ifndef UNC_PRIM_FORMULA_GELU_H
#define UNC_PRIM_FORMULA_GELU_H

#include "prim/formula/logistic.h"
#include "prim/gelu_table.h"

/* Takes any input. */
VEC_INLINE vf32 formula_gelu_from(const struct unc_gelu_table *table, vf32 x) {
    /* (e^u - 1) / u for |u| <= 0.21, within 5.3e-9 of e^u. */
    static const float series[] = {0x1.111e1p-7F, 0x1.56082ap-5F, 0x1.555576p-3F, 0x1.ffffb2p-2F,
                                   1};
    const float rounder = 0x1.8p23F / UNC_GELU_STEPS;
    vf32 near = vec_max(vec_min(x, vec_splat(UNC_GELU_HIGH)), vec_splat(UNC_GELU_LOW));
    vf32 node = near + rounder;
    vf32 offset = near - (node - rounder);
    struct vec_quads row =
        vec_lookup_rows(table->row, (vu32)node - (vu32)vec_splat(rounder + UNC_GELU_LOW));
    vf32 exponent = vec_fma(vec_fma(row.word[3], offset, row.word[2]), offset, row.word[1]);
    vf32 product = near * row.word[0];
    vf32 growth = FORMULA_POLYNOMIAL(exponent, series) * exponent;
    vf32 y = vec_fma(product, growth, product) * (1 / UNC_GELU_GAIN);
    return vec_select(vec_lt(x, vec_splat(UNC_GELU_HIGH)), y, x);
}

/* The |x| below which the tanh form asks for an ordinary power. */
#define FORMULA_GELU_TANH_ORDINARY 9.75F

/* The tanh form for a 16-bit result, where a float does hold enough of the exponent. */
VEC_INLINE vf32 formula_gelu_tanh_coarse(bool careful, vf32 x) {
    const double linear = -UNC_GELU_TANH_LINEAR * FORMULA_LOG2_E;
    struct formula_mode mode = {.careful = careful};
    vf32 lowest = vec_splat(UNC_GELU_LOW);
    vf32 near = careful ? vec_max(vec_min(x, vec_splat(FORMULA_GELU_TANH_ORDINARY)), lowest) : x;
    vf32 factor = vec_fma(near * near, vec_splat((float)(linear * UNC_GELU_TANH_CUBIC)),
                          vec_splat((float)linear));
    struct formula_gate gate = {formula_power_of(mode, formula_split_coarsely(near, factor)),
                                vec_lt(x, lowest)};
    return formula_through(mode, gate, formula_unless_shut(mode, gate, x), (vi32){0});
}

#endif
