/* Operators over whole axes: sums and other folds, running sums, sorting, and the triangular solve.
 * They take f32, f16 and bf16; those that say so take integers too. A `dim` may count from the end.
 */
#ifndef UNC_OPS_REDUCE_H
#define UNC_OPS_REDUCE_H

#include "ops/integers.h"

/* Which axes a fold takes: all, if `dims` is empty. Its result keeps them with extent 1 or drops
 * them. For a result of rank 0, shape [1] will do, as ggml passes that. */
struct unc_fold_axes {
    struct unc_integers dims;
    bool keep;
};

/* Also integers. The elements are converted to out's type first. */
unc_status unc_op_sum(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in,
                      struct unc_fold_axes axes);

/* The elements, integers too, are converted to out's type first, which is a float. */
unc_status unc_op_mean(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in,
                       struct unc_fold_axes axes);

/* The vector norm of any order, 0 and the infinities included. */
unc_status unc_op_vector_norm(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *in, struct unc_fold_axes axes, double order);

/* Also integers. The function is UNC_REDUCE_MAX or UNC_REDUCE_MIN; NaN wins both. */
unc_status unc_op_extreme(struct unc_plan *plan, const struct unc_ref *out,
                          const struct unc_ref *in, struct unc_fold_axes axes,
                          enum unc_reduce_function function);

/* Also integers. out is i32 or i64: the first position of the greatest, or of a NaN. */
unc_status unc_op_argmax(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in,
                         int64_t dim, bool keep);

/* Also integers. The elements are converted to out's type first. out may be in. */
unc_status unc_op_running_sum(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *in, int64_t dim);

/* Also integers. The first `keep` of a stable sort, or all if that is negative, and their positions
 * as i32 or i64. Either output may be null. NaN is the greatest. */
unc_status unc_op_sort(struct unc_plan *plan, const struct unc_ref *values,
                       const struct unc_ref *positions, const struct unc_ref *in, int64_t dim,
                       bool descending, int64_t keep);

struct unc_triangle {
    bool upper, transposed, unit_diagonal;
};

/* Solves a x = b in the last two axes, with broadcast batches, reading one triangle of a. x may be
 * b. `a_copy` gets the whole of a, broadcast. */
unc_status unc_op_solve(struct unc_plan *plan, const struct unc_ref *x,
                        const struct unc_ref *a_copy, const struct unc_ref *a,
                        const struct unc_ref *b, struct unc_triangle triangle);

/* For other operators: a fold, unchecked, over the axes that have a bit in `axes`. None of those is
 * empty, and out has in's rank. `other` is null unless the function is UNC_REDUCE_DOT. */
void unc_add_fold(struct unc_plan *plan, enum unc_reduce_function function, double scalar,
                  const struct unc_ref *out, const struct unc_ref *in, const struct unc_ref *other,
                  unsigned axes);

#endif
