/* What each instruction set supplies to the element-wise primitive. A kernel knows nothing of
 * shapes, threads or ragged ends, so an element's bits cannot depend on any of them. */
#ifndef UNC_CPU_MAP_KERNELS_H
#define UNC_CPU_MAP_KERNELS_H

#include "base/isa.h"
#include "prim/map.h"

enum { UNC_MAP_LINE = 64 };  /* bytes in a cache line */
enum { UNC_MAP_GRAIN = 32 }; /* elements that make whole lines of any type of 2 bytes or more */

/* Consecutive elements of each operand. */
struct unc_map_run {
    char *data[UNC_SPACE_OPERANDS];
    int64_t ahead[UNC_SPACE_OPERANDS]; /* bytes from an input's element to one worth prefetching */
    int64_t count;                     /* for a kernel, a multiple of the grain */
    const union unc_map_constant *constant;
    bool stream; /* for a kernel, only if the outputs start on a line */
};

typedef void unc_map_kernel(const struct unc_map_run *run);

/* The types that have kernels. Arithmetic is done in the first four. */
enum {
    UNC_MAP_F32,
    UNC_MAP_F16,
    UNC_MAP_BF16,
    UNC_MAP_I64,
    UNC_MAP_I32,
    UNC_MAP_I16,
    UNC_MAP_I8,
    UNC_MAP_U8,
    UNC_MAP_BOOL,
    UNC_MAP_TYPES
};

struct unc_map_arithmetic {
    unc_map_kernel *kernel[UNC_MAP_COUNT][UNC_MAP_I64 + 1];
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
    /* By output, then input; null for equal types. Each has at least those with f32 and i64. */
    unc_map_kernel *convert[UNC_MAP_TYPES][UNC_MAP_TYPES];
    void (*copy)(const struct unc_map_sheet *sheet, bool stream); /* its columns are bytes */
    /* The pattern repeats an element, and `to` is aligned to one. */
    void (*fill)(char *to, uint64_t pattern, int64_t bytes, bool stream);
    /* Fills each row with its one element of `size` bytes in `from`. The columns are bytes. */
    void (*spread)(const struct unc_map_sheet *sheet, int64_t size);
    /* Of 2-byte and 4-byte elements, where a column is consecutive in `from`. */
    void (*transpose[2])(const struct unc_map_sheet *sheet);
    void (*fence)(void); /* ends a thread's streaming stores */
};

UNC_ISA_DECLARE(struct unc_map_arithmetic, unc_map_activations);
UNC_ISA_DECLARE(struct unc_map_arithmetic, unc_map_plain);
UNC_ISA_DECLARE(struct unc_map_movement, unc_map_movement);

/* The bits of an element of `size` bytes, repeated. */
static inline uint64_t unc_map_pattern(uint64_t bits, int64_t size) {
    return size == 1   ? (uint8_t)bits * UINT64_C(0x0101010101010101)
           : size == 2 ? (uint16_t)bits * UINT64_C(0x0001000100010001)
           : size == 4 ? (uint32_t)bits * UINT64_C(0x0000000100000001)
                       : bits;
}

#endif
