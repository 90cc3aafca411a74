/* The gradient of maxima for whole planes of f32, where each position adds to its own pixel. */
#ifndef UNC_CPU_POOLING_SCATTER_H
#define UNC_CPU_POOLING_SCATTER_H

#include "base/status.h"
#include "prim/pooling.h"

bool unc_scatter_suits(const struct unc_pooling *pooling);
unc_status unc_scatter_maxima(const struct unc_pooling *pooling, void *const *data);

#endif
