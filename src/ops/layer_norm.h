/* Normalisation to a mean of 0 and a variance of 1: over the last axes, or over groups of channels.
 * y has the type and shape of x, and may be x. The statistics have the type of x or f32, and the
 * weight and the bias that or a 16-bit one. */
#ifndef UNC_OPS_LAYER_NORM_H
#define UNC_OPS_LAYER_NORM_H

#include "ops/ref.h"

/* All but x and y are optional. */
struct unc_norm_operands {
    const struct unc_ref *y, *mean, *rstd;
    const struct unc_ref *x, *weight, *bias;
    double eps;
};

/* The weight and the bias have the row's shape, with which x ends. The mean and rstd have the shape
 * of x with ones for the row. With no rows, any empty shape will do. `fast` adds FastLayerNorm's
 * limit on rows. */
unc_status unc_op_layer_norm(struct unc_plan *plan, const struct unc_norm_operands *given,
                             uint64_t row_rank, const int64_t *row_shape, bool fast);

/* The shapes that unc_op_layer_norm requires. */
unc_status unc_check_layer_shapes(const struct unc_norm_operands *given, uint64_t row_rank,
                                  const int64_t *row_shape);

#endif
