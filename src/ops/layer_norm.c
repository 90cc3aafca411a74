#include "ops/layer_norm.h"

#include <inttypes.h>
#include <math.h>

#include "ops/common.h"

enum { FAST_ROW_LIMIT = 583705600 };

static unc_status check_same_or_f32(const struct unc_slot *slot, const struct unc_slot *x) {
    unc_dtype dtype = slot->present ? slot->view.dtype : UNC_F32;
    if (dtype == UNC_F32 || dtype == x->view.dtype) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; ACL_FLOAT or the type of %s, %s, is allowed",
                    slot->name, unc_dtype_name(dtype), x->name, unc_dtype_name(x->view.dtype));
}

static unc_status check_types(const struct unc_slot *slots, bool fast) {
    const struct unc_slot *x = &slots[UNC_LN_X];
    UNC_TRY(unc_check_float(x));
    UNC_TRY(check_same_or_f32(&slots[UNC_LN_WEIGHT], x));
    UNC_TRY(check_same_or_f32(&slots[UNC_LN_BIAS], x));
    UNC_TRY(unc_check_same_type(&slots[UNC_LN_BIAS], &slots[UNC_LN_WEIGHT]));
    UNC_TRY(unc_check_same_type(&slots[UNC_LN_Y], x));
    for (int i = UNC_LN_MEAN; i <= UNC_LN_RSTD; i++) {
        UNC_TRY(fast ? unc_check_same_type(&slots[i], x) : check_same_or_f32(&slots[i], x));
    }
    return UNC_OK;
}

static unc_status check_settings(const struct unc_layer_norm *settings) {
    if (settings->row_rank < 1 || settings->row_rank > UNC_MAX_RANK) {
        return unc_fail(UNC_RANK, "normalizedShape has %" PRIu64 " dimensions; 1 to %d are allowed",
                        settings->row_rank, UNC_MAX_RANK);
    }
    double length = 1; /* exact up to the limit, and cannot overflow */
    for (uint64_t axis = 0; axis < settings->row_rank; axis++) {
        length *= settings->row_shape[axis] > 0 ? (double)settings->row_shape[axis] : 0;
    }
    if (settings->fast && length > FAST_ROW_LIMIT) {
        return unc_fail(UNC_LIMIT, "normalizedShape %s has %.0f elements; the limit is %d",
                        unc_shape_text((int)settings->row_rank, settings->row_shape).text, length,
                        FAST_ROW_LIMIT);
    }
    if (!isfinite(settings->eps) || settings->eps < 0) {
        return unc_fail(UNC_INVALID, "eps is %g; it must be finite and not negative",
                        settings->eps);
    }
    return UNC_OK;
}

static unc_status check_shapes(const struct unc_slot *slots, int row_rank,
                               const int64_t *row_shape) {
    const struct unc_view *x = &slots[UNC_LN_X].view;
    int outer = x->rank - row_rank;
    bool fits = outer >= 0;
    int64_t statistics[UNC_MAX_RANK];
    for (int axis = 0; fits && axis < x->rank; axis++) {
        fits = axis < outer || x->shape[axis] == row_shape[axis - outer];
        statistics[axis] = axis < outer ? x->shape[axis] : 1;
    }
    if (!fits) {
        return unc_fail(UNC_SHAPE, "%s has shape %s; it must end with normalizedShape, %s",
                        slots[UNC_LN_X].name, unc_shape_text(x->rank, x->shape).text,
                        unc_shape_text(row_rank, row_shape).text);
    }
    UNC_TRY(unc_check_shape(&slots[UNC_LN_WEIGHT], row_rank, row_shape));
    UNC_TRY(unc_check_shape(&slots[UNC_LN_BIAS], row_rank, row_shape));
    UNC_TRY(unc_check_shape(&slots[UNC_LN_Y], x->rank, x->shape));
    UNC_TRY(unc_check_shape(&slots[UNC_LN_MEAN], x->rank, statistics));
    return unc_check_shape(&slots[UNC_LN_RSTD], x->rank, statistics);
}

