#include "ops/reduce.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/copy.h"

enum { Y = UNC_REDUCE_Y, X = UNC_REDUCE_X, Z = UNC_REDUCE_Z };

/* The refs have one rank, and X has elements. A row's axes are ordered by X's strides, so that it
 * is walked as it lies in memory. The caller fills in what its function needs besides. */
static struct unc_reduce *add_reduce(struct unc_plan *plan, enum unc_reduce_function function,
                                     const struct unc_ref *y, const struct unc_ref *x,
                                     const struct unc_ref *z, unsigned axes) {
    const struct unc_ref *refs[] = {[Y] = y, [X] = x, [Z] = z};
    struct unc_reduce *reduce = &unc_add_step(plan, UNC_PRIM_REDUCE, refs, 3)->reduce;
    *reduce = (struct unc_reduce){.function = function,
                                  .out_type = (y ? y : x)->dtype,
                                  .in_type = x->dtype,
                                  .rows.operands = 3,
                                  .row.operands = 3};
    int order[UNC_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        int at = axis;
        for (; at > 0 && llabs(x->stride[order[at - 1]]) < llabs(x->stride[axis]); at--) {
            order[at] = order[at - 1];
        }
        order[at] = axis;
    }
    for (int i = 0; i < x->rank; i++) {
        struct unc_space *space = axes >> order[i] & 1 ? &reduce->row : &reduce->rows;
        for (int operand = 0; operand < 3; operand++) {
            const struct unc_ref *ref = refs[operand];
            space->stride[operand][space->rank] =
                ref && ref->shape[order[i]] > 1 ? ref->stride[order[i]] : 0;
        }
        space->shape[space->rank++] = x->shape[order[i]];
    }
    unc_space_simplify(&reduce->rows);
    unc_space_merge(&reduce->row);
    return reduce;
}

void unc_add_fold(struct unc_plan *plan, enum unc_reduce_function function, double scalar,
                  const struct unc_ref *out, const struct unc_ref *in, const struct unc_ref *other,
                  unsigned axes) {
    if (unc_count(out) > 0) {
        add_reduce(plan, function, out, in, other, axes)->scalar = scalar;
    }
}

static bool is_integer(unc_dtype dtype) {
    return dtype == UNC_I8 || dtype == UNC_U8 || dtype == UNC_I16 || dtype == UNC_U16 ||
           dtype == UNC_I32 || dtype == UNC_U32 || dtype == UNC_I64;
}

static unc_status require_number(const struct unc_ref *ref, bool or_bool) {
    if (unc_dtype_is_float(ref->dtype) || is_integer(ref->dtype) ||
        (or_bool && ref->dtype == UNC_BOOL)) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE,
                    "%s has type %s; ACL_FLOAT, ACL_FLOAT16, ACL_BF16%s and integers other than "
                    "ACL_UINT64 are allowed",
                    ref->name, unc_dtype_name(ref->dtype), or_bool ? ", ACL_BOOL" : "");
}

static unc_status require_positions(const struct unc_ref *ref, int64_t extent) {
    if (ref->dtype == UNC_I64 || (ref->dtype == UNC_I32 && extent - 1 <= INT32_MAX)) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE,
                    "%s has type %s; ACL_INT64 is allowed, and ACL_INT32 where positions fit",
                    ref->name, unc_dtype_name(ref->dtype));
}

/* The terms of a sum in out's type. Widening a float is exact, and integers wrap to the same sum
 * whenever they are narrowed, so neither needs a copy. */
static unc_status find_terms(struct unc_ref *terms, struct unc_plan *plan,
                             const struct unc_ref *out, const struct unc_ref *in) {
    UNC_TRY(require_number(in, true));
    UNC_TRY(require_number(out, false));
    *terms = *in;
    if (in->dtype == out->dtype ||
        (unc_dtype_is_float(in->dtype) ? out->dtype == UNC_F32 : is_integer(out->dtype))) {
        return UNC_OK;
    }
    *terms = unc_temporary(plan, out->dtype, in->rank, in->shape);
    terms->name = in->name;
    return unc_op_copy(plan, terms, in);
}

struct folding {
    unsigned axes;
    int64_t length;     /* of a row */
    struct unc_ref out; /* with the input's rank */
};

