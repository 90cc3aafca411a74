#include "ops/row.h"

#include <inttypes.h>
#include <string.h>

#include "base/place.h"
#include "ops/copy.h"
#include "ops/fold.h"
#include "ops/moments.h"
#include "ops/norm.ops.h"

/* A shorter run would leave most of a vector empty. */
enum { SHORTEST_VECTOR_RUN = 8 };

static bool has_dense_rows(const struct unc_ref *ref, int outer) {
    uint64_t dense = 1; /* may wrap in an empty ref */
    for (int axis = ref->rank - 1; axis >= outer; axis--) {
        if (ref->shape[axis] != 1 && (uint64_t)ref->stride[axis] != dense) {
            return false;
        }
        dense *= ref->shape[axis];
    }
    return true;
}

/* The ref itself if the primitive can read it as it is, or else a copy, described in `room`. */
static const struct unc_ref *readable(struct unc_plan *plan, struct unc_ref *room,
                                      const struct unc_ref *ref, unc_dtype type, int outer) {
    if (ref->dtype == type && has_dense_rows(ref, outer)) {
        return ref;
    }
    *room = unc_dense(plan, ref, type);
    return room;
}

/* Unlike types meet in f32, so that the result is rounded once. */
static unc_dtype common_type(const struct unc_ref *a, const struct unc_ref *b) {
    return a->dtype == b->dtype ? a->dtype : UNC_F32;
}

struct rows {
    enum unc_row_function function;
    int outer; /* axes that pick a row */
    const struct unc_ref *y, *x;
    const struct unc_ref *statistic; /* has the outer axes, and the type of x or f32 */
    const struct unc_ref *a, *b;     /* likewise, and dense rows */
    bool plus_one;
    double eps;
    const struct unc_ref *gradient, *mean; /* as the primitive takes them */
};

/* Whether x and y have one layout, in which the rows of a softmax lie side by side. */
static bool are_side_by_side(const struct rows *rows) {
    const struct unc_ref *x = rows->x, *y = rows->y;
    const int last = x->rank - 1;
    if (rows->function > UNC_ROW_LOG_SOFTMAX || rows->outer != last || last == 0 ||
        x->dtype != y->dtype || x->stride[last] != y->stride[last] || has_dense_rows(x, last) ||
        x->shape[last] > UNC_LONGEST_STRIDED_ROW) {
        return false;
    }
    struct unc_space space;
    unc_set_space(&space, (const struct unc_ref *[]){y, x}, 2, 0, last);
    unc_space_simplify(&space);
    return unc_space_last_stride(&space, 0) == 1 && unc_space_last_stride(&space, 1) == 1 &&
           space.shape[space.rank - 1] >= SHORTEST_VECTOR_RUN;
}

/* x must have elements. */
static void add_rows(struct unc_plan *plan, const struct rows *rows) {
    const bool across = are_side_by_side(rows);
    unc_dtype type = common_type(rows->y, rows->x);
    struct unc_ref x_room, y_room;
    const struct unc_ref *x =
        across ? rows->x : readable(plan, &x_room, rows->x, type, rows->outer);
    const struct unc_ref *y = rows->y;
    if (!across && (y->dtype != type || !has_dense_rows(y, rows->outer))) {
        /* A copy of x is ours to overwrite. */
        y_room = x == &x_room ? x_room : unc_temporary(plan, type, y->rank, y->shape);
        y = &y_room;
    }
    const struct unc_ref *operands[] = {
        y, x, rows->statistic, rows->a, rows->b, rows->gradient, rows->mean};
    struct unc_row *row = &unc_add_step(plan, UNC_PRIM_ROW, operands, UNC_ROW_OPERANDS)->row;
    row->function = rows->function;
    row->type = type;
    row->side_type = rows->a ? rows->a->dtype : type;
    row->statistic_type = rows->statistic ? rows->statistic->dtype : type;
    row->lift = rows->plus_one ? 1 : -0.0F;
    row->eps = rows->eps;
    row->length = unc_count_axes(x, rows->outer, x->rank);
    row->stride = across ? x->stride[rows->outer] : 1;
    unc_set_space(&row->rows, operands, UNC_ROW_OPERANDS, 0, rows->outer);
    unc_space_simplify(&row->rows);
    if (y != rows->y) {
        unc_add_copy(plan, rows->y, y);
    }
}

