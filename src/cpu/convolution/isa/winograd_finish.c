/* A position is checked against its threshold in up to three steps, each rarer than the last: by
 * the terms of its pixels' peaks; by those of the quarters' peaks; and by all its terms in turn. */
#include "cpu/convolution/isa/winograd_finish.h"

#include <math.h>

#include "cpu/convolution/isa/winograd_transforms.h"
#include "cpu/row/isa/lanes.h"

enum { CHANNELS_A_TURN = 8 };

VEC_INLINE vf32 size_of_peak(uint32_t peak) {
    return (vf32)(((vu32){0} + peak) & ~(uint32_t)PEAK_CHANNEL);
}

/* False for an infinite threshold, which no sum makes good. */
VEC_INLINE vmask reaches(vf32 size, vf32 threshold) {
    return vec_le(threshold - size, vec_splat(0));
}

/* Goes through a position's terms until their sizes reach the threshold. In lanes where they never
 * do, their sum replaces the result. Gives the channels that it took. */
static __attribute__((noinline)) int64_t check_terms(const struct unc_tile_sums *s, int64_t row,
                                                     int64_t column, const vf32 *weights,
                                                     vf32 threshold, vf32 *result) {
    const struct unc_problem *problem = s->problem;
    const struct unc_strided *image = &problem->image;
    int64_t offsets[TAPS];
    bool inside[TAPS];
    for (int tap = 0; tap < TAPS; tap++) {
        const int64_t y = row + unc_window_origin(problem, ROW) + tap / 3;
        const int64_t x = column + unc_window_origin(problem, COLUMN) + tap % 3;
        inside[tap] =
            y >= 0 && y < problem->window[1].pixels && x >= 0 && x < problem->window[2].pixels;
        offsets[tap] = inside[tap] ? s->box.image * image->stride[IMAGE] + y * image->stride[ROW] +
                                         x * image->stride[COLUMN]
                                   : 0;
    }
    vf32 total = {0}, size = {0};
    int64_t c = 0;
    for (; c < problem->extent[CHANNEL] && !vec_all(reaches(size, threshold));
         c += CHANNELS_A_TURN) {
        float pixels[CHANNELS_A_TURN][TAPS] = {0}; /* the padding stays 0 */
        for (int tap = 0; tap < TAPS; tap++) {
            for (int k = 0; inside[tap] && k < CHANNELS_A_TURN; k++) {
                pixels[k][tap] =
                    unc_float_in(image, offsets[tap] + (c + k) * image->stride[CHANNEL]);
            }
        }
        vf32 turn = {0};
        for (int tap = 0; tap < TAPS; tap++) {
            vf32 sum = {0}, sizes = {0};
            VEC_UNROLL
            for (int k = 0; k < CHANNELS_A_TURN; k++) {
                const vf32 term = weights[((c + k) * TAPS + tap) * STRIP_VECTORS] * pixels[k][tap];
                sum += term;
                sizes += vec_abs(term);
            }
            if (inside[tap] || !problem->padding_is_absent) {
                turn += sum;
                size += sizes;
            }
        }
        total += turn;
    }
    *result = vec_select(reaches(size, threshold), *result, total);
    return c;
}

