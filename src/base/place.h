/* Finds elements of a space by their number, so that a loop can start anywhere in it. */
#ifndef UNC_BASE_PLACE_H
#define UNC_BASE_PLACE_H

#include "base/space.h"

/* Sets the offsets, in elements, that element `number` has in the first `operands` operands.
 * Returns how many elements are left along the last axis, that one included. */
static inline int64_t unc_space_place(const struct unc_space *space, int64_t number, int operands,
                                      int64_t *offset) {
    int64_t left = 0;
    for (int operand = 0; operand < operands; operand++) {
        offset[operand] = 0;
    }
    for (int axis = space->rank - 1; axis >= 0; axis--) {
        int64_t extent = space->shape[axis];
        int64_t outer = number < extent ? 0 : number / extent;
        int64_t place = number - outer * extent;
        for (int operand = 0; operand < operands; operand++) {
            offset[operand] += place * space->stride[operand][axis];
        }
        left = left ? left : extent - place;
        number = outer;
    }
    return left;
}

static inline int64_t unc_space_last_stride(const struct unc_space *space, int operand) {
    return space->stride[operand][space->rank - 1];
}

#endif
