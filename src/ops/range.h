/* Evenly spaced numbers. */
#ifndef UNC_OPS_RANGE_H
#define UNC_OPS_RANGE_H

#include "base/scalar.h"
#include "ops/ref.h"

/* Element i, in row-major order, is start + i step: exact if both are whole, and else computed in
 * double. It is then converted as by a copy. */
void unc_add_sequence(struct unc_plan *plan, const struct unc_ref *out, struct unc_scalar start,
                      struct unc_scalar step);

/* The same, once `out` is seen to have as many elements as come before `end`. */
unc_status unc_op_arange(struct unc_plan *plan, const struct unc_ref *out, struct unc_scalar start,
                         struct unc_scalar end, struct unc_scalar step);

#endif
