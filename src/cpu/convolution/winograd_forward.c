/* Of the tiles and the filters, the fewer are transformed once for all threads, a pass at a time.
 * A chunk transforms some of the others for itself, and so keeps them in its own cache. */
#include <string.h>

#include "cpu/convolution/winograd.h"
#include "cpu/convolution/winograd_tiles.h"
#include "cpu/matmul/exceptions.h"
#include "pool/pool.h"

enum {
    LEAST_TILES = 12, /* which repay transforming the weights */
    CHUNK_TILES = 24, /* their planes of 64 channels and their sums fill 512 KiB */
    PASS_TILES = 132,
    PASS_FLOATS = 3 << 20,
    TILE_GROUP = 6,   /* that the kernel multiplies at once */
    DOUBTED_SHARE = 8 /* a term that is looked at costs about four of the direct method's */
};

struct range {
    int64_t first, count;
};

struct image {
    struct range tiles;
    struct unc_planes_of planes;
    struct unc_peaks *peaks;
};

struct filters {
    struct range strips;
    struct unc_planes_of planes; /* of each strip's blocks; or if they are not shared, of one */
    float *weights;              /* for each strip, as unc_tile_sums has them, and then its bias */
};

struct job {
    struct unc_tiling tiling;
    bool shares_filters;
    struct image image;     /* of the pass */
    struct filters filters; /* likewise */
    int64_t chunk_tiles;
};

static int64_t weight_floats(const struct unc_tiling *tiling) {
    return (tiling->problem->extent[CHANNEL] * TAPS + 2) * tiling->kernels->strip;
}

/* These two lay the parts out from `memory` on, which may be null, and give their floats. */
static int64_t place_image(struct image *image, const struct unc_tiling *tiling, float *memory) {
    image->planes = unc_planes_for(image->tiles.count * BLOCK, PLANES);
    const int64_t floats = tiling->blocks * PLANES * image->planes.plane;
    image->planes.data = memory;
    image->peaks = memory ? (struct unc_peaks *)(memory + floats) : NULL;
    return floats +
           unc_round_up(image->tiles.count * (int64_t)(sizeof(struct unc_peaks) / sizeof(float)),
                        16);
}

static int64_t place_filters(struct filters *filters, const struct job *job, float *memory) {
    const struct unc_tiling *tiling = &job->tiling;
    filters->planes = unc_planes_for(BLOCK * tiling->kernels->strip, PLANES);
    const int64_t blocks = job->shares_filters ? filters->strips.count * tiling->blocks : 1;
    const int64_t floats = blocks * PLANES * filters->planes.plane;
    filters->planes.data = memory;
    filters->weights = memory ? memory + floats : NULL;
    return floats + filters->strips.count * weight_floats(tiling);
}

static void transform_tiles(const struct unc_tiling *tiling, const struct image *image,
                            struct range tiles, float *patch) {
    for (int64_t tile = tiles.first, end = tile + tiles.count; tile < end;) {
        const struct unc_tile_box box = unc_next_box(tiling, tile, end);
        unc_transform_pixels(tiling, &box, &image->planes, tile - image->tiles.first, image->peaks,
                             patch);
        tile += box.rows * box.columns;
    }
}

/* Loads a block of a strip's weights in the order of their pixels, and transforms it. A strip's
 * blocks come in order. */
static void transform_block(const struct unc_tiling *tiling, int64_t strip, int64_t block,
                            float *weights, float *planes, int64_t plane) {
    const struct unc_problem *problem = tiling->problem;
    const int64_t width = tiling->kernels->strip;
    float *const largest = weights + problem->extent[CHANNEL] * TAPS * width;
    float *const own = weights + block * BLOCK * TAPS * width;
    struct unc_box box = unc_positions_of(tiling, &(struct unc_tile_box){0}, strip);
    box.count[ROW] = box.count[COLUMN] = 1;
    if (block == 0) {
        memset(largest, 0, (size_t)(2 * width) * sizeof(float));
    }
    if (block == 0 && problem->bias.data) {
        const struct unc_buffer bias = {.data = (char *)(largest + width), .lane_axis = FILTER};
        unc_load_box(problem, &bias, &problem->bias, &box);
    }
    box.first[CHANNEL] = block * BLOCK;
    box.count[CHANNEL] = unc_min(problem->extent[CHANNEL] - block * BLOCK, BLOCK);
    box.count[TAP + 1] = box.count[TAP + 2] = 3;
    if (box.count[FILTER] < width) {
        memset(own, 0, (size_t)(box.count[CHANNEL] * TAPS * width) * sizeof(float));
    }
    const struct unc_buffer buffer = {
        (char *)own,
        {[FILTER] = 1, [CHANNEL] = TAPS * width, [TAP + 1] = 3 * width, [TAP + 2] = width},
        FILTER,
        true};
    unc_load_box(problem, &buffer, &problem->factor, &box);
    tiling->kernels->transform_weights(planes, plane, own, box.count[CHANNEL],
                                       problem->window[1].dilation < 0, largest);
}

