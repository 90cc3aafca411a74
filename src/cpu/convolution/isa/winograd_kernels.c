/* The transforms of the factors, and the planes' products. Every buffer is aligned for vectors. */
#include "cpu/convolution/isa/winograd_finish.h"
#include "cpu/convolution/isa/winograd_transforms.h"
#include "cpu/row/isa/lanes.h"

enum { ROWS = 6, LINE = 64 };

/* Of a square whose vectors lie `line` and `step` apart. NaN is passed over. */
VEC_INLINE vf32 largest_in(const vf32 *from, int side, int64_t line, int64_t step) {
    vf32 largest[2] = {0};
    VEC_UNROLL
    for (int i = 0; i < side; i++) {
        VEC_UNROLL
        for (int j = 0; j < side; j++) {
            largest[j % 2] = vec_max(vec_abs(from[i * line + j * step]), largest[j % 2]);
        }
    }
    return vec_max(largest[0], largest[1]);
}

/* Of a square of 3, 4 or 6 a side. */
VEC_INLINE void transform_square(int side, vf32 *to, int64_t plane, const vf32 *from, int64_t line,
                                 int64_t step) {
    vf32 half[SPAN][SPAN];
    VEC_UNROLL
    for (int j = 0; j < side; j++) {
        side == SPAN   ? from_pixels(&half[0][j], SPAN, from + j * step, line)
        : side == TILE ? from_positions(&half[0][j], SPAN, from + j * step, line)
                       : from_taps(&half[0][j], SPAN, from + j * step, line);
    }
    VEC_ROLLED
    for (int i = 0; i < SPAN; i++, to += SPAN * plane) {
        side == SPAN   ? from_pixels(to, plane, half[i], 1)
        : side == TILE ? from_positions(to, plane, half[i], 1)
                       : from_taps(to, plane, half[i], 1);
    }
}

/* `step` and `width` count the vectors of an element before, and of a tile after. */
VEC_INLINE void transform_tiles(int side, int64_t step, int64_t width, struct unc_transform t) {
    const int64_t line = (t.columns * TILE + side - TILE) * step, plane = t.plane / VEC_LANES;
    vf32 *to = (vf32 *)t.to;
    for (int64_t row = 0; row < t.rows; row++) {
        for (int64_t column = 0; column < t.columns; column++, to += width) {
            const vf32 *from = (const vf32 *)t.from + (row * line + column * step) * TILE;
            for (int64_t v = 0; v < t.lanes / VEC_LANES; v++) {
                transform_square(side, to + v, plane, from + v, line, step);
                if (t.measures) {
                    to[PLANES * plane + v] = largest_in(from + v, side, line, step);
                }
            }
        }
    }
}

static void transform_image(const struct unc_transform *transform) {
    transform_tiles(SPAN, PIXEL / VEC_LANES, BLOCK / VEC_LANES, *transform);
}

static void transform_gradient(const struct unc_transform *transform) {
    transform_tiles(TILE, STRIP_VECTORS, STRIP_VECTORS, *transform);
}

static void transform_weights(float *to, int64_t plane, float *from, int64_t channels,
                              bool reverses, float *largest) {
    for (int64_t c = 0; c < channels; c++) {
        for (int v = 0; v < STRIP_VECTORS; v++) {
            vf32 *taps = (vf32 *)from + c * TAPS * STRIP_VECTORS + v;
            for (int i = 0; reverses && i < TAPS / 2; i++) {
                const vf32 kept = taps[i * STRIP_VECTORS];
                taps[i * STRIP_VECTORS] = taps[(TAPS - 1 - i) * STRIP_VECTORS];
                taps[(TAPS - 1 - i) * STRIP_VECTORS] = kept;
            }
            transform_square(3, (vf32 *)to + c * STRIP_VECTORS + v, plane / VEC_LANES, taps,
                             3 * STRIP_VECTORS, STRIP_VECTORS);
            vf32 *own = (vf32 *)largest + v;
            *own = vec_max(largest_in(taps, 3, 3 * STRIP_VECTORS, STRIP_VECTORS), *own);
        }
    }
}

#define IN_ORDER(n) (n), (n) + 1, (n) + 2, (n) + 3

VEC_INLINE vi32 greater_of(vf32 a, vf32 b) {
    return vec_max_int((vi32)a, (vi32)b);
}

