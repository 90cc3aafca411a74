/* The index primitive's kernels, of which each instruction set has a table. */
#ifndef UNC_CPU_INDEX_KERNELS_H
#define UNC_CPU_INDEX_KERNELS_H

#include "base/isa.h"
#include "prim/index.h"

/* Where a row of a scatter starts, in elements from the first. */
struct unc_index_pair {
    int64_t table, list;
};

/* What the rows of a scatter share. Strides count elements. */
struct unc_index_rows {
    char *table;
    const char *list;
    int64_t length, table_stride, list_stride;
};

struct unc_index_range {
    int64_t lowest, highest;
};

struct unc_index_kernels {
    /* Widens a range, which holds 0, to hold `count` indices. */
    void (*extend)(struct unc_index_range *range, unc_dtype type, const void *indices,
                   int64_t stride, int64_t count);

    /* Adds or multiplies rows of f32 or 16-bit floats. Consecutive pairs that name one row of the
     * table are rounded to its type once. */
    void (*accumulate)(const struct unc_index *index, const struct unc_index_rows *rows,
                       const struct unc_index_pair *pairs, int64_t count);

    /* Both give the number of flags that are not 0. `places` has room for `count`. */
    int64_t (*count)(const uint8_t *flags, int64_t count);
    int (*find)(uint16_t *places, const uint8_t *flags, int count);
};

UNC_ISA_DECLARE(struct unc_index_kernels, unc_index_kernels);

#endif
