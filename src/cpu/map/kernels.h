/* What each instruction set supplies to the element-wise primitive. A kernel knows nothing of
 * shapes, threads or ragged ends, so an element's bits cannot depend on any of them. */
#ifndef UNC_CPU_MAP_KERNELS_H
#define UNC_CPU_MAP_KERNELS_H

#include "base/isa.h"
#include "prim/prim.h"

enum { UNC_MAP_LINE = 64 };  /* bytes in a cache line */
enum { UNC_MAP_GRAIN = 32 }; /* elements that make whole lines of any type that arithmetic takes */

/* Consecutive elements of each operand. */
struct unc_map_run {
    char *data[UNC_SPACE_OPERANDS];
    int64_t ahead[UNC_SPACE_OPERANDS]; /* bytes from an input's element to one worth prefetching */
    int64_t count;                     /* for a kernel, a multiple of the grain */
    double scale;
    bool stream; /* for a kernel, only if the outputs start on a line */
};

typedef void unc_map_kernel(const struct unc_map_run *run);

/* The types that a copy converts between. Arithmetic takes the first three. */
enum { UNC_MAP_F32, UNC_MAP_F16, UNC_MAP_BF16, UNC_MAP_I32, UNC_MAP_I64, UNC_MAP_TYPES };

/* FAST_GELU is SWISH with its scale. */
struct unc_map_arithmetic {
    unc_map_kernel *kernel[UNC_MAP_COUNT][UNC_MAP_BF16 + 1];
};

/* Rows of elements that are consecutive in `to`. Steps are in bytes. */
struct unc_map_sheet {
    char *to;
    const char *from;
    int64_t rows, columns;
    int64_t to_step;   /* from a row to the next */
    int64_t from_step; /* from a row to the next; for a transposition, from a column */
    int64_t ahead;     /* from a byte that is read to one worth prefetching */
};

struct unc_map_movement {
    unc_map_kernel *convert[UNC_MAP_TYPES][UNC_MAP_TYPES]; /* by output, then input; they differ */
    void (*copy)(const struct unc_map_sheet *sheet, bool stream); /* its columns are bytes */
    void (*stream_fill)(char *to, uint8_t byte, int64_t bytes);
    /* Of 2-byte and 4-byte elements, where a column is consecutive in `from`. */
    void (*transpose[2])(const struct unc_map_sheet *sheet);
    void (*fence)(void); /* ends a thread's streaming stores */
};

UNC_ISA_DECLARE(struct unc_map_arithmetic, unc_map_arithmetic);
UNC_ISA_DECLARE(struct unc_map_movement, unc_map_movement);

#endif
