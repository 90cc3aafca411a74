#include "ops/elementwise.h"

#include <inttypes.h>
#include <string.h>

#include "ops/common.h"

static unc_status plan_unary(struct unc_plan **plan, const struct unc_slot slots[2],
                             struct unc_map_kind kind) {
    enum { X, Y };
    const struct unc_view *x = &slots[X].view;
    UNC_TRY(unc_check_shape(&slots[Y], x->rank, x->shape));
    const struct unc_slot *both[] = {&slots[X], &slots[Y]};
    UNC_TRY(unc_plan_new(plan, slots, 2, 1, unc_still_axes(both, 2, x->rank), 1));
    (*plan)->slots[Y].may_be = 1 << X;
    const struct unc_operand operands[] = {{.slot = Y}, {.slot = X}};
    unc_add_map(*plan, kind, x->rank, x->shape, operands, 2);
    return UNC_OK;
}

unc_status unc_op_activation(struct unc_plan **plan, const struct unc_slot slots[2],
                             enum unc_map_function function, float scale) {
    UNC_TRY(unc_check_float(&slots[0]));
    UNC_TRY(unc_check_same_type(&slots[1], &slots[0]));
    return plan_unary(plan, slots, (struct unc_map_kind){.function = function, .scale = scale});
}

bool unc_cast_takes(unc_dtype dtype) {
    return unc_dtype_is_float(dtype) || dtype == UNC_I32 || dtype == UNC_I64;
}

unc_status unc_op_cast(struct unc_plan **plan, const struct unc_slot slots[2]) {
    for (int i = 0; i < 2; i++) {
        if (!unc_cast_takes(slots[i].view.dtype)) {
            return unc_fail(UNC_DTYPE, "%s has type %s; a cast takes " UNC_CAST_TYPES,
                            slots[i].name, unc_dtype_name(slots[i].view.dtype));
        }
    }
    return plan_unary(plan, slots, (struct unc_map_kind){.function = UNC_MAP_COPY});
}

static int axis_of(const struct unc_view *view, int64_t dim) {
    return (int)(dim < 0 ? dim + view->rank : dim);
}

unc_status unc_swiglu_shape(const struct unc_slot *x, int64_t dim, int64_t *shape) {
    const struct unc_view *view = &x->view;
    if (dim < -view->rank || dim >= view->rank) {
        return unc_fail(UNC_RANK,
                        "dim is %" PRId64 ", but %s of shape %s has no such axis to split", dim,
                        x->name, unc_shape_text(view->rank, view->shape).text);
    }
    int axis = axis_of(view, dim);
    if (view->shape[axis] % 2 != 0) {
        return unc_fail(UNC_SHAPE, "%s has shape %s; axis %d is split in halves, so must be even",
                        x->name, unc_shape_text(view->rank, view->shape).text, axis);
    }
    memcpy(shape, view->shape, view->rank * sizeof *shape);
    shape[axis] /= 2;
    return UNC_OK;
}

unc_status unc_op_swiglu(struct unc_plan **plan, const struct unc_slot slots[2], int64_t dim) {
    enum { X, Y };
    const struct unc_view *x = &slots[X].view;
    int64_t half[UNC_MAX_RANK];
    UNC_TRY(unc_check_float(&slots[X]));
    UNC_TRY(unc_check_same_type(&slots[Y], &slots[X]));
    UNC_TRY(unc_swiglu_shape(&slots[X], dim, half));
    UNC_TRY(unc_check_shape(&slots[Y], x->rank, half));

    int axis = axis_of(x, dim);
    const struct unc_slot *both[] = {&slots[X], &slots[Y]};
    UNC_TRY(unc_plan_new(plan, slots, 2, 1, unc_still_axes(both, 2, x->rank), 1));
    const struct unc_operand operands[] = {
        {.slot = Y}, {.slot = X}, {.slot = X, .start = half[axis] * x->stride[axis]}};
    unc_add_map(*plan, (struct unc_map_kind){.function = UNC_MAP_SWIGLU}, x->rank, half, operands,
                3);
    return UNC_OK;
}

unc_status unc_op_swiglu_grad(struct unc_plan **plan, const struct unc_slot slots[3], int64_t dim) {
    enum { DY, X, DX };
    const struct unc_view *x = &slots[X].view;
    int64_t half[UNC_MAX_RANK];
    UNC_TRY(unc_check_float(&slots[X]));
    UNC_TRY(unc_check_same_type(&slots[DY], &slots[X]));
    UNC_TRY(unc_check_same_type(&slots[DX], &slots[X]));
    UNC_TRY(unc_swiglu_shape(&slots[X], dim, half));
    UNC_TRY(unc_check_shape(&slots[DY], x->rank, half));
    UNC_TRY(unc_check_shape(&slots[DX], x->rank, x->shape));

    /* The two halves of dx differ, so it must move along the split axis. */
    int axis = axis_of(x, dim);
    const struct unc_slot *all[] = {&slots[DY], &slots[X], &slots[DX]};
    UNC_TRY(unc_plan_new(plan, slots, 3, 2, unc_still_axes(all, 3, x->rank) & ~(1U << axis), 1));
    (*plan)->slots[DX].may_be = 1 << X;
    const struct unc_operand operands[] = {
        {.slot = DX},
        {.slot = DX, .start = half[axis] * slots[DX].view.stride[axis]},
        {.slot = DY},
        {.slot = X},
        {.slot = X, .start = half[axis] * x->stride[axis]}};
    unc_add_map(*plan, (struct unc_map_kind){.function = UNC_MAP_SWIGLU_GRAD}, x->rank, half,
                operands, 5);
    return UNC_OK;
}
