/* What the compute instructions keep for each block. It is all zeros when a block starts. */
#ifndef UNC_KERNEL_VECTOR_STATE_H
#define UNC_KERNEL_VECTOR_STATE_H

#include <stdbool.h>
#include <stdint.h>

struct unc_vector_state {
    uint64_t masked_off[2]; /* the complement of the mask register, which starts as all ones */
    bool counts;            /* whether the register's low word is a number of elements */
    uint64_t merged;        /* what UNCANNY_MERGED gives */
};

#endif
