#include "ops/layer_norm.h"

#include <inttypes.h>
#include <math.h>

#include "ops/copy.h"
#include "ops/moments.h"
#include "ops/norm.ops.h"
#include "ops/row.h"

enum { FAST_ROW_LIMIT = 583705600 };

static unc_status check_same_or_f32(const struct unc_ref *ref, const struct unc_ref *x) {
    if (!unc_is_present(ref) || ref->dtype == UNC_F32 || ref->dtype == x->dtype) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; ACL_FLOAT or the type of %s, %s, is allowed",
                    ref->name, unc_dtype_name(ref->dtype), x->name, unc_dtype_name(x->dtype));
}

static unc_status check_types(const struct unc_norm_operands *given) {
    const struct unc_ref *x = given->x;
    UNC_TRY(unc_require_types(x, UNC_FLOATS));
    const uint64_t factors = UNC_HALVES | UNC_TYPE(UNC_F32) | UNC_TYPE(x->dtype);
    UNC_TRY(unc_require_types(given->weight, factors));
    UNC_TRY(unc_require_types(given->bias, factors));
    UNC_TRY(unc_require_same_type(given->y, x));
    UNC_TRY(check_same_or_f32(given->mean, x));
    return check_same_or_f32(given->rstd, x);
}

static unc_status check_fast_row(int rank, const int64_t *shape) {
    double length = 1; /* exact up to the limit, and cannot overflow */
    for (int axis = 0; axis < rank; axis++) {
        length *= shape[axis] > 0 ? (double)shape[axis] : 0;
    }
    if (length > FAST_ROW_LIMIT) {
        return unc_fail(UNC_LIMIT, "normalizedShape %s has %.0f elements; the limit is %d",
                        unc_shape_text(rank, shape).text, length, FAST_ROW_LIMIT);
    }
    return UNC_OK;
}

/* torch_npu passes shape [0] when there are no rows. */
static unc_status check_statistic(const struct unc_ref *ref, int rank, const int64_t *shape,
                                  bool no_rows) {
    return no_rows && unc_is_present(ref) && unc_count(ref) == 0
               ? UNC_OK
               : unc_require_shape(ref, rank, shape);
}

unc_status unc_check_layer_shapes(const struct unc_norm_operands *given, uint64_t rank,
                                  const int64_t *row_shape) {
    if (rank < 1 || rank > UNC_MAX_RANK) {
        return unc_fail(UNC_RANK, "normalizedShape has %" PRIu64 " dimensions; 1 to %d are allowed",
                        rank, UNC_MAX_RANK);
    }
    const struct unc_ref *x = given->x;
    const int row_rank = (int)rank;
    int outer = x->rank - row_rank;
    bool fits = outer >= 0;
    int64_t statistics[UNC_MAX_RANK];
    for (int axis = 0; fits && axis < x->rank; axis++) {
        fits = axis < outer || x->shape[axis] == row_shape[axis - outer];
        statistics[axis] = axis < outer ? x->shape[axis] : 1;
    }
    if (!fits) {
        return unc_fail(UNC_SHAPE, "%s has shape %s; it must end with normalizedShape, %s", x->name,
                        unc_shape_of(x).text, unc_shape_text(row_rank, row_shape).text);
    }
    UNC_TRY(unc_require_shape(given->weight, row_rank, row_shape));
    UNC_TRY(unc_require_shape(given->bias, row_rank, row_shape));
    UNC_TRY(unc_require_shape(given->y, x->rank, x->shape));
    const bool no_rows = unc_count_axes(x, 0, outer) == 0;
    UNC_TRY(check_statistic(given->mean, x->rank, statistics, no_rows));
    return check_statistic(given->rstd, x->rank, statistics, no_rows);
}

static unsigned axes_before(unsigned end) {
    return end < UNC_MAX_RANK ? (1U << end) - 1 : ~0U;
}

static unc_dtype type_or(const struct unc_ref *ref, unc_dtype otherwise) {
    return unc_is_present(ref) ? ref->dtype : otherwise;
}

/* The primitive takes a weight and a bias of one type, which is that of x or f32. */
static struct unc_norm_operands with_usual_factors(struct unc_plan *plan,
                                                   struct unc_norm_operands all) {
    const unc_dtype type = type_or(all.weight, type_or(all.bias, UNC_F32));
    if (type != type_or(all.bias, type) || (type != all.x->dtype && type != UNC_F32)) {
        all.weight = unc_is_present(all.weight)
                         ? unc_keep(plan, unc_as_type(plan, all.weight, UNC_F32))
                         : NULL;
        all.bias =
            unc_is_present(all.bias) ? unc_keep(plan, unc_as_type(plan, all.bias, UNC_F32)) : NULL;
    }
    return all;
}

