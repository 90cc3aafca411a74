/* What the driver of the matrix product and its kernels share. A product is cut into tiles of y,
 * never along its sums, and an element's bits do not depend on which tile it falls in. */
#ifndef UNC_CPU_MATMUL_TILE_H
#define UNC_CPU_MATMUL_TILE_H

#include "base/arithmetic.h"
#include "base/isa.h"
#include "cpu/matmul/wide.h"

/* The form in which kernels read the rows of x. */
enum unc_row_form {
    UNC_ROW_FLOATS,
    UNC_ROW_WORDS, /* 16-bit integers, with a power of two for each run */
    UNC_ROW_DIGITS /* those, and also their bytes in the order of 4-bit weights */
};

/* A sum is taken in blocks of up to UNC_BLOCK_TERMS, in each lane, so that its error hardly grows
 * with its length. No kernel sees more than 64 such blocks: see long.h. */
enum { UNC_BLOCK_TERMS = 256, UNC_MOST_DEPTH = 64 * UNC_BLOCK_TERMS };

enum {
    UNC_RUN = 32,          /* elements of x that share a power of two */
    UNC_GEMV_ROWS = 4,     /* the most for which w is read where it lies, as in a GEMV */
    UNC_GEMV_COLUMNS = 16, /* such a tile's width is best a multiple of this */
    UNC_GEMV_WIDTH = 1024, /* the most columns that it has if w's rows are dense */
    UNC_KERNEL_ROWS = 6,   /* a packed tile's height is best a multiple of this */
    UNC_PANEL_ROWS = 516,  /* the largest packed tile */
    UNC_PANEL_COLUMNS = 64,
    UNC_PANEL_DEPTH = 768 /* 192 KiB of floats, which any second-level cache holds */
};

/* What a row of integers leaves out. */
enum { UNC_MOST_OUTLIERS = 63 };
struct unc_rounding {
    float error; /* the norm of what rounding changed */
    int32_t outliers;

    /* Elements far above the rest, in order. Their words are 0, and they are multiplied as floats.
     */
    struct unc_outlier {
        int32_t term;
        float value;
    } outlier[UNC_MOST_OUTLIERS];
};

/* Bytes from the start of a row of integers to its parts. The words come first. All are padded with
 * zeros, so that whole vectors can be read. */
struct unc_row_layout {
    int64_t padded;   /* elements */
    int64_t powers;   /* a float for each run */
    int64_t rounding; /* a struct unc_rounding */
    int64_t digits;   /* for each vector of weights: see isa/rows.c */
    int64_t size;
};

enum { UNC_DIGIT_VECTORS = 5 };

static inline struct unc_row_layout unc_row_layout(enum unc_row_form form, int64_t depth) {
    struct unc_row_layout layout = {.padded = unc_round_up(depth, 128)};
    layout.powers = 2 * layout.padded;
    layout.rounding = layout.powers + unc_round_up(4 * layout.padded / UNC_RUN, 64);
    layout.digits = layout.rounding + unc_round_up(sizeof(struct unc_rounding), 64);
    layout.size = form == UNC_ROW_FLOATS
                      ? unc_round_up(4 * depth, 64) | 64 /* spread over the cache */
                  : form == UNC_ROW_WORDS ? layout.digits
                                          : layout.digits + UNC_DIGIT_VECTORS * layout.padded / 2;
    return layout;
}

/* Bytes in an even number of elements, or in any number of a type of whole bytes. */
static inline int64_t unc_matrix_bytes(unc_dtype type, int64_t elements) {
    return type == UNC_I4                       ? elements / 2
           : type == UNC_I8                     ? elements
           : type == UNC_F32 || type == UNC_I32 ? 4 * elements
                                                : 2 * elements;
}

/* One thread's room for a packed tile. A GEMV on integers keeps its scales in `weights`.
 */
struct unc_panel {
    _Alignas(64) float weights[UNC_PANEL_DEPTH * UNC_PANEL_COLUMNS];
    float scales[UNC_PANEL_DEPTH / UNC_RUN][UNC_PANEL_COLUMNS];
    float largest_scales[UNC_PANEL_COLUMNS]; /* in size, of all the blocks so far */
    float sums[UNC_PANEL_ROWS][UNC_PANEL_COLUMNS];
};

struct unc_tile {
    const struct unc_matmul *product;
    void *const *data;      /* for the operands that a batch shares */
    char *y;                /* column 0 of the tile's first row */
    const char *x;          /* that row, in its form */
    const char *unprepared; /* that row in x itself */
    const char *w;          /* element 0 of the item's matrix */
    int64_t pitch;          /* bytes between rows of x */
    struct unc_row_layout layout;
    int64_t rows, first, columns;
    int64_t first_term; /* the number of w's first row, by which its groups are counted */
    struct unc_panel *panel;
    bool vnni; /* whether the processor has AVX-512 VNNI */
};

typedef void unc_tile_kernel(const struct unc_tile *tile);

static inline bool unc_has_one_group(const struct unc_matmul *product, int64_t first_term) {
    return product->group - (first_term ? first_term % product->group : 0) >= product->depth;
}

/* sums += x w, for up to UNC_KERNEL_ROWS rows. Those of x are UNC_WIDE_DEPTH apart, and those of w
 * and of the sums UNC_PANEL_COLUMNS. */
enum { UNC_WIDE_DEPTH = 128 };
struct unc_wide_block {
    enum unc_sum_type type;
    int64_t rows, depth, columns;
    const union unc_wide *x, *w;
    union unc_wide *sums;
};

struct unc_matmul_kernels {
    /* Puts a row of x in a form. False if integers cannot hold it: it has an infinity, a NaN, or a
     * run of an extreme size. `room` has UNC_MOST_DEPTH floats. */
    bool (*prepare)(const struct unc_matmul *product, enum unc_row_form form, const void *row,
                    char *to, float *room);

    /* Makes rows of floats, `stride` apart, from floats whose columns are dense. Gives how many of
     * the first rows it has done. */
    int64_t (*transpose)(const struct unc_matmul *product, const char *x, int64_t rows, float *to,
                         int64_t stride);

    /* For few rows; w is read where it lies. The first two take floats with no scale. `integers`
     * takes whole runs in dense columns, with no offset, and digits if they are 4-bit. */
    unc_tile_kernel *dense_columns, *dense_rows, *integers;

    /* For many rows; blocks of w are packed into the panel. `floats` takes any product. `words`
     * takes what `integers` does, and is null where it would be no faster than `floats`. */
    unc_tile_kernel *floats, *words;

    void (*wide)(const struct unc_wide_block *block);

    /* The size of the largest of some elements, passing over NaN. */
    float (*largest)(unc_dtype type, const void *base, int64_t first, int64_t stride,
                     int64_t count);
};

UNC_ISA_DECLARE(struct unc_matmul_kernels, unc_matmul_kernels);

#endif