static unc_status find_folding(struct folding *folding, const struct unc_ref *out,
                               const struct unc_ref *in, struct unc_fold_axes axes) {
    UNC_TRY(unc_find_axes(&folding->axes, in, axes.dims));
    folding->axes = axes.dims.count ? folding->axes : ~0U;
    folding->out = *out;
    folding->out.rank = in->rank;
    int64_t shape[UNC_MAX_RANK];
    uint64_t length = 1; /* wraps only if there is no row */
    int rank = 0;
    for (int axis = 0; axis < in->rank; axis++) {
        const bool folded = folding->axes >> axis & 1;
        length *= folded ? (uint64_t)in->shape[axis] : 1;
        folding->out.shape[axis] = folded ? 1 : in->shape[axis];
        folding->out.stride[axis] = folded || rank >= out->rank ? 0 : out->stride[rank];
        if (axes.keep || !folded) {
            shape[rank++] = folding->out.shape[axis];
        }
    }
    folding->length = (int64_t)length;
    return rank == 0 && out->rank == 1 && out->shape[0] == 1 ? UNC_OK
                                                             : unc_require_shape(out, rank, shape);
}

/* `of_nothing` is the result for an empty row, or null if there is none. */
static unc_status fold(struct unc_plan *plan, enum unc_reduce_function function, double scalar,
                       const struct folding *folding, const struct unc_ref *in,
                       const struct unc_scalar *of_nothing) {
    if (folding->length != 0) {
        unc_add_fold(plan, function, scalar, &folding->out, in, NULL, folding->axes);
        return UNC_OK;
    }
    return of_nothing ? unc_op_fill(plan, &folding->out, *of_nothing)
                      : unc_fail(UNC_SHAPE, "%s has shape %s; an empty dimension has no extreme",
                                 in->name, unc_shape_of(in).text);
}

unc_status unc_op_sum(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in,
                      struct unc_fold_axes axes) {
    const struct unc_scalar zero = unc_integer(0);
    struct unc_ref terms;
    struct folding folding;
    UNC_TRY(find_terms(&terms, plan, out, in));
    UNC_TRY(find_folding(&folding, out, in, axes));
    return fold(plan, UNC_REDUCE_SUM, 1, &folding, &terms, &zero);
}

unc_status unc_op_mean(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in,
                       struct unc_fold_axes axes) {
    const struct unc_scalar none = unc_real(NAN);
    struct unc_ref terms;
    struct folding folding;
    UNC_TRY(unc_require_float(out));
    UNC_TRY(find_terms(&terms, plan, out, in));
    UNC_TRY(find_folding(&folding, out, in, axes));
    return fold(plan, UNC_REDUCE_SUM, (double)folding.length, &folding, &terms, &none);
}

unc_status unc_op_vector_norm(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *in, struct unc_fold_axes axes, double order) {
    const struct unc_scalar limit = unc_real(order < 0 ? INFINITY : 0);
    struct folding folding;
    UNC_TRY(unc_require_float(in));
    UNC_TRY(unc_require_float(out));
    if (isnan(order)) {
        return unc_fail(UNC_INVALID, "the norm's order p is NaN; it must be a number");
    }
    UNC_TRY(find_folding(&folding, out, in, axes));
    return fold(plan, UNC_REDUCE_NORM, order, &folding, in, &limit);
}

unc_status unc_op_extreme(struct unc_plan *plan, const struct unc_ref *out,
                          const struct unc_ref *in, struct unc_fold_axes axes,
                          enum unc_reduce_function function) {
    struct folding folding;
    UNC_TRY(require_number(in, true));
    UNC_TRY(unc_require_same_type(out, in));
    UNC_TRY(find_folding(&folding, out, in, axes));
    return fold(plan, function, 0, &folding, in, NULL);
}

unc_status unc_op_argmax(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in,
                         int64_t dim, bool keep) {
    struct folding folding;
    UNC_TRY(require_number(in, true));
    UNC_TRY(find_folding(&folding, out, in, (struct unc_fold_axes){{"dim", &dim, 1}, keep}));
    UNC_TRY(require_positions(out, folding.length));
    return fold(plan, UNC_REDUCE_ARGMAX, 0, &folding, in, NULL);
}

unc_status unc_op_running_sum(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *in, int64_t dim) {
    struct unc_ref terms;
    int axis;
    UNC_TRY(find_terms(&terms, plan, out, in));
    UNC_TRY(unc_find_axis(&axis, in, dim, "dim"));
    UNC_TRY(unc_require_shape(out, in->rank, in->shape));
    if (unc_count(out) > 0) {
        add_reduce(plan, UNC_REDUCE_SCAN, out, &terms, NULL, 1U << axis);
    }
    return UNC_OK;
}

