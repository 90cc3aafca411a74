/* A function and its types, bound to this machine's kernels and applied to consecutive elements. */
#ifndef UNC_CPU_MAP_DENSE_H
#define UNC_CPU_MAP_DENSE_H

#include "cpu/map/kernels.h"

struct unc_map_dense {
    unc_map_kernel *kernel; /* null for a fill, and for a copy that converts nothing */
    const struct unc_map_movement *movement;
    int outputs, operands;
    int64_t size[UNC_SPACE_OPERANDS]; /* bytes in an element */
    double scale;
    uint8_t byte; /* of a fill */
};

struct unc_map_dense unc_map_dense_of(enum unc_map_function function, unc_dtype out_type,
                                      unc_dtype in_type, float scale);

/* Takes any count and alignment, and streams what it can if the run asks. The run is used up. */
void unc_map_dense_apply(const struct unc_map_dense *dense, struct unc_map_run *run);

#endif
