/* What the compute instructions keep for each block. It is all zeros when a block starts. */
#ifndef UNC_KERNEL_VECTOR_STATE_H
#define UNC_KERNEL_VECTOR_STATE_H

#include <stdint.h>

struct unc_vector_state {
    uint64_t masked_off[2];
};

#endif
