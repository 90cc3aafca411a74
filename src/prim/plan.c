#include "prim/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/overlap.h"

static unc_status check_output(const struct unc_slot *slot, unsigned repeats) {
    const struct unc_view *view = &slot->view;
    enum unc_overlap overlap = unc_overlap_within(view, repeats);
    if (overlap == UNC_APART) {
        return UNC_OK;
    }
    return unc_fail(UNC_SHAPE,
                    "%s has shape %s and strides %s, which %s one element twice; an output needs "
                    "a place of its own for each result",
                    slot->name, unc_shape_text(view->rank, view->shape).text,
                    unc_shape_text(view->rank, view->stride).text,
                    overlap == UNC_OVERLAPS ? "name" : "are too tangled to rule out naming");
}

unc_status unc_plan_new(struct unc_plan **plan, const struct unc_slot *slots, int slot_count,
                        int input_count, unsigned repeats, int steps) {
    int64_t bytes = 0;
    for (int i = 0; i < slot_count; i++) {
        if (slots[i].present && i >= input_count) {
            UNC_TRY(check_output(&slots[i], repeats));
        }
        if (slots[i].present && bytes < INT64_C(1) << 62) {
            bytes += slots[i].view.count * unc_dtype_size(slots[i].view.dtype);
        }
    }
    struct unc_plan *made = malloc(sizeof *made + steps * sizeof *made->steps);
    if (!made) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for the operator's plan");
    }
    atomic_init(&made->holders, 1);
    made->slot_count = slot_count;
    made->input_count = input_count;
    made->in_place.input = made->in_place.output = UNC_NO_SLOT;
    made->bytes = bytes;
    memcpy(made->slots, slots, slot_count * sizeof *slots);
    made->step_count = 0;
    *plan = made;
    return UNC_OK;
}

struct unc_step *unc_plan_add(struct unc_plan *plan) {
    struct unc_step *step = &plan->steps[plan->step_count++];
    for (int i = 0; i < UNC_PRIM_OPERANDS; i++) {
        step->slot[i] = UNC_NO_SLOT;
        step->offset[i] = 0;
    }
    return step;
}

void unc_plan_hold(struct unc_plan *plan) {
    atomic_fetch_add_explicit(&plan->holders, 1, memory_order_relaxed);
}

void unc_plan_drop(struct unc_plan *plan) {
    /* The last holder's drop pairs with the earlier ones, so their reads come before the free. */
    if (plan && atomic_fetch_sub_explicit(&plan->holders, 1, memory_order_acq_rel) == 1) {
        free(plan);
    }
}

static uintptr_t origin_of(const struct unc_binding *binding) {
    return (uintptr_t)binding->data + (uintptr_t)binding->offset;
}

static unc_status check_pair(const struct unc_plan *plan, const struct unc_binding *bindings,
                             int other, int output) {
    const struct unc_slot *a = &plan->slots[other];
    const struct unc_slot *b = &plan->slots[output];
    int64_t distance = (int64_t)(origin_of(&bindings[output]) - origin_of(&bindings[other]));
    bool may_be_same = plan->in_place.input == other && plan->in_place.output == output;
    if (may_be_same && distance == 0 && unc_same_layout(&a->view, &b->view)) {
        return UNC_OK;
    }
    enum unc_overlap overlap = unc_overlap_between(&a->view, &b->view, distance);
    if (overlap == UNC_APART) {
        return UNC_OK;
    }
    int64_t low = distance + b->view.low > a->view.low ? distance + b->view.low : a->view.low;
    int64_t high = distance + b->view.high < a->view.high ? distance + b->view.high : a->view.high;
    return unc_fail(UNC_ADDRESS,
                    "%s %s %s in the %" PRId64 " bytes from %" PRId64 " to %" PRId64
                    " of %s; they must be apart%s",
                    b->name, overlap == UNC_OVERLAPS ? "overlaps" : "may overlap", a->name,
                    high - low, low, high - 1, a->name,
                    may_be_same ? ", or have the same address and strides" : "");
}

unc_status unc_plan_check(const struct unc_plan *plan, const struct unc_binding *bindings,
                          bool complete) {
    unsigned placed = 0;
    for (int i = 0; i < plan->slot_count; i++) {
        const struct unc_slot *slot = &plan->slots[i];
        if (!unc_slot_has_elements(slot) || (!bindings[i].data && !complete)) {
            continue;
        }
        if (!bindings[i].data) {
            return unc_fail(UNC_NO_ADDRESS,
                            "%s has %" PRId64 " elements and a null address; it needs memory",
                            slot->name, slot->view.count);
        }
        int size = unc_dtype_size(slot->view.dtype);
        if ((uintptr_t)bindings[i].data & (size - 1)) {
            return unc_fail(UNC_ADDRESS, "%s is at %p; an %s must be aligned to %d bytes",
                            slot->name, bindings[i].data, unc_dtype_name(slot->view.dtype), size);
        }
        for (int other = 0; i >= plan->input_count && other < i; other++) {
            if (placed >> other & 1) {
                UNC_TRY(check_pair(plan, bindings, other, i));
            }
        }
        placed |= 1U << i;
    }
    return UNC_OK;
}

unc_status unc_plan_run(const struct unc_plan *plan, const struct unc_binding *bindings,
                        const struct unc_backend *backend) {
    for (const struct unc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        void *data[UNC_PRIM_OPERANDS];
        unc_step_bind(step, bindings, data);
        UNC_TRY(backend->run(&step->prim, data));
    }
    return UNC_OK;
}