/* As add_rows, for a statistic of any shape and float type. */
static void add_measured_rows(struct unc_plan *plan, struct rows *rows) {
    const struct unc_ref *given = rows->statistic, *x = rows->x;
    struct unc_ref statistic;
    bool direct = (given->dtype == UNC_F32 || given->dtype == common_type(rows->y, x)) &&
                  unc_try_reshape(&statistic, given, rows->outer, x->shape);
    if (!direct) {
        statistic = unc_temporary(plan, UNC_F32, rows->outer, x->shape);
    }
    rows->statistic = &statistic;
    add_rows(plan, rows);
    rows->statistic = given;
    if (!direct) {
        statistic = unc_reshaped(plan, &statistic, given->rank, given->shape);
        unc_add_copy(plan, given, &statistic);
    }
}

static unc_status check_ends(const struct unc_ref *y, const struct unc_ref *x) {
    UNC_TRY(unc_require_float(x));
    UNC_TRY(unc_require_float(y));
    return unc_require_shape(y, x->rank, x->shape);
}

static unc_status add_softmax(struct unc_plan *plan, enum unc_row_function function,
                              const struct unc_ref *y, const struct unc_ref *x, int first,
                              int end) {
    UNC_TRY(check_ends(y, x));
    if (unc_count(x) == 0) {
        return UNC_OK;
    }
    int order[UNC_MAX_RANK], outer = x->rank - (end - first);
    for (int axis = 0; axis < x->rank; axis++) {
        order[axis] = axis < first   ? axis
                      : axis < outer ? axis + end - first
                                     : axis - outer + first;
    }
    struct unc_ref to = unc_permute(y, order), from = unc_permute(x, order);
    add_rows(plan, &(struct rows){function, outer, &to, &from, .eps = 0});
    return UNC_OK;
}

unc_status unc_op_softmax(struct unc_plan *plan, const struct unc_ref *y, const struct unc_ref *x,
                          int first, int end) {
    return add_softmax(plan, UNC_ROW_SOFTMAX, y, x, first, end);
}

/* The primitive lacks f64, so that is a formula. */
static unc_status lower_softmax(struct unc_plan *plan, enum unc_row_function function, unc_value y,
                                unc_value x, int axis) {
    if (x->dtype != UNC_F64 && y->dtype != UNC_F64) {
        return add_softmax(plan, function, y, x, axis, axis + (x->rank > 0));
    }
    UNC_TRY(unc_require_same_shape(y, x));
    if (unc_count(x) > 0) {
        const unc_value logit = unc_sub(plan, unc_wide(plan, x), unc_amax(plan, x, 1U << axis));
        const unc_value weight = unc_exp(plan, logit), sum = unc_sum(plan, weight, 1U << axis);
        unc_store(plan, y,
                  function == UNC_ROW_SOFTMAX ? unc_div(plan, weight, sum)
                                              : unc_sub(plan, logit, unc_log(plan, sum)));
    }
    return UNC_OK;
}

unc_status unc_lower_softmax(struct unc_plan *plan, const struct unc_softmax_arguments *a) {
    return lower_softmax(plan, UNC_ROW_SOFTMAX, a->out, a->self, a->dim);
}

unc_status unc_lower_log_softmax(struct unc_plan *plan, const struct unc_log_softmax_arguments *a) {
    return lower_softmax(plan, UNC_ROW_LOG_SOFTMAX, a->out, a->self, a->dim);
}