static void find_peaks(uint32_t (*peaks)[QUARTERS], float *masses, const float *patch,
                       int64_t pixels, int64_t channels, int64_t first) {
    const vi32 lanes = (vi32){VEC_INDICES(IN_ORDER)} + (int32_t)first;
    for (int64_t pixel = 0; pixel < pixels; pixel++, patch += PIXEL) {
        vf32 x = {0}, mass = {0};
        memcpy(&x, peaks[pixel], sizeof *peaks);
        vi32 numbers = lanes;
#pragma GCC unroll 2
        for (int64_t c = 0; c < channels; c += VEC_LANES, numbers += VEC_LANES) {
            const vi32 sizes = (vi32)load_floats(patch + c) & (INT32_MAX & ~PEAK_CHANNEL);
            x = (vf32)greater_of(x, (vf32)(sizes | numbers));
            mass += (vf32)sizes;
        }
        masses[pixel] += vec_sum(mass);
        for (int width = VEC_LANES; width > 4; width /= 2) {
            x = (vf32)greater_of(VEC_SHUFFLE(x, x, VEC_EVEN_QUADS),
                                 VEC_SHUFFLE(x, x, VEC_ODD_QUADS));
        }
        memcpy(peaks[pixel], &x, sizeof *peaks);
    }
}

VEC_INLINE void multiply_rows(int rows, bool transposed, const float *a, const vf32 *b, vf32 *c,
                              int64_t depth, bool adds) {
    vf32 sums[ROWS][STRIP_VECTORS] = {0};
    const int64_t row_step = transposed ? 1 : BLOCK, term_step = transposed ? BLOCK : 1;
#pragma GCC unroll 4
    for (const vf32 *end = b + depth * STRIP_VECTORS; b < end; b += STRIP_VECTORS, a += term_step) {
        vf32 line[STRIP_VECTORS];
        VEC_UNROLL
        for (int v = 0; v < STRIP_VECTORS; v++) {
            line[v] = b[v];
        }
        VEC_UNROLL
        for (int r = 0; r < rows; r++) {
            const vf32 x = vec_splat(a[r * row_step]);
            VEC_UNROLL
            for (int v = 0; v < STRIP_VECTORS; v++) {
                sums[r][v] = vec_fma(x, line[v], sums[r][v]);
            }
        }
    }
    VEC_UNROLL
    for (int r = 0; r < rows; r++) {
        VEC_UNROLL
        for (int v = 0; v < STRIP_VECTORS; v++) {
            vf32 *to = c + r * STRIP_VECTORS + v;
            *to = adds ? *to + sums[r][v] : sums[r][v];
        }
    }
}

/* While one plane is multiplied, the next one's b is fetched, a quarter for each few rows. */
VEC_INLINE void multiply_planes(bool transposed, struct unc_plane_product p) {
    enum { QUARTER_BYTES = BLOCK * STRIP * sizeof(float) / 4 };
    for (int plane = 0; plane < PLANES; plane++) {
        const float *b = p.b + plane * p.b_plane;
        for (int64_t row = 0, turn = 0, rows; row < p.rows; row += rows, turn++) {
            const int64_t left = p.rows - row;
            rows = left >= ROWS && left != 8 ? ROWS : left >= 4 ? 4 : 1;
            for (int64_t byte = 0; turn < 4 && byte < QUARTER_BYTES; byte += LINE) {
                vec_prefetch(b, p.b_plane * (int64_t)sizeof(float) + turn * QUARTER_BYTES + byte);
            }
            vf32 *c = (vf32 *)(p.c + plane * p.c_plane) + row * STRIP_VECTORS;
            for (int64_t k = 0; k < p.depth; k += p.run) {
                const float *a =
                    p.a + plane * p.a_plane + (transposed ? k * BLOCK + row : row * BLOCK + k);
                const vf32 *terms = (const vf32 *)b + k * STRIP_VECTORS;
                const int64_t depth = unc_min(p.depth - k, p.run);
                const bool adds = p.adds || k > 0;
                rows == ROWS ? multiply_rows(ROWS, transposed, a, terms, c, depth, adds)
                : rows == 4  ? multiply_rows(4, transposed, a, terms, c, depth, adds)
                             : multiply_rows(1, transposed, a, terms, c, depth, adds);
            }
        }
    }
}

static void multiply(const struct unc_plane_product *product) {
    product->transposed ? multiply_planes(true, *product) : multiply_planes(false, *product);
}

const struct unc_winograd_kernels UNC_ISA_NAME(unc_winograd_kernels) = {
    STRIP,    transform_image, transform_gradient, transform_weights, find_peaks,
    multiply, finish_tiles,    finish_taps,        terms_reach};
