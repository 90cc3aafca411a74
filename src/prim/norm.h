/* The primitive behind layer normalisation. The rules of prim.h hold. */
#ifndef UNC_PRIM_NORM_H
#define UNC_PRIM_NORM_H

#include "base/space.h"

/* A norm's operands. A null pointer is an absent weight, bias, mean or rstd. */
enum {
    UNC_NORM_Y,
    UNC_NORM_X,
    UNC_NORM_WEIGHT,
    UNC_NORM_BIAS,
    UNC_NORM_MEAN,
    UNC_NORM_RSTD,
    UNC_NORM_OPERANDS
};

/* Layer normalisation. Operands 0 and 1 of both spaces are Y and X. */
struct unc_norm {
    unc_dtype type;                 /* of X and Y: f32, f16 or bf16 */
    unc_dtype weight_type;          /* of the weight and the bias: `type` or f32 */
    unc_dtype mean_type, rstd_type; /* each `type` or f32 */
    double eps;                     /* finite, and not negative */
    struct unc_space rows; /* picks a row; simplified. Operands 2 and 3 are the mean and rstd */
    struct unc_space row;  /* walks a row; merged. Operands 2 and 3 are the weight and bias */
};

#endif
