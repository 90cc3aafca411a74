#include "cpu/convolution/winograd_tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "pool/memory.h"

/* With fewer channels the bound is so tight that most results are in doubt. */
enum { LEAST_CHANNELS = 64, LEAST_FILTERS = 32, WIDEST_VECTOR = 16 };

/* An outlier's peak is over 2^OUTLIER_BITS times the geometric mean of its tile's. Or its mass is
 * over MOST_CONTRAST times that of another pixel that is not 0: many of its channels may add up and
 * then cancel, which no threshold sees, and the error would swamp a small window. */
enum { OUTLIER_BITS = 7, MOST_CONTRAST = 24 };

bool unc_tiling_suits(const struct unc_problem *problem) {
    const int64_t *extent = problem->extent;
    bool suits = problem->sum == UNC_SUM_F32 && extent[GROUP] == 1 && extent[POSITION] == 1 &&
                 unc_is_pointwise(problem, 0) && extent[CHANNEL] >= LEAST_CHANNELS &&
                 extent[CHANNEL] <= PEAK_CHANNEL + 1 && extent[FILTER] >= LEAST_FILTERS &&
                 (extent[CHANNEL] | extent[FILTER]) % WIDEST_VECTOR == 0;
    for (int i = 1; i < DIMENSIONS; i++) {
        const struct unc_convolution_window *window = &problem->window[i];
        /* At least two thirds of the tiles must lie on positions. */
        suits &= extent[TAP + i] == 3 && window->stride == 1 && llabs(window->dilation) == 1 &&
                 3 * extent[POSITION + i] >= 2 * unc_round_up(extent[POSITION + i], TILE);
    }
    return suits;
}

void unc_start_tiling(struct unc_tiling *tiling, const struct unc_problem *problem, int64_t share) {
    const int64_t *extent = problem->extent;
    *tiling =
        (struct unc_tiling){problem, UNC_ISA_PICK(unc_cpu_isa(), unc_winograd_kernels),
                            unc_divide_up(extent[ROW], TILE), unc_divide_up(extent[COLUMN], TILE),
                            .blocks = unc_divide_up(extent[CHANNEL], BLOCK)};
    tiling->tiles = extent[IMAGE] * tiling->rows * tiling->columns;
    tiling->strips = unc_divide_up(extent[FILTER], tiling->kernels->strip);
    tiling->terms_left = extent[IMAGE] * extent[ROW] * extent[COLUMN] * extent[FILTER] / share *
                         extent[CHANNEL] * TAPS;
}

bool unc_tiling_has_failed(const struct unc_tiling *tiling) {
    return atomic_load_explicit(&tiling->exceptions, memory_order_relaxed) ||
           atomic_load_explicit(&tiling->terms_left, memory_order_relaxed) < 0 ||
           atomic_load_explicit(&tiling->problem->report->out_of_memory, memory_order_relaxed);
}

float *unc_tiling_memory(const struct unc_tiling *tiling, bool for_loop, int64_t floats) {
    if (unc_tiling_has_failed(tiling)) {
        return NULL;
    }
    float *memory =
        unc_thread_memory(for_loop ? UNC_FOR_LOOP : UNC_FOR_CHUNK, (size_t)floats * sizeof(float));
    if (!memory) {
        atomic_store_explicit(&tiling->problem->report->out_of_memory, true, memory_order_relaxed);
    }
    return memory;
}

struct unc_tile_box unc_next_box(const struct unc_tiling *tiling, int64_t tile, int64_t end) {
    const int64_t line = tile / tiling->columns, most = unc_min(end - tile, BOX_TILES);
    struct unc_tile_box box = {line / tiling->rows, line % tiling->rows, tile % tiling->columns, 1,
                               0};
    box.columns = unc_min(tiling->columns - box.column, most);
    if (box.columns == tiling->columns) {
        box.rows = unc_min(tiling->rows - box.row, most / box.columns);
    }
    return box;
}

struct unc_box unc_positions_of(const struct unc_tiling *tiling, const struct unc_tile_box *box,
                                int64_t strip) {
    const int64_t *extent = tiling->problem->extent, width = tiling->kernels->strip;
    struct unc_box positions = {.first = {[IMAGE] = box->image,
                                          [FILTER] = strip * width,
                                          [ROW] = box->row * TILE,
                                          [COLUMN] = box->column * TILE}};
    for (int axis = 0; axis < AXES; axis++) {
        const int64_t most = axis == FILTER   ? width
                             : axis == ROW    ? box->rows * TILE
                             : axis == COLUMN ? box->columns * TILE
                                              : 1;
        positions.count[axis] = unc_min(extent[axis] - positions.first[axis], most);
    }
    return positions;
}

