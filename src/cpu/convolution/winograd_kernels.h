/* What each instruction set gives Winograd's method, F(4 x 4, 3 x 3) at the points 0, ±5/8, ±3/2
 * and infinity. A *tile* is 4 x 4 positions, and its windows cover 6 x 6 pixels. Both factors are
 * transformed to 36 *planes*, each plane is a matrix product, and the sums are transformed back:
 * 36 multiplications stand for 144.
 *
 * The method mixes a tile's terms, so a result's error follows the whole tile, while its bound,
 * K 2^-24 sum |terms|, follows its own window. Each result therefore gets a *threshold*: the least
 * sum of |terms| at which its error is within that bound. It is kept only once some of its terms
 * are seen to add up to so much, and is otherwise computed directly. */
#ifndef UNC_CPU_CONVOLUTION_WINOGRAD_KERNELS_H
#define UNC_CPU_CONVOLUTION_WINOGRAD_KERNELS_H

#include "base/half.h"
#include "cpu/convolution/problem.h"

enum {
    ROW = POSITION + 1,
    COLUMN = POSITION + 2,
    TILE = 4,
    SPAN = 6, /* pixels across a tile's windows */
    PLANES = SPAN * SPAN,
    TAPS = 9,
    BLOCK = 64,         /* channels that are transformed together */
    PIXEL = BLOCK + 16, /* floats from a pixel of a patch to the next */

    QUARTERS = 4,

    /* A *peak* is the size of a pixel's largest channel, with its number in these low bits. */
    PEAK_CHANNEL = 0xfff
};

/* Of each pixel of a tile: among all its channels, and among each quarter of them. */
struct unc_peaks {
    uint32_t of_all[PLANES], of_quarter[PLANES][QUARTERS];
    uint32_t largest;
    bool is_outlier; /* whether that is so far above the rest that the tile is computed directly */
};

/* A result's error is taken to be at most 2^-24 times the sum of two parts: a multiple of the sizes
 * of the sums that make it, for their additions; and a multiple of the largest term that the
 * factors could form, for any that cancelled within a sum. Both grow with the terms in a run, and
 * tests/operators/test_winograd.py has the inputs that come nearest. Over K, they are the
 * threshold.
 */
struct unc_error_model {
    int64_t run;
    float of_sums, of_term; /* the two multiples, over K */
};

/* With few terms the bound is tight, and short runs leave fewer results in doubt. With many, it
 * stops growing, as the error of the direct method does. */
static inline struct unc_error_model unc_error_model(const struct unc_problem *problem) {
    enum { FEW_TERMS = 1024, MOST_TERMS = 2048 };
    const int *axes = problem->form == UNC_FORM_WEIGHT ? unc_pixel_axes : unc_tap_axes;
    const float terms = (float)unc_min(unc_count_listed(problem->extent, axes), MOST_TERMS);
    return terms < FEW_TERMS ? (struct unc_error_model){BLOCK / 2, 10 / terms, 128 / terms}
                             : (struct unc_error_model){BLOCK, 16 / terms, 160 / terms};
}

/* Some rows and columns of one image's tiles. */
struct unc_tile_box {
    int64_t image, row, column, rows, columns;
};

/* A box's pixels or positions, with BLOCK channels or a strip of filters side by side, and the
 * place of its first tile in the first plane. A tile has as many floats there. */
struct unc_transform {
    const float *from;
    int64_t rows, columns; /* of tiles */
    int64_t lanes;         /* in use: whole vectors */
    float *to;
    int64_t plane; /* floats from one to the next */
    bool measures; /* whether a further plane gets the size of each tile's largest element */
};

/* In each plane, c[row][strip] gets or gains the sum over k of a[row][k] b[k][strip]. The lines of
 * a are BLOCK floats apart; they are its rows, or if it is `transposed` its terms. */
struct unc_plane_product {
    const float *a, *b;
    float *c;
    int64_t a_plane, b_plane, c_plane;
    int64_t rows, depth;
    int64_t run; /* terms that are summed in registers */
    bool transposed, adds;
};

/* A strip of filters' sums for a box, and what it takes to check them. */
struct unc_tile_sums {
    const struct unc_problem *problem;
    struct unc_tile_box box;
    int64_t filters; /* whole vectors */
    const float *sums;
    int64_t plane;
    const struct unc_peaks *peaks;
    const float *weights; /* a strip for each channel and tap, then one of their largest sizes */
    const float *bias;
    float *to; /* a strip for each position */
};

struct unc_winograd_kernels {
    int strip; /* filters */
    void (*transform_image)(const struct unc_transform *transform);
    void (*transform_gradient)(const struct unc_transform *transform);

    /* From a strip for each channel and tap, whose order it may first reverse. It raises `largest`.
     */
    void (*transform_weights)(float *to, int64_t plane, float *from, int64_t channels,
                              bool reverses, float *largest);

    /* Raises the peaks of some pixels, and their *masses*, the sums of their channels' sizes, by a
     * block whose first channel has that number. */
    void (*find_peaks)(uint32_t (*peaks)[QUARTERS], float *masses, const float *patch,
                       int64_t pixels, int64_t channels, int64_t first);

    void (*multiply)(const struct unc_plane_product *product);

    /* Gives the number of terms that had to be looked at in the image, counted in each lane. */
    int64_t (*finish_tiles)(const struct unc_tile_sums *sums);

    /* From each channel's strip of sums, sets or adds to a strip for each tap, and then one for
     * each tap of the sizes that went into it. */
    void (*finish_taps)(float *to, const float *sums, int64_t plane, int64_t channels, bool adds);

    /* Whether the sizes of the terms of an element of the weight's gradient
     * reach a threshold. The lines of both factors are dense, and of one type. */
    bool (*terms_reach)(const struct unc_problem *problem, int64_t filter, int64_t channel, int tap,
                        float threshold);
};

UNC_ISA_DECLARE(struct unc_winograd_kernels, unc_winograd_kernels);

static inline float unc_float_in(const struct unc_strided *tensor, int64_t at) {
    return tensor->type == UNC_F32   ? ((const float *)tensor->data)[at]
           : tensor->type == UNC_F16 ? unc_f16_to_f32(((const uint16_t *)tensor->data)[at])
                                     : unc_bf16_to_f32(((const uint16_t *)tensor->data)[at]);
}

/* The first pixel of position 0's window, along the rows or the columns. */
static inline int64_t unc_window_origin(const struct unc_problem *problem, int axis) {
    const struct unc_convolution_window *window = &problem->window[axis - POSITION];
    return 2 * unc_min(window->dilation, 0) - window->padding;
}

#endif
