/* Moving and converting data, which most operators need on their way. An empty ref adds no step. */
#ifndef UNC_OPS_COPY_H
#define UNC_OPS_COPY_H

#include "ops/ref.h"

/* The two have one shape. */
void unc_add_copy(struct unc_plan *plan, const struct unc_ref *to, const struct unc_ref *from);

void unc_add_zeros(struct unc_plan *plan, const struct unc_ref *to);

/* Each gives the ref itself where it already is as asked, and else a copy for reading. */
struct unc_ref unc_as_type(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype);
struct unc_ref unc_dense(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype);
struct unc_ref unc_reshaped(struct unc_plan *plan, const struct unc_ref *ref, int rank,
                            const int64_t *shape);

#endif
