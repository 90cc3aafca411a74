/* The weight's gradient, whose sums run over the tiles. A pass transforms some tiles of both
 * factors for all threads. A chunk then multiplies some channels by a strip of filters, and adds
 * the taps to its totals. */
#include <math.h>
#include <string.h>

#include "cpu/convolution/winograd.h"
#include "cpu/convolution/winograd_tiles.h"
#include "cpu/matmul/exceptions.h"
#include "pool/pool.h"

enum {
    LEAST_TERMS = 1024, /* with fewer the bound is so tight that most results are in doubt */
    MOST_WEIGHTS = 1 << 18,
    PASS_FLOATS = 1 << 20,
    LEAST_PASS_TILES = 2 * BLOCK,
    CHUNK_CHANNELS = 16,
    WIDEST_STRIP = 64,
    DOUBTED_SHARE = 64 /* terms are looked at one by one */
};

struct job {
    struct unc_tiling tiling;
    int64_t first, tiles; /* of the pass */
    struct unc_planes_of image, gradient;
    float *totals; /* by chunk; null if there is one pass */
};

/* A chunk's totals are as finish_taps leaves them, and then have the largest sizes of each filter's
 * factor and of each channel's. */
static int64_t total_floats(int64_t strip) {
    return (CHUNK_CHANNELS * 2 * TAPS + 1) * strip + CHUNK_CHANNELS;
}

static void transform_tiles(void *argument, int64_t number) {
    struct job *job = argument;
    struct unc_tiling *tiling = &job->tiling;
    const int64_t width = tiling->kernels->strip;
    float *patch = unc_tiling_memory(tiling, false, BOX_PIXELS * PIXEL);
    const int64_t end = unc_min((number + 1) * BOX_TILES, job->tiles);
    unc_take_exceptions(tiling->problem->watched);
    for (int64_t place = number * BOX_TILES; patch && place < end;) {
        const struct unc_tile_box box = unc_next_box(tiling, job->first + place, job->first + end);
        const struct unc_buffer buffer = unc_positions_buffer(tiling, &box, patch);
        const int64_t floats = box.rows * box.columns * TILE * TILE * width;
        unc_transform_pixels(tiling, &box, &job->image, place, NULL, patch);
        for (int64_t strip = 0; strip < tiling->strips; strip++) {
            const struct unc_box positions = unc_positions_of(tiling, &box, strip);
            if (positions.count[ROW] * positions.count[COLUMN] * positions.count[FILTER] < floats) {
                memset(patch, 0, (size_t)floats * sizeof(float));
            }
            unc_load_box(tiling->problem, &buffer, &tiling->problem->factor, &positions);
            tiling->kernels->transform_gradient(&(struct unc_transform){
                patch, box.rows, box.columns, width,
                unc_planes_at(&job->gradient, strip) + place * width, job->gradient.plane, true});
        }
        place += box.rows * box.columns;
    }
    unc_collect_exceptions(tiling->problem->watched, &tiling->exceptions);
}

static void raise_sizes(float *restrict largest, const float *restrict sizes, int64_t count,
                        int64_t tiles, int64_t stride) {
    for (int64_t tile = 0; tile < tiles; tile++, sizes += stride) {
        for (int64_t i = 0; i < count; i++) {
            largest[i] = sizes[i] > largest[i] ? sizes[i] : largest[i];
        }
    }
}

/* Goes through an element's terms until their sizes reach the threshold. If they never do, their
 * sum replaces it. Gives the number that it took. */
