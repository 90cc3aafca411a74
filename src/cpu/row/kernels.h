/* The row functions' kernels, of which each instruction set has a table. */
#ifndef UNC_CPU_ROW_KERNELS_H
#define UNC_CPU_ROW_KERNELS_H

#include "base/isa.h"
#include "prim/row.h"

/* Rows at equal distances: each operand's first one, and the bytes to its next. An absent operand
 * is null, with a step of 0. */
struct unc_row_run {
    char *at[UNC_ROW_OPERANDS];
    int64_t step[UNC_ROW_OPERANDS];
    int64_t count;
};

struct unc_row_kernels {
    void (*run)(const struct unc_row *row, const struct unc_row_run *run);
};

UNC_ISA_DECLARE(struct unc_row_kernels, unc_row_kernels);

#endif
