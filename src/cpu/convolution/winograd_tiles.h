/* What both of Winograd's drivers share: the tiles, numbered by image, row and column; and the
 * reasons to give the method up. */
#ifndef UNC_CPU_CONVOLUTION_WINOGRAD_TILES_H
#define UNC_CPU_CONVOLUTION_WINOGRAD_TILES_H

#include "cpu/convolution/buffer.h"
#include "cpu/convolution/winograd_kernels.h"

/* The most tiles in a box, and the most pixels that those cover. */
enum { BOX_TILES = 8, BOX_PIXELS = SPAN * (BOX_TILES * TILE + SPAN - TILE) };

struct unc_tiling {
    const struct unc_problem *problem;
    const struct unc_winograd_kernels *kernels;
    int64_t rows, columns, tiles;
    int64_t blocks, strips; /* of channels, and of filters */

    /* Relaxed. What they come to does not depend on the threads, though when it is seen does. */
    atomic_uint exceptions;
    _Atomic int64_t terms_left; /* that may still be looked at one by one */
};

/* Whether the windows, the types and the numbers of channels and filters allow the method. */
bool unc_tiling_suits(const struct unc_problem *problem);

/* Of the direct method's terms, one in `share` may be looked at. */
void unc_start_tiling(struct unc_tiling *tiling, const struct unc_problem *problem, int64_t share);

/* Whether a number left the range of f32, memory ran out, or too many results were in doubt. */
bool unc_tiling_has_failed(const struct unc_tiling *tiling);

/* Memory for a chunk or a loop, of so many floats. Null if the method has failed. */
float *unc_tiling_memory(const struct unc_tiling *tiling, bool for_loop, int64_t floats);

/* The largest box that starts at a tile and ends before another. */
struct unc_tile_box unc_next_box(const struct unc_tiling *tiling, int64_t tile, int64_t end);

/* A box's positions and a strip of filters, and a buffer for them with room for whole tiles. */
struct unc_box unc_positions_of(const struct unc_tiling *tiling, const struct unc_tile_box *box,
                                int64_t strip);
struct unc_buffer unc_positions_buffer(const struct unc_tiling *tiling,
                                       const struct unc_tile_box *box, float *data);

/* Planes for some tiles or channels. */
struct unc_planes_of {
    float *data;
    int64_t plane, count; /* floats in one, and planes for each block or strip */
};

/* With a cache line more than they need, so that planes do not crowd a few sets of the cache. */
static inline struct unc_planes_of unc_planes_for(int64_t floats, int64_t count) {
    return (struct unc_planes_of){NULL, unc_round_up(floats, 32) + 16, count};
}

static inline float *unc_planes_at(const struct unc_planes_of *planes, int64_t number) {
    return planes->data + number * planes->count * planes->plane;
}

/* Transforms the pixels of a box into place number `place` of each block's planes, and of `peaks`
 * unless that is null. `patch` has room for BOX_PIXELS. */
void unc_transform_pixels(const struct unc_tiling *tiling, const struct unc_tile_box *box,
                          const struct unc_planes_of *planes, int64_t place,
                          struct unc_peaks *peaks, float *patch);

#endif