/* Whether the primitive takes a gradient's three tensors as they are. */
static bool are_usual_rows(unc_value y, unc_value gradient, unc_value x, int outer) {
    return unc_count(x) > 0 && unc_dtype_is_float(x->dtype) && y->dtype == x->dtype &&
           gradient->dtype == x->dtype && has_dense_rows(y, outer) &&
           has_dense_rows(gradient, outer) && has_dense_rows(x, outer);
}

unc_status unc_lower_softmax_backward(struct unc_plan *plan,
                                      const struct unc_softmax_backward_arguments *a) {
    const unc_value x = a->output, gradient = a->gradOutput;
    if (a->dim == x->rank - 1 && are_usual_rows(a->out, gradient, x, a->dim)) {
        add_rows(plan,
                 &(struct rows){UNC_ROW_SOFTMAX_GRADIENT, a->dim, a->out, x, .gradient = gradient});
    } else {
        const unc_value sum = unc_dot(plan, x, NULL, gradient, NULL, 1U << a->dim);
        unc_store(plan, a->out, unc_mul(plan, x, unc_sub(plan, gradient, sum)));
    }
    return UNC_OK;
}

void unc_store_affine(struct unc_plan *plan, const struct unc_ref *y, const struct unc_ref *x,
                      const struct unc_ref *gradient, const unc_value *coefficients,
                      const int64_t *shape, int outer) {
    const bool by_rows = are_usual_rows(y, gradient ? gradient : x, x, outer) &&
                         unc_count_axes(x, outer, x->rank) >= SHORTEST_VECTOR_RUN;
    int64_t extents[UNC_MAX_RANK];
    memcpy(extents, shape, x->rank * sizeof *shape);
    extents[x->rank - 1] = UNC_AFFINE_COEFFICIENTS;
    struct unc_ref table = {0}, each[UNC_AFFINE_COEFFICIENTS];
    if (by_rows) {
        table = unc_temporary(plan, UNC_F64, x->rank, extents);
    }
    for (int i = 0; i < UNC_AFFINE_GAIN + (gradient != NULL); i++) {
        each[i] = by_rows ? unc_slice(&table, x->rank - 1, i, 1, 1)
                          : unc_temporary(plan, UNC_F64, x->rank, shape);
        unc_add_copy(plan, &each[i], coefficients[i]);
    }
    if (by_rows) {
        unc_plan_fail(plan, unc_broadcast_to(&table, &each[0], x->rank, x->shape));
        add_rows(plan, &(struct rows){UNC_ROW_AFFINE, outer, y, x, &table, .gradient = gradient});
        return;
    }
    const unc_value centred = unc_sub(plan, x, &each[UNC_AFFINE_CENTRE]);
    const unc_value line = unc_fma(plan, centred, &each[UNC_AFFINE_SLOPE], &each[UNC_AFFINE_SHIFT]);
    unc_store(plan, y, gradient ? unc_fma(plan, gradient, &each[UNC_AFFINE_GAIN], line) : line);
}

bool unc_try_layer_norm_gradient(struct unc_plan *plan, const struct unc_ref *y,
                                 const struct unc_ref *gradient, const struct unc_ref *x,
                                 const struct unc_ref *mean, const struct unc_ref *rstd,
                                 const struct unc_ref *weight, int outer) {
    if (!are_usual_rows(y, gradient, x, outer) || !unc_is_present(weight) ||
        weight->dtype == UNC_F64 || mean->dtype == UNC_F64 || rstd->dtype == UNC_F64) {
        return false;
    }
    const struct unc_ref centre = unc_as_type(plan, mean, UNC_F32);
    const struct unc_ref scale = unc_as_type(plan, rstd, UNC_F32);
    struct unc_ref factor = unc_dense(plan, weight, common_type(weight, x));
    for (int axis = 0; axis < outer; axis++) {
        factor.stride[axis] = 0;
    }
    add_rows(plan, &(struct rows){UNC_ROW_LAYER_NORM_GRADIENT, outer, y, x, &scale, &factor,
                                  .gradient = gradient, .mean = &centre});
    return true;
}

