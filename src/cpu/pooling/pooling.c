/* Every function gathers: a thread owns a tile of the result, and goes through the patches of the
 * source that its spans reach, in the order of their indices. So a thread's memory is the same for
 * any window and any plane. Channels are the lanes, and the convolution's moves put them there. */
#include <string.h>

#include "cpu/convolution/buffer.h"
#include "cpu/cpu.h"
#include "cpu/pooling/kernels.h"
#include "cpu/pooling/scatter.h"
#include "cpu/primitives.h"
#include "pool/memory.h"
#include "pool/pool.h"

enum { RESULT = UNC_POOLING_RESULT, SOURCE = UNC_POOLING_SOURCE, PLACES = UNC_POOLING_PLACES };

enum {
    Y = POSITION + 1,
    X = POSITION + 2,

    /* In elements. A tile and a patch stay in the second-level cache. */
    TILE = 8 << 10,
    PATCH = 16 << 10,
    CHUNK = 128 << 10,

    LEAST_ROWS = 4,    /* of a tile, which share the rows of their patches */
    DENSE_VECTORS = 4, /* of channels, where those lie side by side */
    LEAST_WIDTH = 4
};

struct job {
    const struct unc_pooling *pooling;
    const struct unc_pooling_kernels *kernels;
    struct unc_problem of_values, of_places; /* as much of each as a move needs */
    struct unc_strided tensor[UNC_POOLING_OPERANDS];
    struct unc_box all;
    int64_t block[AXES], step[DIMENSIONS];
    int64_t tiles, chunk_tiles;
    atomic_bool out_of_memory; /* relaxed, and read after the loop */
};

/* The source's indices that one side of a tile takes. Tiles that follow often share it. */
struct side {
    int64_t first; /* of the result; -1 until the rest is known */
    int64_t low, high;
    struct formula_span *spans, *in_patch;
};

struct memory {
    double values[TILE], patch[PATCH];
    uint32_t places[TILE], patch_places[PATCH];
    double factors[PATCH / LEAST_WIDTH];
    struct formula_span spans[4][TILE / LEAST_WIDTH];
};

struct work {
    const struct job *job;
    struct memory *memory;
    struct unc_box box;
    struct side side[2];
    struct unc_pooling_tile tile;
};

static void find_side(struct work *work, int i) {
    struct side *side = &work->side[i];
    const int64_t first = work->box.first[Y + i], step = work->job->step[1 + i];
    if (side->first == first) {
        return;
    }
    side->first = first;
    side->low = INT32_MAX;
    side->high = 0;
    for (int64_t k = 0; k < work->box.count[Y + i]; k++) {
        const struct formula_span span =
            formula_span_of(work->job->pooling, 1 + i, first + k, step);
        side->spans[k] = span;
        if (span.count) {
            side->low = unc_min(side->low, span.first);
            side->high = unc_max(side->high, span.first + (span.count - 1) * step + 1);
        }
    }
}

/* Sets one side of the patch, of at most `most` indices. False if the tile takes none of them. */
static bool clip_side(struct work *work, struct unc_box *patch, int i, int64_t first,
                      int64_t most) {
    const struct side *side = &work->side[i];
    const int64_t count = unc_min(side->high - first, most);
    bool any = false;
    patch->first[Y + i] = first;
    patch->count[Y + i] = count;
    for (int64_t k = 0; k < work->box.count[Y + i]; k++) {
        const struct formula_span span = {side->spans[k].first - first, side->spans[k].count};
        side->in_patch[k] = formula_clipped(span, work->tile.step[i], count);
        any |= side->in_patch[k].count > 0;
    }
    work->tile.spans[i] = side->in_patch;
    return any;
}

static void find_factors(const struct work *work, const struct unc_box *positions) {
    const struct unc_pooling *pooling = work->job->pooling;
    const bool inverts = formula_is_gradient(pooling) || work->tile.type == UNC_SUM_F32;
    const int64_t columns = positions->count[X];
    const double of_depth = formula_divisor(pooling, 0, positions->first[POSITION]);
    double *factors = work->memory->factors;
    for (int64_t x = 0; x < columns; x++) {
        factors[x] = of_depth * formula_divisor(pooling, 2, positions->first[X] + x);
    }
    for (int64_t y = positions->count[Y] - 1; y >= 0; y--) {
        const double of_row = formula_divisor(pooling, 1, positions->first[Y] + y);
        for (int64_t x = 0; x < columns; x++) {
            factors[y * columns + x] = inverts ? 1 / (of_row * factors[x]) : of_row * factors[x];
        }
    }
}

