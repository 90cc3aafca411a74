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
    int64_t ahead; /* bytes from an element of X to one that is worth prefetching */
    bool stream;   /* whether Y may be written past the cache */
    void *room;    /* for rows that lie side by side: see unc_row_room */
};

/* Bytes for `count` such rows. */
static inline int64_t unc_row_room(int64_t length, int64_t count) {
    enum { TWO_VECTORS = 32 };
    return (length + 1) * (count + TWO_VECTORS) * (int64_t)sizeof(float);
}

typedef void unc_row_kernel(const struct unc_row *row, const struct unc_row_run *run);

struct unc_row_kernels {
    unc_row_kernel *along[UNC_ROW_FUNCTIONS]; /* for dense rows */
    unc_row_kernel *across;                   /* for rows that lie side by side */
    void (*fence)(void);                      /* ends a thread's streaming stores */
};

UNC_ISA_DECLARE(struct unc_row_kernels, unc_row_kernels);

#endif