static void share_strip(void *argument, int64_t number) {
    struct job *job = argument;
    struct unc_tiling *tiling = &job->tiling;
    const struct filters *filters = &job->filters;
    unc_take_exceptions(tiling->problem->watched);
    for (int64_t block = 0; block < tiling->blocks; block++) {
        transform_block(tiling, filters->strips.first + number, block,
                        filters->weights + number * weight_floats(tiling),
                        unc_planes_at(&filters->planes, number * tiling->blocks + block),
                        filters->planes.plane);
    }
    unc_collect_exceptions(tiling->problem->watched, &tiling->exceptions);
}

static struct range part_of(struct range all, int64_t each, int64_t number) {
    return (struct range){all.first + number * each, unc_min(all.count - number * each, each)};
}

static void share_tiles(void *argument, int64_t number) {
    struct job *job = argument;
    struct unc_tiling *tiling = &job->tiling;
    float *patch = unc_tiling_memory(tiling, false, BOX_PIXELS * PIXEL);
    if (patch) {
        unc_take_exceptions(tiling->problem->watched);
        transform_tiles(tiling, &job->image, part_of(job->image.tiles, BOX_TILES, number), patch);
        unc_collect_exceptions(tiling->problem->watched, &tiling->exceptions);
    }
}

static void store_strip(struct unc_tiling *tiling, struct unc_tile_sums sums, struct range tiles,
                        int64_t strip) {
    int64_t terms = 0;
    for (int64_t tile = tiles.first, end = tile + tiles.count; tile < end;) {
        sums.box = unc_next_box(tiling, tile, end);
        const struct unc_box positions = unc_positions_of(tiling, &sums.box, strip);
        const struct unc_buffer buffer = unc_positions_buffer(tiling, &sums.box, sums.to);
        const int64_t count = sums.box.rows * sums.box.columns;
        sums.filters = positions.count[FILTER];
        terms += tiling->kernels->finish_tiles(&sums);
        unc_store_box(tiling->problem, &tiling->problem->result, &buffer, &positions);
        sums.sums += count * tiling->kernels->strip;
        sums.peaks += count;
        tile += count;
    }
    atomic_fetch_sub_explicit(&tiling->terms_left, terms, memory_order_relaxed);
}

static void run_strip(struct job *job, const struct image *image, struct range tiles,
                      const struct filters *filters, int64_t number,
                      const struct unc_planes_of *sums, float *patch) {
    struct unc_tiling *tiling = &job->tiling;
    const int64_t strip = filters->strips.first + number, place = tiles.first - image->tiles.first;
    float *weights = filters->weights + number * weight_floats(tiling);
    for (int64_t block = 0; block < tiling->blocks; block++) {
        float *planes = unc_planes_at(&filters->planes,
                                      job->shares_filters ? number * tiling->blocks + block : 0);
        if (!job->shares_filters) {
            transform_block(tiling, strip, block, weights, planes, filters->planes.plane);
        }
        tiling->kernels->multiply(&(struct unc_plane_product){
            unc_planes_at(&image->planes, block) + place * BLOCK, planes, sums->data,
            image->planes.plane, filters->planes.plane, sums->plane, tiles.count,
            unc_min(tiling->problem->extent[CHANNEL] - block * BLOCK, BLOCK),
            unc_error_model(tiling->problem).run, .adds = block > 0});
    }
    store_strip(
        tiling,
        (struct unc_tile_sums){.problem = tiling->problem,
                               .sums = sums->data,
                               .plane = sums->plane,
                               .peaks = image->peaks + place,
                               .weights = weights,
                               .bias = weights + weight_floats(tiling) - tiling->kernels->strip,
                               .to = patch},
        tiles, strip);
}