static uint32_t first_place(const struct unc_pooling *pooling, int64_t z, int64_t y, int64_t x) {
    return ((uint32_t)z * (uint32_t)pooling->window[1].pixels + (uint32_t)y) *
               (uint32_t)pooling->window[2].pixels +
           (uint32_t)x;
}

static struct unc_buffer buffer_for(const struct work *work, const struct unc_box *box,
                                    void *data) {
    const int64_t width = work->tile.width;
    return (struct unc_buffer){
        data, {[GROUP] = 1, [Y] = box->count[X] * width, [X] = width}, GROUP, true};
}

/* Spare lanes are computed with the rest, so they must hold something. */
static void load(const struct work *work, const struct unc_problem *moves, int operand,
                 const struct unc_box *patch, void *to) {
    const struct unc_buffer buffer = buffer_for(work, patch, to);
    if (work->tile.lanes % work->job->kernels->lanes) {
        memset(to, 0, (size_t)(patch->count[Y] * buffer.stride[Y] * unc_sum_bytes(moves)));
    }
    unc_load_box(moves, &buffer, &work->job->tensor[operand], patch);
}

static void add_patch(struct work *work, const struct unc_box *patch) {
    const struct job *job = work->job;
    const struct unc_pooling *pooling = job->pooling;
    const int64_t *pixel = formula_is_gradient(pooling) ? work->box.first : patch->first;
    load(work, &job->of_values, SOURCE, patch, work->memory->patch);
    if (pooling->function == UNC_POOLING_MAX_GRADIENT) {
        load(work, &job->of_places, PLACES, patch, work->memory->patch_places);
    } else if (pooling->function == UNC_POOLING_AVERAGE_GRADIENT) {
        find_factors(work, patch);
    }
    work->tile.patch_columns = patch->count[X];
    work->tile.origin = first_place(pooling, pixel[POSITION], pixel[Y], pixel[X]);
    job->kernels->add_patch(&work->tile);
}

/* A patch has whole rows, or else a part of one. */
static void add_slice(struct work *work, int64_t depth) {
    const struct side *rows = &work->side[0], *columns = &work->side[1];
    const int64_t points = PATCH / work->tile.width;
    const int64_t most_rows = unc_max(points / unc_max(columns->high - columns->low, 1), 1);
    struct unc_box patch = work->box;
    patch.first[POSITION] = depth;
    for (int64_t y = rows->low; y < rows->high; y += most_rows) {
        const bool any = clip_side(work, &patch, 0, y, most_rows);
        for (int64_t x = columns->low; any && x < columns->high; x += points) {
            if (clip_side(work, &patch, 1, x, points)) {
                add_patch(work, &patch);
            }
        }
    }
}

static void run_tile(struct work *work) {
    const struct job *job = work->job;
    const struct unc_pooling *pooling = job->pooling;
    const struct unc_box *box = &work->box;
    struct unc_pooling_tile *tile = &work->tile;
    const bool is_max = pooling->function == UNC_POOLING_MAX;
    const struct formula_span depths =
        formula_span_of(pooling, 0, box->first[POSITION], job->step[0]);
    tile->lanes = box->count[GROUP];
    for (int i = 0; i < 2; i++) {
        find_side(work, i);
        tile->count[i] = box->count[Y + i];
        tile->spans[i] = work->side[i].spans;
    }
    if (is_max) {
        tile->origin = first_place(pooling, depths.first, 0, 0);
        job->kernels->start_maxima(tile, formula_least_integer(pooling->type));
    } else {
        memset(tile->values, 0,
               (size_t)(tile->count[0] * tile->count[1] * tile->width) * sizeof(double));
    }
    for (int64_t k = 0; k < depths.count; k++) {
        add_slice(work, depths.first + k * job->step[0]);
    }
    if (pooling->function == UNC_POOLING_AVERAGE) {
        find_factors(work, box);
    }
    if (!is_max) {
        job->kernels->finish_sums(tile);
    } else if (job->tensor[PLACES].data) {
        const struct unc_buffer places = buffer_for(work, box, tile->places);
        unc_store_box(&job->of_places, &job->tensor[PLACES], &places, box);
    }
    const struct unc_buffer values = buffer_for(work, box, tile->values);
    unc_store_box(&job->of_values, &job->tensor[RESULT], &values, box);
}

static const int tile_order[] = {Y, POSITION, GROUP, IMAGE, X};

