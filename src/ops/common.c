#include "ops/common.h"

unc_status unc_check_float(const struct unc_slot *slot) {
    if (!slot->present || unc_dtype_is_float(slot->view.dtype)) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; ACL_FLOAT, ACL_FLOAT16 and ACL_BF16 are allowed",
                    slot->name, unc_dtype_name(slot->view.dtype));
}

unc_status unc_check_same_type(const struct unc_slot *slot, const struct unc_slot *model) {
    if (!slot->present || !model->present || slot->view.dtype == model->view.dtype) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; expected %s, the type of %s", slot->name,
                    unc_dtype_name(slot->view.dtype), unc_dtype_name(model->view.dtype),
                    model->name);
}

unc_status unc_check_shape(const struct unc_slot *slot, int rank, const int64_t *shape) {
    const struct unc_view *view = &slot->view;
    if (!slot->present || unc_view_has_shape(view, rank, shape)) {
        return UNC_OK;
    }
    return unc_fail(view->rank == rank ? UNC_SHAPE : UNC_RANK, "%s has shape %s; expected %s",
                    slot->name, unc_shape_text(view->rank, view->shape).text,
                    unc_shape_text(rank, shape).text);
}

unsigned unc_still_axes(const struct unc_slot *const *slots, int count, int axes) {
    unsigned still = (1U << axes) - 1;
    for (int i = 0; i < count; i++) {
        for (int axis = 0; slots[i]->present && axis < axes; axis++) {
            still &= ~((unsigned)(slots[i]->view.stride[axis] != 0) << axis);
        }
    }
    return still;
}

void unc_add_map(struct unc_plan *plan, struct unc_map_kind kind, int rank, const int64_t *shape,
                 const struct unc_operand *operands, int count) {
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0) {
            return;
        }
    }
    struct unc_step *step = unc_plan_add(plan);
    struct unc_map *map = &step->prim.map;
    step->prim.kind = UNC_PRIM_MAP;
    map->function = kind.function;
    map->scale = kind.scale;
    map->byte = kind.byte;
    map->out_type = plan->slots[operands[0].slot].view.dtype;
    map->in_type = plan->slots[operands[count - 1].slot].view.dtype;
    map->space.rank = rank;
    map->space.operands = count;
    for (int i = 0; i < count; i++) {
        const struct unc_view *view = &plan->slots[operands[i].slot].view;
        const int64_t *stride = operands[i].stride ? operands[i].stride : view->stride;
        step->slot[i] = operands[i].slot;
        step->offset[i] = operands[i].start * unc_dtype_size(view->dtype);
        for (int axis = 0; axis < rank; axis++) {
            map->space.shape[axis] = shape[axis];
            map->space.stride[i][axis] = stride[axis];
        }
    }
    unc_space_simplify(&map->space);
}
