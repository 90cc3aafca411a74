/* What is too rare to have kernels, and goes one element at a time. */
#ifndef UNC_CPU_MAP_SINGLY_H
#define UNC_CPU_MAP_SINGLY_H

#include "cpu/map/kernels.h"

/* One element of a copy. Its bits lie at the low end of the word. */
uint64_t unc_map_convert(unc_dtype to, unc_dtype from, uint64_t bits);

/* A copy between any two types that differ, or a Swish of any scale. */
void unc_map_singly(const struct unc_map *map, const struct unc_map_run *run);

#endif