unc_status unc_op_cross_entropy(struct unc_plan *plan, const struct unc_ref *loss,
                                const struct unc_ref *gradient, const struct unc_ref *logits,
                                const struct unc_ref *labels) {
    UNC_TRY(check_ends(gradient, logits));
    UNC_TRY(unc_require_float(labels));
    UNC_TRY(unc_require_float(loss));
    UNC_TRY(unc_require_rank(logits, 1, UNC_MAX_RANK));
    int outer = logits->rank - 1;
    UNC_TRY(unc_require_shape(loss, outer, logits->shape));
    struct unc_ref wide, room;
    UNC_TRY(unc_broadcast_to(&wide, labels, logits->rank, logits->shape));
    if (unc_count(logits) == 0) {
        unc_add_zeros(plan, loss);
        return UNC_OK;
    }
    unc_dtype type = labels->dtype == common_type(gradient, logits) ? labels->dtype : UNC_F32;
    add_measured_rows(plan, &(struct rows){UNC_ROW_CROSS_ENTROPY, outer, gradient, logits, loss,
                                           readable(plan, &room, &wide, type, outer), .eps = 0});
    return UNC_OK;
}

/* Gives the number of x's axes that pick a row. */
static unc_status check_gamma(int *outer, const struct unc_ref *x, const struct unc_ref *gamma) {
    UNC_TRY(unc_require_float(gamma));
    UNC_TRY(unc_require_rank(gamma, 1, UNC_MAX_RANK));
    int ones = 0;
    while (ones < gamma->rank - 1 && gamma->shape[ones] == 1) {
        ones++;
    }
    *outer = x->rank - (gamma->rank - ones);
    bool fits = *outer >= 0;
    for (int axis = ones; fits && axis < gamma->rank; axis++) {
        fits = gamma->shape[axis] == x->shape[*outer + axis - ones];
    }
    return fits ? UNC_OK
                : unc_fail(UNC_SHAPE, "%s has shape %s; it must end with the shape of %s, %s",
                           x->name, unc_shape_of(x).text, gamma->name, unc_shape_of(gamma).text);
}

unc_status unc_op_rms_norm(struct unc_plan *plan, const struct unc_ref *y,
                           const struct unc_ref *rstd, const struct unc_ref *x,
                           const struct unc_ref *gamma, double eps, bool plus_one) {
    int outer;
    UNC_TRY(check_ends(y, x));
    UNC_TRY(unc_require_float(rstd));
    UNC_TRY(check_gamma(&outer, x, gamma));
    UNC_TRY(unc_require_eps(eps));
    /* Only the count, since ggml-cann leaves out the trailing ones that the manual asks for. */
    if (unc_is_present(rstd) && unc_count(rstd) != unc_count_axes(x, 0, outer)) {
        return unc_fail(UNC_SHAPE, "%s has shape %s; it needs an element for each row of %s, %s",
                        rstd->name, unc_shape_of(rstd).text, x->name,
                        unc_shape_text(outer, x->shape).text);
    }
    if (unc_count(x) == 0) {
        unc_add_no_statistic(plan, rstd);
        return UNC_OK;
    }

    struct unc_ref room;
    unc_dtype type = gamma->dtype == common_type(y, x) ? gamma->dtype : UNC_F32;
    struct unc_ref factor = *readable(plan, &room, gamma, type, 0);
    for (int axis = 0; axis < outer; axis++) {
        factor.stride[axis] = 0;
    }
    struct rows rows = {UNC_ROW_RMS_NORM,     outer,     y, x, .a = &factor,
                        .plus_one = plus_one, .eps = eps};
    if (unc_is_present(rstd)) {
        rows.statistic = rstd;
        add_measured_rows(plan, &rows);
    } else {
        add_rows(plan, &rows);
    }
    return UNC_OK;
}

