/* What operators share: checks of their tensors, and element-wise steps. */
#ifndef UNC_OPS_COMMON_H
#define UNC_OPS_COMMON_H

#include "prim/plan.h"

/* An absent tensor passes each check. */
unc_status unc_check_float(const struct unc_slot *slot);
unc_status unc_check_same_type(const struct unc_slot *slot, const struct unc_slot *model);
unc_status unc_check_shape(const struct unc_slot *slot, int rank, const int64_t *shape);

/* A bit for each of the first `axes` axes along which none of the present tensors moves. */
unsigned unc_still_axes(const struct unc_slot *const *slots, int count, int axes);

/* A map without its space and types. */
struct unc_map_kind {
    enum unc_map_function function;
    float scale;
    uint8_t byte;
};

/* An operand of a map: a slot's strides from some element on, or other strides. */
struct unc_operand {
    int slot;
    int64_t start;         /* in elements */
    const int64_t *stride; /* null for the slot's own */
};

/* Adds a map over `shape`, unless that is empty. The operands are in the function's order. */
void unc_add_map(struct unc_plan *plan, struct unc_map_kind kind, int rank, const int64_t *shape,
                 const struct unc_operand *operands, int count);

#endif
