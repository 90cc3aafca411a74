/* Layer normalisation over the last axes of a tensor. */
#ifndef UNC_OPS_LAYER_NORM_H
#define UNC_OPS_LAYER_NORM_H

#include "prim/plan.h"

enum { UNC_LN_X, UNC_LN_WEIGHT, UNC_LN_BIAS, UNC_LN_Y, UNC_LN_MEAN, UNC_LN_RSTD, UNC_LN_SLOTS };

struct unc_layer_norm {
    const int64_t *row_shape;
    uint64_t row_rank;
    double eps;
    bool fast; /* FastLayerNorm's narrower contract: a limit on rows, and no f32 statistics */
};

unc_status unc_op_layer_norm(struct unc_plan **plan, const struct unc_slot slots[UNC_LN_SLOTS],
                             const struct unc_layer_norm *settings);

#endif
