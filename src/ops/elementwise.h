/* Operators with one result for each element: activations and casts. */
#ifndef UNC_OPS_ELEMENTWISE_H
#define UNC_OPS_ELEMENTWISE_H

#include "prim/plan.h"

/* Slots: x, y. `scale` is finite, and matters to Swish alone. */
unc_status unc_op_activation(struct unc_plan **plan, const struct unc_slot slots[2],
                             enum unc_map_function function, float scale);

/* Slots: x, y. The result's type is y's. */
unc_status unc_op_cast(struct unc_plan **plan, const struct unc_slot slots[2]);
bool unc_cast_takes(unc_dtype dtype);
#define UNC_CAST_TYPES "ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT32 and ACL_INT64"

/* The shape of one half of x, split along `dim`, which counts from the end if negative. */
unc_status unc_swiglu_shape(const struct unc_slot *x, int64_t dim, int64_t *shape);

/* Slots: x, y. */
unc_status unc_op_swiglu(struct unc_plan **plan, const struct unc_slot slots[2], int64_t dim);

/* Slots: dy, x, dx. */
unc_status unc_op_swiglu_grad(struct unc_plan **plan, const struct unc_slot slots[3], int64_t dim);

#endif