static void run_chunk(void *argument, int64_t chunk) {
    struct job *job = argument;
    struct unc_tiling *tiling = &job->tiling;
    struct image image = job->image;
    struct filters filters = job->filters;
    const int64_t parts = unc_divide_up(image.tiles.count, job->chunk_tiles);
    const struct range tiles = part_of(image.tiles, job->chunk_tiles, chunk % parts);
    struct unc_planes_of sums = unc_planes_for(tiles.count * tiling->kernels->strip, PLANES);
    if (job->shares_filters) {
        image.tiles = tiles;
    } else {
        filters.strips = part_of(filters.strips, 1, chunk / parts);
    }
    const int64_t common = BOX_PIXELS * PIXEL + PLANES * sums.plane;
    float *patch =
        unc_tiling_memory(tiling, false,
                          common + (job->shares_filters ? place_image(&image, tiling, NULL)
                                                        : place_filters(&filters, job, NULL)));
    if (!patch) {
        return;
    }
    sums.data = patch + BOX_PIXELS * PIXEL;
    unc_take_exceptions(tiling->problem->watched);
    if (job->shares_filters) {
        place_image(&image, tiling, patch + common);
        transform_tiles(tiling, &image, tiles, patch);
    } else {
        place_filters(&filters, job, patch + common);
    }
    for (int64_t number = 0; number < filters.strips.count; number++) {
        run_strip(job, &image, tiles, &filters, number, &sums, patch);
    }
    unc_collect_exceptions(tiling->problem->watched, &tiling->exceptions);
}

/* Cuts the pass's tiles into even parts of at most `most`, whose number times `times` is best a
 * multiple of the threads'. */
static void run_chunks(struct job *job, int64_t most, int64_t times) {
    const int64_t tiles = job->image.tiles.count;
    const int64_t parts =
        unc_round_up(unc_divide_up(tiles, most), unc_divide_up(unc_pool_threads(), times));
    job->chunk_tiles = unc_round_up(unc_divide_up(tiles, parts), parts > 1 ? TILE_GROUP : 1);
    unc_pool_for(unc_divide_up(tiles, job->chunk_tiles) * times, run_chunk, job);
}

static void run_passes_of_filters(struct job *job) {
    const struct unc_tiling *tiling = &job->tiling;
    const struct range all = job->filters.strips;
    const int64_t floats = tiling->blocks * PLANES * BLOCK * tiling->kernels->strip;
    const int64_t each = unc_even_block(all.count, PASS_FLOATS / floats);
    job->filters.strips.count = each;
    float *memory = unc_tiling_memory(tiling, true, place_filters(&job->filters, job, NULL));
    place_filters(&job->filters, job, memory);
    for (int64_t pass = 0; pass * each < all.count && !unc_tiling_has_failed(tiling); pass++) {
        job->filters.strips = part_of(all, each, pass);
        unc_pool_for(job->filters.strips.count, share_strip, job);
        run_chunks(job, CHUNK_TILES, 1);
    }
}

static void run_passes_of_tiles(struct job *job) {
    const struct unc_tiling *tiling = &job->tiling;
    const struct range all = job->image.tiles;
    const int64_t most = unc_min(PASS_FLOATS / (tiling->blocks * PLANES * BLOCK), PASS_TILES);
    const int64_t each = job->image.tiles.count = unc_even_block(all.count, most);
    float *memory = unc_tiling_memory(tiling, true, place_image(&job->image, tiling, NULL));
    place_image(&job->image, tiling, memory);
    for (int64_t pass = 0; pass * each < all.count && !unc_tiling_has_failed(tiling); pass++) {
        job->image.tiles = part_of(all, each, pass);
        unc_pool_for(unc_divide_up(job->image.tiles.count, BOX_TILES), share_tiles, job);
        run_chunks(job, PASS_TILES, tiling->strips);
    }
}

bool unc_try_winograd(const struct unc_problem *problem) {
    if (problem->form != UNC_FORM_FORWARD || !unc_tiling_suits(problem)) {
        return false;
    }
    struct job job = {0};
    unc_start_tiling(&job.tiling, problem, DOUBTED_SHARE);
    if (job.tiling.tiles < LEAST_TILES) {
        return false;
    }
    job.image.tiles.count = job.tiling.tiles;
    job.filters.strips.count = job.tiling.strips;
    job.shares_filters = problem->extent[FILTER] <= job.tiling.tiles;
    (job.shares_filters ? run_passes_of_filters : run_passes_of_tiles)(&job);
    return !unc_tiling_has_failed(&job.tiling);
}
