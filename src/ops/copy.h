/* Moving and converting data, which most operators need on their way. An empty ref adds no step. */
#ifndef UNC_OPS_COPY_H
#define UNC_OPS_COPY_H

#include "base/scalar.h"
#include "ops/ref.h"

/* Adds a map whose inputs broadcast to the first operand, which must not be empty. The caller sets
 * whatever is not zero, beyond the types and the space. */
struct unc_map *unc_add_map_step(struct unc_plan *plan, enum unc_map_function function,
                                 const struct unc_ref *const *operands, int count);

/* These convert as prim/map.h says. `from` broadcasts to `to`. */
void unc_add_copy(struct unc_plan *plan, const struct unc_ref *to, const struct unc_ref *from);
void unc_add_fill(struct unc_plan *plan, const struct unc_ref *to, struct unc_scalar value);
void unc_add_zeros(struct unc_plan *plan, const struct unc_ref *to);

/* The same, with checks. `out` may be exactly `in`. */
unc_status unc_op_copy(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in);
unc_status unc_op_fill(struct unc_plan *plan, const struct unc_ref *out, struct unc_scalar value);

/* That each input broadcasts to `out`; and if `exactly`, that together they need all of it. Leading
 * axes of one element do not count. */
unc_status unc_require_broadcast(const struct unc_ref *out, const struct unc_ref *const *inputs,
                                 int count, bool exactly);

/* That a copy can convert from and to the ref's type. */
unc_status unc_require_convertible(const struct unc_ref *ref);

/* That a number which is to be stored as an integer lies within that type's range. */
unc_status unc_require_fits(struct unc_scalar value, const char *name, unc_dtype dtype);

/* Each gives the ref itself where it already is as asked, and else a copy for reading. */
struct unc_ref unc_as_type(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype);
struct unc_ref unc_dense(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype);
struct unc_ref unc_reshaped(struct unc_plan *plan, const struct unc_ref *ref, int rank,
                            const int64_t *shape);

#endif