unc_status unc_op_sort(struct unc_plan *plan, const struct unc_ref *values,
                       const struct unc_ref *positions, const struct unc_ref *in, int64_t dim,
                       bool descending, int64_t keep) {
    int axis;
    int64_t shape[UNC_MAX_RANK];
    UNC_TRY(require_number(in, true));
    UNC_TRY(unc_require_same_type(values, in));
    UNC_TRY(unc_find_axis(&axis, in, dim, "dim"));
    const int64_t extent = in->rank ? in->shape[axis] : 1;
    UNC_TRY(positions ? require_positions(positions, extent) : UNC_OK);
    memcpy(shape, in->shape, sizeof shape);
    shape[axis] = keep = keep < 0 ? extent : keep;
    UNC_TRY(unc_require_within("the number to keep", keep, 0, extent));
    UNC_TRY(unc_require_shape(values, in->rank, shape));
    UNC_TRY(unc_require_shape(positions, in->rank, shape));
    if (unc_count(in) > 0 && keep > 0) {
        struct unc_reduce *sort =
            add_reduce(plan, UNC_REDUCE_SORT, values, in, positions, 1U << axis);
        sort->out_type = positions ? positions->dtype : UNC_I64;
        sort->descending = descending;
        sort->keep = keep;
    }
    return UNC_OK;
}

/* Turns any triangle into a lower one. x holds b, and both are f32 with one batch shape. */
static void add_solve(struct unc_plan *plan, struct unc_ref x, struct unc_ref a,
                      struct unc_triangle triangle) {
    const int down = x.rank - 2;
    const int across = x.rank - 1;
    const int64_t n = x.shape[down];
    if (triangle.transposed) {
        a = unc_move_axis(&a, across, down);
    }
    if (triangle.upper != triangle.transposed) {
        a = unc_slice(&a, down, n - 1, n, -1);
        a = unc_slice(&a, across, n - 1, n, -1);
        x = unc_slice(&x, down, n - 1, n, -1);
    }
    /* Each column of x is one row of the primitive, and they all share the matrix. */
    const int64_t matrix_stride = a.stride[down];
    a.stride[down] = a.stride[across];
    a.stride[across] = 0;
    struct unc_reduce *solve = add_reduce(plan, UNC_REDUCE_SOLVE, &x, &x, &a, 1U << down);
    solve->matrix_stride = matrix_stride;
    solve->unit_diagonal = triangle.unit_diagonal;
}

unc_status unc_op_solve(struct unc_plan *plan, const struct unc_ref *x,
                        const struct unc_ref *a_copy, const struct unc_ref *a,
                        const struct unc_ref *b, struct unc_triangle triangle) {
    UNC_TRY(unc_require_float(b));
    UNC_TRY(unc_require_same_type(a, b));
    UNC_TRY(unc_require_same_type(x, b));
    UNC_TRY(unc_require_same_type(a_copy, b));
    UNC_TRY(unc_require_rank(a, 2, UNC_MAX_RANK));
    UNC_TRY(unc_require_rank(b, 2, UNC_MAX_RANK));
    const int64_t n = b->shape[b->rank - 2];
    struct unc_ref matrices = *a;
    struct unc_ref sides = *b;
    matrices.shape[a->rank - 2] = matrices.shape[a->rank - 1] = n;
    UNC_TRY(unc_require_shape(a, a->rank, matrices.shape));
    matrices.rank -= 2;
    sides.rank -= 2;
    int rank;
    int64_t shape[UNC_MAX_RANK];
    if (unc_broadcast_shape(&matrices, &sides, &rank, shape) != UNC_OK) {
        return unc_fail(UNC_SHAPE, "in their batch dimensions, %s", unc_pending());
    }
    shape[rank++] = n;
    shape[rank++] = b->shape[b->rank - 1];
    UNC_TRY(unc_require_shape(x, rank, shape));
    UNC_TRY(unc_broadcast_to(&sides, b, rank, shape));
    shape[rank - 1] = n;
    UNC_TRY(unc_require_shape(a_copy, rank, shape));
    UNC_TRY(unc_broadcast_to(&matrices, a, rank, shape));
    unc_add_copy(plan, a_copy, &matrices);
    if (unc_count(x) == 0) {
        return UNC_OK;
    }

    const bool narrow = x->dtype != UNC_F32;
    const struct unc_ref solved = narrow ? unc_temporary(plan, UNC_F32, rank, x->shape) : *x;
    matrices = unc_as_type(plan, a, UNC_F32);
    UNC_TRY(unc_broadcast_to(&matrices, &matrices, rank, shape));
    unc_add_copy(plan, &solved, &sides);
    add_solve(plan, solved, matrices, triangle);
    if (narrow) {
        unc_add_copy(plan, x, &solved);
    }
    return UNC_OK;
}