/* A space over `rank` of x's axes from `first`. A weight or a bias has only those axes. */
static void set_space(struct unc_space *space, const struct unc_slot *slots, int first, int rank,
                      const int operands[4]) {
    space->rank = rank;
    space->operands = 4;
    for (int i = 0; i < 4; i++) {
        const struct unc_slot *slot = &slots[operands[i]];
        int from = operands[i] == UNC_LN_WEIGHT || operands[i] == UNC_LN_BIAS ? 0 : first;
        for (int axis = 0; axis < rank; axis++) {
            space->shape[axis] = slots[UNC_LN_X].view.shape[first + axis];
            space->stride[i][axis] = slot->present ? slot->view.stride[from + axis] : 0;
        }
    }
}

static unc_dtype type_or(const struct unc_slot *slot, unc_dtype otherwise) {
    return slot->present ? slot->view.dtype : otherwise;
}

static void add_norm(struct unc_plan *plan, int outer, double eps) {
    static const int slot_of[] = {[UNC_NORM_Y] = UNC_LN_Y,           [UNC_NORM_X] = UNC_LN_X,
                                  [UNC_NORM_WEIGHT] = UNC_LN_WEIGHT, [UNC_NORM_BIAS] = UNC_LN_BIAS,
                                  [UNC_NORM_MEAN] = UNC_LN_MEAN,     [UNC_NORM_RSTD] = UNC_LN_RSTD};
    const struct unc_slot *slots = plan->slots;
    const struct unc_view *x = &slots[UNC_LN_X].view;
    struct unc_step *step = unc_plan_add(plan);
    for (int i = 0; i < UNC_LN_SLOTS; i++) {
        step->slot[i] = slots[slot_of[i]].present ? slot_of[i] : UNC_NO_SLOT;
    }
    struct unc_norm *norm = &step->prim.norm;
    step->prim.kind = UNC_PRIM_NORM;
    norm->type = x->dtype;
    norm->weight_type = type_or(&slots[UNC_LN_WEIGHT], type_or(&slots[UNC_LN_BIAS], x->dtype));
    norm->mean_type = type_or(&slots[UNC_LN_MEAN], x->dtype);
    norm->rstd_type = type_or(&slots[UNC_LN_RSTD], x->dtype);
    norm->eps = eps;
    set_space(&norm->rows, slots, 0, outer,
              (const int[]){UNC_LN_Y, UNC_LN_X, UNC_LN_MEAN, UNC_LN_RSTD});
    set_space(&norm->row, slots, outer, x->rank - outer,
              (const int[]){UNC_LN_Y, UNC_LN_X, UNC_LN_WEIGHT, UNC_LN_BIAS});
    unc_space_simplify(&norm->rows);
    unc_space_merge(&norm->row);
}

/* The statistics of an empty row are 0/0. All ones is a NaN in each type. */
static void add_empty_statistics(struct unc_plan *plan) {
    for (int i = UNC_LN_MEAN; i <= UNC_LN_RSTD; i++) {
        const struct unc_slot *slot = &plan->slots[i];
        if (slot->present) {
            unc_add_map(plan, (struct unc_map_kind){.function = UNC_MAP_FILL, .byte = 0xff},
                        slot->view.rank, slot->view.shape, &(struct unc_operand){.slot = i}, 1);
        }
    }
}

unc_status unc_op_layer_norm(struct unc_plan **plan, const struct unc_slot slots[UNC_LN_SLOTS],
                             const struct unc_layer_norm *settings) {
    UNC_TRY(check_types(slots, settings->fast));
    UNC_TRY(check_settings(settings));
    UNC_TRY(check_shapes(slots, (int)settings->row_rank, settings->row_shape));

    const struct unc_view *x = &slots[UNC_LN_X].view;
    int outer = x->rank - (int)settings->row_rank;
    const struct unc_slot *by_row[] = {&slots[UNC_LN_X], &slots[UNC_LN_Y], &slots[UNC_LN_MEAN],
                                       &slots[UNC_LN_RSTD]};
    UNC_TRY(unc_plan_new(plan, slots, UNC_LN_SLOTS, UNC_LN_Y, unc_still_axes(by_row, 4, outer),
                         x->count ? 1 : 2));
    (*plan)->slots[UNC_LN_Y].may_be = 1 << UNC_LN_X;
    if (x->count) {
        add_norm(*plan, outer, settings->eps);
    } else {
        add_empty_statistics(*plan);
    }
    return UNC_OK;
}