unc_status unc_lower_add_rms_norm(struct unc_plan *plan,
                                  const struct unc_add_rms_norm_arguments *a) {
    unc_store(plan, a->xOut, unc_add(plan, a->x1, a->x2));
    return unc_op_rms_norm(plan, a->yOut, a->rstdOut, a->xOut, a->gamma, a->epsilon, false);
}

static unc_status check_table(const struct unc_ref *table, const struct unc_ref *x, int64_t width) {
    UNC_TRY(unc_require_float(table));
    UNC_TRY(unc_require_rank(table, 1, x->rank));
    if (table->shape[table->rank - 1] != width) {
        return unc_fail(
            UNC_SHAPE, "%s has shape %s; its last dimension must be %" PRId64 ", as %s has %s",
            table->name, unc_shape_of(table).text, width, x->name, unc_shape_of(x).text);
    }
    return UNC_OK;
}

/* A table with each entry twice. */
static struct unc_ref doubled(struct unc_plan *plan, const struct unc_ref *table) {
    struct unc_ref twice = unc_insert_axis(table, table->rank, 2, 0), wide = *table;
    wide.shape[wide.rank - 1] *= 2;
    return unc_reshaped(plan, &twice, wide.rank, wide.shape);
}

/* With the last axis cut into two rows. */
static struct unc_ref halved(const struct unc_ref *ref) {
    int last = ref->rank - 1;
    struct unc_ref first = unc_slice(ref, last, 0, ref->shape[last] / 2, 1);
    return unc_insert_axis(&first, last, 2, first.shape[last] * ref->stride[last]);
}

unc_status unc_op_rope(struct unc_plan *plan, const struct unc_ref *y, const struct unc_ref *x,
                       const struct unc_ref *cosine, const struct unc_ref *sine,
                       enum unc_rotation rotation) {
    bool quarters = rotation == UNC_ROTATE_QUARTERS, shared = rotation == UNC_ROTATE_SHARED_PAIRS;
    UNC_TRY(check_ends(y, x));
    UNC_TRY(unc_require_rank(x, 1, UNC_MAX_RANK - (quarters || shared)));
    int outer = x->rank - 1, unit = quarters ? 4 : 2;
    if (x->shape[outer] % unit) {
        return unc_fail(UNC_SHAPE, "%s has shape %s; its last dimension must be a multiple of %d",
                        x->name, unc_shape_of(x).text, unit);
    }
    const struct unc_ref *tables[] = {cosine, sine};
    unc_dtype type = common_type(cosine, sine) == common_type(y, x) ? common_type(y, x) : UNC_F32;
    struct unc_ref side[2], wide, room;
    for (int i = 0; i < 2; i++) {
        UNC_TRY(check_table(tables[i], x, shared ? x->shape[outer] / 2 : x->shape[outer]));
        if (shared) {
            wide = doubled(plan, tables[i]);
        }
        const struct unc_ref *table = shared ? &wide : tables[i];
        table = readable(plan, &room, table, type, table->rank - 1);
        UNC_TRY(unc_broadcast_to(&side[i], table, x->rank, x->shape));
    }
    if (unc_count(x) == 0) {
        return UNC_OK;
    }
    bool halves = quarters || rotation == UNC_ROTATE_HALVES;
    struct rows rows = {halves ? UNC_ROW_ROTATE_HALVES : UNC_ROW_ROTATE_PAIRS,
                        outer,
                        y,
                        x,
                        .a = &side[0],
                        .b = &side[1]};
    struct unc_ref to, from;
    if (quarters) {
        to = halved(y);
        from = halved(x);
        side[0] = halved(&side[0]);
        side[1] = halved(&side[1]);
        rows.y = &to;
        rows.x = &from;
        rows.outer++;
    }
    add_rows(plan, &rows);
    return UNC_OK;
}
