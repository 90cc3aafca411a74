/* The one function of the element-wise primitive that depends on an element's position. */
#ifndef UNC_CPU_MAP_SEQUENCE_H
#define UNC_CPU_MAP_SEQUENCE_H

#include "prim/map.h"

void unc_map_sequence(const struct unc_map *map, void *data);

#endif