/* For f64, which the primitive lacks. All operands broadcast to x. */
static void add_wide_norm(struct unc_plan *plan, const struct unc_norm_operands *given, int outer) {
    const struct unc_moments moments = unc_moments_of(plan, given->x, ~axes_before(outer));
    const unc_value rstd = unc_rstd_of(plan, &moments, given->eps);
    unc_store_all(plan, 2, (unc_value[]){given->mean, given->rstd},
                  (unc_value[]){moments.mean, rstd});
    const unc_value centred = unc_sub(plan, given->x, moments.mean);
    unc_value y = unc_mul(plan, centred, unc_finite_rstd(plan, rstd));
    y = unc_is_present(given->weight) ? unc_mul(plan, y, given->weight) : y;
    unc_store(plan, given->y, unc_is_present(given->bias) ? unc_add(plan, y, given->bias) : y);
}

/* The weight and the bias have only the row's axes, and the statistics need only the others. */
static void add_norm(struct unc_plan *plan, const struct unc_norm_operands *given, int outer) {
    const struct unc_ref *x = given->x;
    const struct unc_ref *operands[] = {given->y,    x,           given->weight,
                                        given->bias, given->mean, given->rstd};
    struct unc_norm *norm = &unc_add_step(plan, UNC_PRIM_NORM, operands, UNC_NORM_OPERANDS)->norm;
    norm->type = x->dtype;
    norm->weight_type = type_or(given->weight, type_or(given->bias, x->dtype));
    norm->mean_type = type_or(given->mean, x->dtype);
    norm->rstd_type = type_or(given->rstd, x->dtype);
    norm->eps = given->eps;
    unc_set_space(&norm->rows, (const struct unc_ref *[]){given->y, x, given->mean, given->rstd}, 4,
                  0, outer);
    unc_set_space(&norm->row, (const struct unc_ref *[]){given->y, x, NULL, NULL}, 4, outer,
                  x->rank);
    for (int i = UNC_NORM_WEIGHT; i <= UNC_NORM_BIAS; i++) {
        for (int axis = 0; unc_is_present(operands[i]) && axis < norm->row.rank; axis++) {
            norm->row.stride[i][axis] = operands[i]->stride[axis];
        }
    }
    unc_space_simplify(&norm->rows);
    unc_space_merge(&norm->row);
}

unc_status unc_op_layer_norm(struct unc_plan *plan, const struct unc_norm_operands *given,
                             uint64_t row_rank, const int64_t *row_shape, bool fast) {
    UNC_TRY(check_types(given));
    UNC_TRY(unc_require_eps(given->eps));
    UNC_TRY(fast && row_rank <= UNC_MAX_RANK ? check_fast_row((int)row_rank, row_shape) : UNC_OK);
    UNC_TRY(unc_check_layer_shapes(given, row_rank, row_shape));
    const int outer = given->x->rank - (int)row_rank;
    plan->repeats = given->x->dtype == UNC_F64 ? 0 : axes_before(outer);
    if (unc_count(given->x) > 0 && given->x->dtype == UNC_F64) {
        add_wide_norm(plan, given, outer);
    } else if (unc_count(given->x) > 0) {
        const struct unc_norm_operands usual = with_usual_factors(plan, *given);
        add_norm(plan, &usual, outer);
    } else {
        unc_add_no_statistic(plan, given->mean);
        unc_add_no_statistic(plan, given->rstd);
    }
    return UNC_OK;
}

static unc_status check_groups(const struct unc_norm_operands *given, int64_t groups) {
    const struct unc_ref *x = given->x;
    if (groups < 1 || x->shape[1] % groups) {
        return unc_fail(UNC_INVALID,
                        "group is %" PRId64 "; it must be positive and divide the %" PRId64
                        " channels of %s",
                        groups, x->shape[1], x->name);
    }
    const int64_t statistics[] = {x->shape[0], groups};
    UNC_TRY(unc_require_shape(given->weight, 1, &x->shape[1]));
    UNC_TRY(unc_require_shape(given->bias, 1, &x->shape[1]));
    UNC_TRY(unc_require_shape(given->y, x->rank, x->shape));
    UNC_TRY(unc_require_shape(given->mean, 2, statistics));
    return unc_require_shape(given->rstd, 2, statistics);
}