static int64_t check_terms(const struct unc_problem *problem, int64_t filter, int64_t channel,
                           int tap, float threshold, float *element) {
    const struct unc_strided *image = &problem->image, *factor = &problem->factor;
    const int64_t *extent = problem->extent;
    const int64_t top = unc_window_origin(problem, ROW) + tap / 3;
    const int64_t left = unc_window_origin(problem, COLUMN) + tap % 3;
    double sum = 0, size = 0;
    int64_t terms = 0;
    for (int64_t n = 0; n < extent[IMAGE]; n++) {
        const int64_t in_image = n * image->stride[IMAGE] + channel * image->stride[CHANNEL];
        const int64_t in_factor = n * factor->stride[IMAGE] + filter * factor->stride[FILTER];
        for (int64_t y = 0; y < extent[ROW]; y++) {
            const bool has_row = top + y >= 0 && top + y < problem->window[1].pixels;
            for (int64_t x = 0; x < extent[COLUMN]; x++, terms++) {
                const bool inside =
                    has_row && left + x >= 0 && left + x < problem->window[2].pixels;
                const double pixel =
                    inside ? unc_float_in(image, in_image + (top + y) * image->stride[ROW] +
                                                     (left + x) * image->stride[COLUMN])
                           : 0;
                const double term =
                    pixel * unc_float_in(factor, in_factor + y * factor->stride[ROW] +
                                                     x * factor->stride[COLUMN]);
                sum += term;
                size += fabs(term);
                if (size > threshold) {
                    return terms;
                }
            }
        }
    }
    *element = (float)sum;
    return terms;
}

static void store_totals(struct unc_tiling *tiling, float *totals, int64_t channel, int64_t strip) {
    const struct unc_problem *problem = tiling->problem;
    const int64_t width = tiling->kernels->strip;
    const float *of_filters = totals + CHUNK_CHANNELS * 2 * TAPS * width;
    struct unc_box box = unc_positions_of(tiling, &(struct unc_tile_box){0}, strip);
    box.first[CHANNEL] = channel;
    box.count[CHANNEL] = CHUNK_CHANNELS;
    box.count[ROW] = box.count[COLUMN] = 1;
    box.count[TAP + 1] = box.count[TAP + 2] = 3;
    const struct unc_error_model error = unc_error_model(problem);
    const bool by_vectors = problem->image.stride[COLUMN] == 1 &&
                            problem->factor.stride[COLUMN] == 1 &&
                            problem->image.type == problem->factor.type;
    for (int64_t c = 0; c < CHUNK_CHANNELS && !unc_tiling_has_failed(tiling); c++) {
        int64_t terms = 0;
        const float largest = of_filters[width + c] * error.of_term;
        for (int tap = 0; tap < TAPS; tap++) {
            float *line = totals + (c * 2 * TAPS + tap) * width, thresholds[WIDEST_STRIP];
            uint64_t doubtful = 0;
            for (int64_t f = 0; f < box.count[FILTER]; f++) {
                thresholds[f] = line[TAPS * width + f] * error.of_sums + largest * of_filters[f];
                doubtful |= (uint64_t) !(thresholds[f] - fabsf(line[f]) <= 0) << f;
            }
            for (; doubtful; doubtful &= doubtful - 1) {
                const int f = __builtin_ctzll(doubtful);
                const int64_t filter = strip * width + f;
                if (terms > atomic_load_explicit(&tiling->terms_left, memory_order_relaxed)) {
                    break;
                }
                if (!by_vectors || !tiling->kernels->terms_reach(problem, filter, channel + c, tap,
                                                                 thresholds[f])) {
                    terms +=
                        check_terms(problem, filter, channel + c, tap, thresholds[f], &line[f]);
                }
            }
        }
        atomic_fetch_sub_explicit(&tiling->terms_left, terms, memory_order_relaxed);
    }
    const struct unc_buffer buffer = {
        (char *)totals,
        {[FILTER] = 1, [CHANNEL] = 2 * TAPS * width, [TAP + 1] = 3 * width, [TAP + 2] = width},
        FILTER,
        true};
    unc_store_box(problem, &problem->result, &buffer, &box);
}

