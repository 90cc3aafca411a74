#include "prim/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/overlap.h"
#include "base/recycle.h"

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

unc_status unc_plan_begin(struct unc_plan **plan, int slot_count, size_t extra) {
    struct unc_plan *made = unc_block_new(sizeof *made + slot_count * sizeof *made->slots + extra);
    if (!made) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for the operator's plan");
    }
    atomic_init(&made->holders, 1);
    made->name = "an operator";
    made->status = UNC_OK;
    made->repeats = 0;
    made->bytes = made->scratch_bytes = 0;
    made->step_count = 0;
    made->step_room = 1;
    made->steps = &made->first_step;
    made->slot_count = slot_count;
    *plan = made;
    return UNC_OK;
}

unc_status unc_plan_end(struct unc_plan *plan) {
    if (plan->status == UNC_SIZE) {
        return unc_fail(UNC_SIZE, "the operator's temporaries overflow; the limit is 2^62 bytes");
    }
    if (plan->status != UNC_OK) {
        return unc_fail(plan->status, "the host has no memory for the operator's plan");
    }
    plan->bytes = plan->scratch_bytes;
    for (int i = 0; i < plan->slot_count; i++) {
        const struct unc_slot *slot = &plan->slots[i];
        if (slot->present && slot->access & UNC_WRITE) {
            UNC_TRY(check_output(slot, plan->repeats));
        }
        if (slot->present && !slot->indexed && plan->bytes < INT64_C(1) << 62) {
            plan->bytes += slot->view.count * unc_dtype_size(slot->view.dtype);
        }
    }
    return UNC_OK;
}

static bool grow(struct unc_plan *plan) {
    size_t room = (size_t)plan->step_room * 4;
    struct unc_step *steps = room <= UNC_PLAN_STEPS ? unc_block_new(room * sizeof *steps) : NULL;
    if (!steps) {
        plan->status = UNC_NO_MEMORY;
        return false;
    }
    memcpy(steps, plan->steps, plan->step_count * sizeof *steps);
    unc_block_free(plan->steps == &plan->first_step ? NULL : plan->steps);
    plan->steps = steps;
    plan->step_room = (int)room;
    return true;
}

struct unc_step *unc_plan_add(struct unc_plan *plan) {
    if (plan->step_count < plan->step_room || grow(plan)) {
        plan->step_count++;
    }
    struct unc_step *step = &plan->steps[plan->step_count - 1];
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
        unc_block_free(plan->steps == &plan->first_step ? NULL : plan->steps);
        unc_block_free(plan);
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
    bool may_be_same = b->may_be >> other & 1;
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
    uint64_t placed = 0;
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
        for (int other = 0; other < i; other++) {
            const struct unc_slot *earlier = &plan->slots[other];
            if (!(placed >> other & 1) || (slot->lenient && earlier->lenient)) {
                continue;
            }
            if (slot->access & UNC_WRITE) {
                UNC_TRY(check_pair(plan, bindings, other, i));
            } else if (earlier->access & UNC_WRITE) {
                UNC_TRY(check_pair(plan, bindings, i, other));
            }
        }
        placed |= UINT64_C(1) << i;
    }
    return UNC_OK;
}

unc_status unc_plan_run(const struct unc_plan *plan, const struct unc_binding *bindings,
                        char *scratch, const struct unc_backend *backend) {
    for (const struct unc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        void *data[UNC_PRIM_OPERANDS];
        unc_step_bind(step, bindings, scratch, data);
        UNC_TRY(backend->run(&step->prim, data));
    }
    return UNC_OK;
}
