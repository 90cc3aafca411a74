/* GELU's gate g, where GELU(x) = x g(x), tabulated for formula/gelu.h. */
#ifndef UNC_PRIM_GELU_TABLE_H
#define UNC_PRIM_GELU_TABLE_H

#include <stdbool.h>

/* FastGelu's gate is s(SCALE x), and needs no table. */
#define UNC_FAST_GELU_SCALE 1.702

/* The tanh form's gate is s(LINEAR (x + CUBIC x^3)); LINEAR is 2 sqrt(2 / pi). */
#define UNC_GELU_TANH_LINEAR 1.5957691216057308
#define UNC_GELU_TANH_CUBIC 0.044715

/* In f32 either form is -0 at LOW and below, and x at HIGH and above. */
enum { UNC_GELU_LOW = -15, UNC_GELU_HIGH = 6, UNC_GELU_STEPS = 64 };

/* Keeps the entries normal for as long as GELU is not zero. */
#define UNC_GELU_GAIN 0x1p64F

/* Row i is for the node x = LOW + i / STEPS. Within half a step of it,
 * GAIN g(x + t) = row[0] exp(row[1] + row[2] t + row[3] t^2). */
struct unc_gelu_table {
    _Alignas(64) float row[(UNC_GELU_HIGH - UNC_GELU_LOW) * UNC_GELU_STEPS + 1][4];
};

/* Computed on first use, which must be in the default floating-point mode. */
const struct unc_gelu_table *unc_gelu_table(bool tanh_form);

#endif