static void run_chunk(void *argument, int64_t chunk) {
    struct job *job = argument;
    struct unc_tiling *tiling = &job->tiling;
    const int64_t width = tiling->kernels->strip;
    const int64_t parts = tiling->problem->extent[CHANNEL] / CHUNK_CHANNELS;
    const int64_t channel = chunk % parts * CHUNK_CHANNELS, strip = chunk / parts;
    const struct unc_planes_of sums = unc_planes_for(CHUNK_CHANNELS * width, PLANES);
    float *memory = unc_tiling_memory(tiling, false, PLANES * sums.plane + total_floats(width));
    if (!memory) {
        return;
    }
    float *totals =
        job->totals ? job->totals + chunk * total_floats(width) : memory + PLANES * sums.plane;
    float *largest = totals + CHUNK_CHANNELS * 2 * TAPS * width;
    const float *a = unc_planes_at(&job->image, channel / BLOCK) + channel % BLOCK;
    const float *b = unc_planes_at(&job->gradient, strip);
    unc_take_exceptions(tiling->problem->watched);
    for (int64_t tile = 0; tile < job->tiles; tile += BLOCK) {
        tiling->kernels->multiply(&(struct unc_plane_product){
            a + tile * BLOCK, b + tile * width, memory, job->image.plane, job->gradient.plane,
            sums.plane, CHUNK_CHANNELS, unc_min(job->tiles - tile, BLOCK),
            unc_error_model(tiling->problem).run, true, tile > 0});
    }
    tiling->kernels->finish_taps(totals, memory, sums.plane, CHUNK_CHANNELS, job->first > 0);
    if (job->first == 0) {
        memset(largest, 0, (size_t)(width + CHUNK_CHANNELS) * sizeof(float));
    }
    raise_sizes(largest, b + PLANES * job->gradient.plane, width, job->tiles, width);
    raise_sizes(largest + width, a + PLANES * job->image.plane, CHUNK_CHANNELS, job->tiles, BLOCK);
    if (job->first + job->tiles == tiling->tiles) {
        store_totals(tiling, totals, channel, strip);
    }
    unc_collect_exceptions(tiling->problem->watched, &tiling->exceptions);
}

bool unc_try_winograd_gradient(const struct unc_problem *problem) {
    const int64_t *extent = problem->extent;
    if (problem->form != UNC_FORM_WEIGHT || !unc_tiling_suits(problem) ||
        extent[IMAGE] * extent[ROW] * extent[COLUMN] < LEAST_TERMS ||
        extent[CHANNEL] * extent[FILTER] > MOST_WEIGHTS) {
        return false;
    }
    struct job job = {0};
    const struct unc_tiling *tiling = &job.tiling;
    unc_start_tiling(&job.tiling, problem, DOUBTED_SHARE);
    const int64_t width = tiling->kernels->strip;
    const int64_t chunks = extent[CHANNEL] / CHUNK_CHANNELS * tiling->strips;
    const int64_t fitting = PASS_FLOATS / PLANES / (extent[CHANNEL] + extent[FILTER]);
    const int64_t each = unc_even_block(tiling->tiles, unc_max(fitting, LEAST_PASS_TILES));
    job.image = unc_planes_for(each * BLOCK, PLANES + 1);
    job.gradient = unc_planes_for(each * width, PLANES + 1);
    const int64_t of_image = tiling->blocks * job.image.count * job.image.plane;
    const int64_t of_gradient = tiling->strips * job.gradient.count * job.gradient.plane;
    const int64_t of_totals = each < tiling->tiles ? chunks * total_floats(width) : 0;
    job.image.data = unc_tiling_memory(tiling, true, of_image + of_gradient + of_totals);
    if (!job.image.data) {
        return false;
    }
    job.gradient.data = job.image.data + of_image;
    job.totals = of_totals ? job.gradient.data + of_gradient : NULL;
    for (; job.first < tiling->tiles && !unc_tiling_has_failed(tiling); job.first += each) {
        job.tiles = unc_min(tiling->tiles - job.first, each);
        unc_pool_for(unc_divide_up(job.tiles, BOX_TILES), transform_tiles, &job);
        unc_pool_for(chunks, run_chunk, &job);
    }
    return !unc_tiling_has_failed(tiling);
}
