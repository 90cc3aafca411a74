#include "base/space.h"

#include <stdlib.h>

static void set_axis(struct unc_space *space, int to, int from) {
    space->shape[to] = space->shape[from];
    for (int operand = 0; operand < space->operands; operand++) {
        space->stride[operand][to] = space->stride[operand][from];
    }
}

static void swap(int64_t *a, int64_t *b) {
    int64_t old = *a;
    *a = *b;
    *b = old;
}

static bool walk_as_one(const struct unc_space *space, int outer, int inner) {
    for (int operand = 0; operand < space->operands; operand++) {
        const int64_t *stride = space->stride[operand];
        if (stride[outer] != stride[inner] * space->shape[inner]) {
            return false;
        }
    }
    return true;
}

void unc_space_merge(struct unc_space *space) {
    int kept = 0;
    for (int axis = 0; axis < space->rank; axis++) {
        if (space->shape[axis] == 1) {
            continue;
        }
        int64_t outer = kept > 0 && walk_as_one(space, kept - 1, axis) ? space->shape[--kept] : 1;
        set_axis(space, kept, axis);
        space->shape[kept++] *= outer;
    }
    if (kept == 0) {
        /* A lone element counts as dense. */
        space->shape[kept++] = 1;
        for (int operand = 0; operand < space->operands; operand++) {
            space->stride[operand][0] = 1;
        }
    }
    space->rank = kept;
}

void unc_space_simplify(struct unc_space *space) {
    for (int axis = 0; axis < space->rank; axis++) {
        bool moves = false;
        for (int operand = 0; operand < space->operands; operand++) {
            moves |= space->stride[operand][axis] != 0;
        }
        space->shape[axis] = moves ? space->shape[axis] : 1;
    }
    unc_space_merge(space);

    const int64_t *first = space->stride[0];
    bool sorted = true;
    for (int next = 1; next < space->rank; next++) {
        for (int axis = next; axis > 0 && llabs(first[axis - 1]) < llabs(first[axis]); axis--) {
            swap(&space->shape[axis - 1], &space->shape[axis]);
            for (int operand = 0; operand < space->operands; operand++) {
                swap(&space->stride[operand][axis - 1], &space->stride[operand][axis]);
            }
            sorted = false;
        }
    }
    if (!sorted) {
        unc_space_merge(space);
    }
}
