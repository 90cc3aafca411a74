/* A function and its types, bound to this machine's kernels and applied to consecutive elements.
 * Where no kernel has the operands' types, blocks of them are converted on their way through one
 * that works in f32 or i64. */
#ifndef UNC_CPU_MAP_DENSE_H
#define UNC_CPU_MAP_DENSE_H

#include "cpu/map/kernels.h"

struct unc_map_dense {
    const struct unc_map *map; /* its space is not read, but for the number of operands */
    enum {
        UNC_MAP_DIRECT,    /* the kernel takes the operands as they are */
        UNC_MAP_CONVERTED, /* they pass through buffers; a copy needs no kernel between them */
        UNC_MAP_BYTES,     /* a fill, or a copy that converts nothing */
        UNC_MAP_SINGLY     /* too rare for a kernel */
    } way;
    unc_map_kernel *kernel;
    const struct unc_map_movement *movement;
    int outputs, operands;
    int64_t size[UNC_SPACE_OPERANDS]; /* bytes in an element */
    int64_t widest;                   /* of those */
    uint64_t pattern;                 /* of a fill */
    int working;                      /* the index of the buffers' type */
};

/* The map must outlast the result, and is not a sequence. */
void unc_map_dense_bind(struct unc_map_dense *dense, const struct unc_map *map);

/* Takes any count and alignment, and streams what it can if the run asks. The run is used up. */
void unc_map_dense_apply(const struct unc_map_dense *dense, struct unc_map_run *run);

#endif