/* The sizes of the terms that the quarters' peaks give the window that starts at a pixel. */
static __attribute__((noinline)) vf32 sum_quarters(const struct unc_peaks *peaks, int pixel,
                                                   const vf32 *weights) {
    vf32 sums[QUARTERS] = {0};
    for (int tap = 0; tap < TAPS; tap++) {
        VEC_UNROLL
        for (int i = 0; i < QUARTERS; i++) {
            const uint32_t peak = peaks->of_quarter[pixel + tap / 3 * SPAN + tap % 3][i];
            const vf32 weight = weights[((peak & PEAK_CHANNEL) * TAPS + tap) * STRIP_VECTORS];
            sums[i] = vec_fma(vec_abs(weight), size_of_peak(peak), sums[i]);
        }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Likewise those that the pixels' own peaks give each position of a tile, a line at a time. */
VEC_INLINE void sum_peaks(vf32 *to, const struct unc_peaks *peaks, const vf32 *weights) {
    VEC_ROLLED
    for (int y = 0; y < TILE; y++) {
        vf32 sums[TILE] = {0};
        VEC_UNROLL
        for (int i = 0; i < 3; i++) {
            VEC_UNROLL
            for (int x = 0; x < SPAN; x++) {
                const uint32_t peak = peaks->of_all[(y + i) * SPAN + x];
                const vf32 *taps = weights + ((peak & PEAK_CHANNEL) * TAPS + i * 3) * STRIP_VECTORS;
                const vf32 size = size_of_peak(peak);
                VEC_UNROLL
                for (int j = 0; j < 3; j++) {
                    if (x - j >= 0 && x - j < TILE) {
                        sums[x - j] = vec_fma(vec_abs(taps[j * STRIP_VECTORS]), size, sums[x - j]);
                    }
                }
            }
        }
        VEC_UNROLL
        for (int x = 0; x < TILE; x++) {
            to[y * TILE + x] = sums[x];
        }
    }
}

VEC_INLINE void transform_back(bool sizes, vf32 *to, const vf32 *sums, int64_t plane) {
    vf32 half[TILE][SPAN];
    VEC_UNROLL
    for (int j = 0; j < SPAN; j++) {
        to_positions(sizes, &half[0][j], SPAN, sums + j * plane, SPAN * plane);
    }
    VEC_UNROLL
    for (int i = 0; i < TILE; i++) {
        to_positions(sizes, to + i * TILE, 1, half[i], 1);
    }
}

static int64_t finish_tile(const struct unc_tile_sums *s, int64_t down, int64_t across) {
    const int64_t *extent = s->problem->extent, tile = down * s->box.columns + across;
    const int64_t row = (s->box.row + down) * TILE, column = (s->box.column + across) * TILE;
    const int64_t rows = unc_min(extent[ROW] - row, TILE);
    const int64_t columns = unc_min(extent[COLUMN] - column, TILE);
    const int64_t line = s->box.columns * TILE * STRIP_VECTORS;
    const struct unc_peaks *peaks = s->peaks + tile;
    const struct unc_error_model error = unc_error_model(s->problem);
    int64_t channels = 0;
    for (int64_t v = 0; v < s->filters / VEC_LANES; v++) {
        const vf32 *sums = (const vf32 *)s->sums + tile * STRIP_VECTORS + v;
        const vf32 *weights = (const vf32 *)s->weights + v, bias = ((const vf32 *)s->bias)[v];
        const vf32 least = weights[extent[CHANNEL] * TAPS * STRIP_VECTORS] *
                               (size_of_peak(peaks->largest) * error.of_term) +
                           (peaks->is_outlier ? INFINITY : 0);
        vf32 results[TILE * TILE], sizes[TILE * TILE], seen[TILE * TILE];
        sum_peaks(seen, peaks, weights);
        transform_back(false, results, sums, s->plane / VEC_LANES);
        transform_back(true, sizes, sums, s->plane / VEC_LANES);
        vf32 *to = (vf32 *)s->to + down * TILE * line + across * TILE * STRIP_VECTORS + v;
        uint32_t doubtful = 0;
        VEC_UNROLL
        for (int i = 0; i < TILE * TILE; i++) {
            sizes[i] = vec_fma(sizes[i], vec_splat(error.of_sums), least);
            seen[i] = vec_max(vec_abs(results[i]), seen[i]);
            doubtful |= (uint32_t)!vec_all(reaches(seen[i], sizes[i])) << i;
            to[i / TILE * line + i % TILE * STRIP_VECTORS] = results[i] + bias;
        }
        doubtful &= ((1U << columns) - 1) * 0x1111 & ((1U << rows * TILE) - 1);
        for (; doubtful; doubtful &= doubtful - 1) {
            const int i = __builtin_ctz(doubtful), y = i / TILE, x = i % TILE;
            const vmask kept =
                reaches(vec_max(sum_quarters(peaks, y * SPAN + x, weights), seen[i]), sizes[i]);
            if (!vec_all(kept)) {
                channels += check_terms(s, row + y, column + x, weights,
                                        vec_select(kept, vec_splat(0), sizes[i]), &results[i]);
                to[y * line + x * STRIP_VECTORS] = results[i] + bias;
            }
        }
    }
    return channels * TAPS * VEC_LANES;
}

int64_t finish_tiles(const struct unc_tile_sums *sums) {
    int64_t terms = 0;
    for (int64_t down = 0; down < sums->box.rows; down++) {
        for (int64_t across = 0; across < sums->box.columns; across++) {
            terms += finish_tile(sums, down, across);
        }
    }
    return terms;
}

VEC_INLINE void add_taps(bool sizes, vf32 *to, const vf32 *sums, int64_t plane, bool adds) {
    vf32 half[3][SPAN], taps[TAPS];
    VEC_UNROLL
    for (int j = 0; j < SPAN; j++) {
        to_taps(sizes, &half[0][j], SPAN, sums + j * plane, SPAN * plane);
    }
    VEC_UNROLL
    for (int i = 0; i < 3; i++) {
        to_taps(sizes, taps + i * 3, 1, half[i], 1);
    }
    VEC_UNROLL
    for (int i = 0; i < TAPS; i++) {
        to[i * STRIP_VECTORS] = adds ? to[i * STRIP_VECTORS] + taps[i] : taps[i];
    }
}

void finish_taps(float *to, const float *sums, int64_t plane, int64_t channels, bool adds) {
    for (int64_t c = 0; c < channels; c++) {
        for (int v = 0; v < STRIP_VECTORS; v++) {
            const vf32 *from = (const vf32 *)sums + c * STRIP_VECTORS + v;
            vf32 *taps = (vf32 *)to + c * 2 * TAPS * STRIP_VECTORS + v;
            add_taps(false, taps, from, plane / VEC_LANES, adds);
            add_taps(true, taps + TAPS * STRIP_VECTORS, from, plane / VEC_LANES, adds);
        }
    }
}

bool terms_reach(const struct unc_problem *problem, int64_t filter, int64_t channel, int tap,
                 float threshold) {
    const struct unc_strided *image = &problem->image, *factor = &problem->factor;
    const int64_t top = unc_window_origin(problem, ROW) + tap / 3;
    const int64_t left = unc_window_origin(problem, COLUMN) + tap % 3;
    const int64_t rows = unc_min(problem->extent[ROW], problem->window[1].pixels - top);
    const int64_t columns = unc_min(problem->extent[COLUMN], problem->window[2].pixels - left);
    vf32 sizes = {0};
    for (int64_t n = 0; n < problem->extent[IMAGE]; n++) {
        for (int64_t y = unc_max(-top, 0); y < rows; y++) {
            const int64_t in_image = n * image->stride[IMAGE] + channel * image->stride[CHANNEL] +
                                     (top + y) * image->stride[ROW] + left;
            const int64_t in_factor = n * factor->stride[IMAGE] + filter * factor->stride[FILTER] +
                                      y * factor->stride[ROW];
            for (int64_t x = unc_max(-left, 0); x < columns; x += VEC_LANES) {
                sizes += vec_abs(vec_read(image->type, image->data, in_image + x, columns - x) *
                                 vec_read(image->type, factor->data, in_factor + x, columns - x));
            }
            if (y % 4 == 3 && vec_sum(sizes) > threshold) {
                return true;
            }
        }
    }
    return false;
}