static void run_chunk(void *argument, int64_t chunk) {
    struct job *job = argument;
    struct memory *memory = unc_thread_memory(UNC_FOR_CHUNK, sizeof *memory);
    if (!memory) {
        atomic_store_explicit(&job->out_of_memory, true, memory_order_relaxed);
        return;
    }
    struct work work = {.job = job,
                        .memory = memory,
                        .side = {{-1, 0, 0, memory->spans[0], memory->spans[1]},
                                 {-1, 0, 0, memory->spans[2], memory->spans[3]}},
                        .tile = {.function = job->pooling->function,
                                 .type = job->of_values.sum,
                                 .width = job->block[GROUP],
                                 .values = (char *)memory->values,
                                 .places = memory->places,
                                 .step = {job->step[1], job->step[2]},
                                 .patch = (const char *)memory->patch,
                                 .patch_places = memory->patch_places,
                                 .pitch = (uint32_t)job->pooling->window[2].pixels,
                                 .factors = memory->factors}};
    const int64_t end = unc_min((chunk + 1) * job->chunk_tiles, job->tiles);
    for (int64_t tile = chunk * job->chunk_tiles; tile < end; tile++) {
        int64_t number = tile;
        work.box = job->all;
        for (int i = 0; i < UNC_POOLING_AXES; i++) {
            number = unc_cut_axis(&work.box, tile_order[i], job->block[tile_order[i]], number);
        }
        run_tile(&work);
    }
}

static void choose_tiles(struct job *job) {
    const int64_t *extent = job->all.count, lanes = job->kernels->lanes;
    const int64_t widest = job->tensor[SOURCE].stride[GROUP] == 1 ? DENSE_VECTORS * lanes : lanes;
    int64_t *block = job->block;
    block[IMAGE] = block[POSITION] = 1;
    block[GROUP] = unc_round_up(unc_even_block(extent[GROUP], widest), lanes);
    const int64_t points = TILE / block[GROUP];
    block[X] = unc_even_block(extent[X], points / unc_min(extent[Y], LEAST_ROWS));
    block[Y] = unc_even_block(extent[Y], points / block[X]);
    job->tiles = 1;
    for (int i = 0; i < UNC_POOLING_AXES; i++) {
        job->tiles *= unc_divide_up(extent[tile_order[i]], block[tile_order[i]]);
    }
    int64_t elements = extent[IMAGE] * extent[GROUP];
    for (int i = 0; i < DIMENSIONS; i++) {
        elements = unc_min(elements, INT32_MAX) *
                   unc_max(job->pooling->window[i].pixels, job->pooling->window[i].positions);
    }
    job->chunk_tiles = unc_divide_up(job->tiles, unc_divide_up(elements, CHUNK));
}

unc_status unc_cpu_pooling(const struct unc_pooling *pooling, void *const *data) {
    if (unc_scatter_suits(pooling)) {
        return unc_scatter_maxima(pooling, data);
    }
    static const int axes[UNC_POOLING_AXES] = {IMAGE, GROUP, POSITION, Y, X};
    const struct unc_convolution_kernels *moves =
        UNC_ISA_PICK(unc_cpu_isa(), unc_convolution_kernels);
    struct job job = {.pooling = pooling,
                      .kernels = UNC_ISA_PICK(unc_cpu_isa(), unc_pooling_kernels),
                      .of_values = {.kernels = moves, .sum = unc_sum_type_of(pooling->type)},
                      .of_places = {.kernels = moves, .sum = UNC_SUM_F32},
                      .all.count = {[IMAGE] = pooling->images, [GROUP] = pooling->channels}};
    for (int operand = 0; operand < UNC_POOLING_OPERANDS; operand++) {
        /* A move of floats keeps their bits. */
        job.tensor[operand].type = operand == PLACES ? UNC_F32 : pooling->type;
        job.tensor[operand].data = data[operand];
        for (int i = 0; i < UNC_POOLING_AXES; i++) {
            job.tensor[operand].stride[axes[i]] = pooling->stride[operand][i];
        }
    }
    for (int i = 0; i < DIMENSIONS; i++) {
        job.all.count[POSITION + i] = formula_result_extent(pooling, i);
        job.step[i] = formula_span_step(pooling, i);
    }
    choose_tiles(&job);
    unc_pool_for(unc_divide_up(job.tiles, job.chunk_tiles), run_chunk, &job);
    return job.out_of_memory
               ? unc_fail(UNC_NO_MEMORY, "the host has no memory for a pooling's buffers")
               : UNC_OK;
}
