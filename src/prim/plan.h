/* A plan is an operator's work as primitives over slots, with shapes and no addresses. It does not
 * change once made, so executors, operations and queued tasks on any thread can share one. */
#ifndef UNC_PRIM_PLAN_H
#define UNC_PRIM_PLAN_H

#include <stdatomic.h>

#include "prim/backend.h"

enum { UNC_PLAN_SLOTS = 6, UNC_NO_SLOT = -1 };

/* One tensor argument. */
struct unc_slot {
    const char *name; /* the argument's; a literal */
    bool present;
    struct unc_view view;
};

/* Where a slot's tensor lies in one launch. */
struct unc_binding {
    char *data;     /* the user's pointer; null until it is known */
    int64_t offset; /* bytes from there to element 0; below 2^62 in size */
    bool borrowed;  /* host memory that the user vouches for */
};

struct unc_step {
    struct unc_prim prim;
    int slot[UNC_PRIM_OPERANDS];
    int64_t offset[UNC_PRIM_OPERANDS]; /* bytes from the slot's element 0 to the operand's */
};

struct unc_plan {
    atomic_int holders;
    int slot_count, input_count; /* the inputs come first */
    struct {
        int input, output; /* the one pair that may be the very same tensor */
    } in_place;
    int64_t bytes; /* in all slots, up to 2^62: a measure of the work */
    struct unc_slot slots[UNC_PLAN_SLOTS];
    int step_count;
    struct unc_step steps[];
};

/* An empty plan with room for `steps`, held once. `repeats` has a bit for each axis along which no
 * operand moves; along any other, an output that names one element twice is refused. */
unc_status unc_plan_new(struct unc_plan **plan, const struct unc_slot *slots, int slot_count,
                        int input_count, unsigned repeats, int steps);

/* Adds a step with no operands, for the caller to fill in. */
struct unc_step *unc_plan_add(struct unc_plan *plan);

void unc_plan_hold(struct unc_plan *plan);
void unc_plan_drop(struct unc_plan *plan); /* null is allowed */

static inline bool unc_slot_has_elements(const struct unc_slot *slot) {
    return slot->present && slot->view.count > 0;
}

/* Checks what needs no table of allocations: each tensor with elements has an aligned address, and
 * no output shares bytes with another tensor. Unless `complete`, a null address is passed over. */
unc_status unc_plan_check(const struct unc_plan *plan, const struct unc_binding *bindings,
                          bool complete);

/* The pointers that a step's primitive runs on. */
static inline void unc_step_bind(const struct unc_step *step, const struct unc_binding *bindings,
                                 void **data) {
    for (int i = 0; i < UNC_PRIM_OPERANDS; i++) {
        int slot = step->slot[i];
        data[i] = slot == UNC_NO_SLOT
                      ? NULL
                      : bindings[slot].data + bindings[slot].offset + step->offset[i];
    }
}

unc_status unc_plan_run(const struct unc_plan *plan, const struct unc_binding *bindings,
                        const struct unc_backend *backend);

#endif