/* With an axis cut in two: the groups, and the channels of one. */
static struct unc_ref grouped(const struct unc_ref *ref, int axis, int64_t groups) {
    struct unc_ref one = unc_slice(ref, axis, 0, ref->shape[axis] / groups, 1);
    return unc_insert_axis(&one, axis, groups, one.shape[axis] * ref->stride[axis]);
}

/* With axes of one element added at the end. */
static unc_value padded(struct unc_plan *plan, struct unc_ref ref, int rank) {
    while (ref.rank < rank) {
        ref = unc_insert_axis(&ref, ref.rank, 1, 0);
    }
    return unc_keep(plan, ref);
}

/* The primitive's rows share their weights, so groups with their own are measured and then scaled.
 */
static void add_weighted_groups(struct unc_plan *plan, const struct unc_norm_operands *all) {
    const unc_value x = all->x;
    const struct unc_moments moments = unc_moments_of(plan, x, ~axes_before(2));
    const unc_value rstd = unc_rstd_of(plan, &moments, all->eps);
    const unc_value outs[] = {padded(plan, *all->mean, x->rank), padded(plan, *all->rstd, x->rank)};
    unc_store_all(plan, 2, outs, (unc_value[]){moments.mean, rstd});
    unc_value slope = unc_finite_rstd(plan, rstd), shift = unc_constant(plan, unc_real(-0.0));
    if (unc_is_present(all->weight)) {
        slope =
            unc_mul(plan, slope, padded(plan, grouped(all->weight, 0, x->shape[1]), x->rank - 1));
    }
    if (unc_is_present(all->bias)) {
        shift = padded(plan, grouped(all->bias, 0, x->shape[1]), x->rank - 1);
    }
    int64_t channels[UNC_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        channels[axis] = axis < 3 ? x->shape[axis] : 1;
    }
    unc_store_affine(plan, all->y, x, NULL, (unc_value[]){moments.mean, slope, shift}, channels, 3);
}

unc_status unc_lower_group_norm(struct unc_plan *plan, const struct unc_group_norm_arguments *a) {
    const struct unc_norm_operands *given = &(struct unc_norm_operands){
        a->out, a->meanOut, a->rstdOut, a->self, a->gamma, a->beta, a->eps};
    const int64_t groups = a->group, sizes[] = {a->N, a->C, a->HxW};
    UNC_TRY(unc_require_rank(a->self, 2, UNC_MAX_RANK - 1));
    if (a->N != a->self->shape[0] || a->C != a->self->shape[1] ||
        a->HxW != unc_count_axes(a->self, 2, a->self->rank)) {
        return unc_fail(UNC_SHAPE, "N, C and HxW are %s, which do not describe self, of shape %s",
                        unc_shape_text(3, sizes).text, unc_shape_of(a->self).text);
    }
    /* ggml-cann leaves a byte for each of their elements, so its two overlap. They are written one
     * after the other. */
    plan->slots[a->meanOut->slot].lenient = plan->slots[a->rstdOut->slot].lenient = true;
    UNC_TRY(check_types(given));
    UNC_TRY(unc_require_eps(given->eps));
    UNC_TRY(check_groups(given, groups));
    if (unc_count(given->x) == 0) {
        unc_add_no_statistic(plan, given->mean);
        unc_add_no_statistic(plan, given->rstd);
        return UNC_OK;
    }
    struct unc_ref y = grouped(given->y, 1, groups), x = grouped(given->x, 1, groups);
    struct unc_ref mean = unc_temporary(plan, type_or(given->mean, UNC_F32), 2, x.shape);
    struct unc_ref rstd = unc_temporary(plan, type_or(given->rstd, UNC_F32), 2, x.shape);
    struct unc_norm_operands all = {&y, &mean, &rstd, &x, given->weight, given->bias, given->eps};
    if (x.dtype == UNC_F64 || unc_is_present(given->weight) || unc_is_present(given->bias)) {
        add_weighted_groups(plan, &all);
    } else {
        add_norm(plan, &all, 2);
    }
    if (unc_is_present(given->mean)) {
        unc_add_copy(plan, given->mean, &mean);
    }
    if (unc_is_present(given->rstd)) {
        unc_add_copy(plan, given->rstd, &rstd);
    }
    return UNC_OK;
}
