/* The activations of prim/map.h, and the gated units. Tensors have one float type, unless said. */
#ifndef UNC_OPS_ACTIVATION_H
#define UNC_OPS_ACTIVATION_H

#include "ops/ref.h"

/* For a function of one input; `out` may be exactly x. `scale` is finite, and is Swish's alone. */
unc_status unc_op_activate(struct unc_plan *plan, const struct unc_ref *out,
                           enum unc_map_function function, const struct unc_ref *x, float scale);

/* The same for x of any type that has arithmetic, and `out` of any float type. */
unc_status unc_op_activate_any(struct unc_plan *plan, const struct unc_ref *out,
                               enum unc_map_function function, const struct unc_ref *x);

/* The two halves of x along `dim`, which counts from the end if negative. */
unc_status unc_halves(struct unc_ref halves[2], const struct unc_ref *x, int64_t dim);

unc_status unc_op_swi_glu(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *x,
                          int64_t dim);

/* dx may be exactly x. */
unc_status unc_op_swi_glu_grad(struct unc_plan *plan, const struct unc_ref *dx,
                               const struct unc_ref *dy, const struct unc_ref *x, int64_t dim);

/* `gate` is that GELU of one half, and `out` is it times the other half. */
unc_status unc_op_ge_glu(struct unc_plan *plan, const struct unc_ref *out,
                         const struct unc_ref *gate, enum unc_map_function gelu,
                         const struct unc_ref *x, int64_t dim, bool gates_first);

#endif
