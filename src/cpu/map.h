/* The element-wise kernels without the pool, for callers that are on it already. */
#ifndef UNC_CPU_MAP_H
#define UNC_CPU_MAP_H

#include "prim/prim.h"

/* Applies a function that has inputs to `count` consecutive elements of each operand, on this
 * thread, with the bits that unc_cpu_map gives. It is not whole, and `scale` is its first constant.
 * Types, operands and overlap are as in prim/map.h. */
void unc_cpu_map_run(enum unc_map_function function, unc_dtype out_type, unc_dtype in_type,
                     float scale, void *const *data, int64_t count);

#endif