struct unc_buffer unc_positions_buffer(const struct unc_tiling *tiling,
                                       const struct unc_tile_box *box, float *data) {
    const int64_t width = tiling->kernels->strip;
    return (struct unc_buffer){
        (char *)data,
        {[FILTER] = 1, [ROW] = box->columns * TILE * width, [COLUMN] = width},
        FILTER,
        true};
}

static void gather_peaks(struct unc_peaks *peaks, uint32_t (*of_pixels)[QUARTERS], int64_t width) {
    for (int64_t i = 0; i < SPAN; i++) {
        memcpy(peaks->of_quarter[i * SPAN], of_pixels[i * width], SPAN * sizeof *of_pixels);
    }
    /* The bits of a float rise as its logarithm does, so their mean is a geometric one. */
    uint32_t largest = 0, logarithms = 0, count = 0;
    for (int i = 0; i < PLANES; i++) {
        uint32_t own = 0;
        for (int quarter = 0; quarter < QUARTERS; quarter++) {
            const uint32_t peak = peaks->of_quarter[i][quarter];
            own = peak > own ? peak : own;
            logarithms += peak / (PEAK_CHANNEL + 1);
            count += peak > PEAK_CHANNEL;
        }
        peaks->of_all[i] = own;
        largest = own > largest ? own : largest;
    }
    peaks->largest = largest;
    peaks->is_outlier =
        count && largest > (logarithms / count) * (PEAK_CHANNEL + 1) + (OUTLIER_BITS << 23);
}

static bool has_contrast(const float *masses, int64_t width) {
    float least = INFINITY, most = 0;
    for (int64_t i = 0; i < SPAN; i++) {
        for (int64_t j = 0; j < SPAN; j++) {
            const float mass = masses[i * width + j], counted = mass > 0 ? mass : INFINITY;
            least = counted < least ? counted : least;
            most = mass > most ? mass : most;
        }
    }
    return most > least * MOST_CONTRAST;
}

void unc_transform_pixels(const struct unc_tiling *tiling, const struct unc_tile_box *box,
                          const struct unc_planes_of *planes, int64_t place,
                          struct unc_peaks *peaks, float *patch) {
    const struct unc_problem *problem = tiling->problem;
    const int64_t height = box->rows * TILE + SPAN - TILE,
                  width = box->columns * TILE + SPAN - TILE;
    const struct unc_buffer buffer = {
        (char *)patch, {[CHANNEL] = 1, [ROW] = width * PIXEL, [COLUMN] = PIXEL}, CHANNEL, true};
    struct unc_patch pixels = {unc_positions_of(tiling, box, 0), {1, 1, 1}};
    pixels.box.first[ROW] += unc_window_origin(problem, ROW);
    pixels.box.first[COLUMN] += unc_window_origin(problem, COLUMN);
    pixels.box.count[ROW] = height;
    pixels.box.count[COLUMN] = width;
    uint32_t of_pixels[BOX_PIXELS][QUARTERS] = {0};
    float masses[BOX_PIXELS] = {0};
    for (int64_t block = 0; block < tiling->blocks; block++) {
        const int64_t channels = unc_min(problem->extent[CHANNEL] - block * BLOCK, BLOCK);
        pixels.box.first[CHANNEL] = block * BLOCK;
        pixels.box.count[CHANNEL] = channels;
        /* Later blocks find the padding cleared. */
        unc_load_patch(problem, &buffer,
                       block ? 0 : height * width * PIXEL * (int64_t)sizeof(float), &pixels);
        tiling->kernels->transform_image(&(struct unc_transform){
            patch, box->rows, box->columns, channels, unc_planes_at(planes, block) + place * BLOCK,
            planes->plane, planes->count > PLANES});
        if (peaks) {
            tiling->kernels->find_peaks(of_pixels, masses, patch, height * width, channels,
                                        block * BLOCK);
        }
    }
    for (int64_t tile = 0; peaks && tile < box->rows * box->columns; tile++) {
        const int64_t corner = (tile / box->columns * width + tile % box->columns) * TILE;
        gather_peaks(&peaks[place + tile], of_pixels + corner, width);
        peaks[place + tile].is_outlier |= has_contrast(masses + corner, width);
    }
}
