/* The element-wise primitive: cuts its space into boxes, and shares them among the threads. No two
 * boxes share an element, and how they are cut changes no result. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "cpu/map/box.h"
#include "cpu/map/sequence.h"
#include "pool/pool.h"

/* In bytes of all operands together. On Zen 4 a second thread pays from twice LEAST_CHUNK, and a
 * chunk costs about 0.15 us to start. A thread that is held up leaves its later chunks to others.
 */
enum { LEAST_CHUNK = 32 * 1024, FAIR_CHUNK = 96 * 1024, MOST_CHUNK = 1024 * 1024 };
enum { CHUNKS_PER_THREAD = 4 };

/* Rows shorter than this cost more to start than to stage, and ragged ones cost more to start. */
enum { SHORT_ROW = 64, SHORT_RAGGED_ROW = 256 };

struct walk {
    struct unc_map_dense dense;
    void *const *data;
    bool staged, stream;
    int rank;
    const int64_t *shape;
    int64_t step[UNC_SPACE_OPERANDS][UNC_MAX_RANK]; /* in bytes */
    int64_t extent[UNC_MAX_RANK];                   /* of a whole box */
    int64_t across[UNC_MAX_RANK];                   /* boxes along each axis */
    int order[UNC_MAX_RANK];                        /* in which boxes follow, fastest axis first */
    int64_t boxes, boxes_per_chunk;
};

static int64_t box_count(const struct walk *walk) {
    int64_t count = 1;
    for (int axis = 0; axis < walk->rank; axis++) {
        count *= walk->extent[axis];
    }
    return count;
}

/* Widens the box along the axes in `order`, each only once the one before is whole, until they
 * span `wanted` elements or the box holds `room`. */
static void widen(struct walk *walk, const int *order, int64_t wanted, int64_t room) {
    for (int i = 0; i < walk->rank; i++) {
        int axis = order[i];
        int64_t extent = unc_min(wanted, room / (box_count(walk) / walk->extent[axis]));
        if (extent < walk->shape[axis]) {
            extent -= extent > UNC_MAP_GRAIN ? extent % UNC_MAP_GRAIN : 0;
            walk->extent[axis] = extent > walk->extent[axis] ? extent : walk->extent[axis];
            return;
        }
        walk->extent[axis] = walk->shape[axis];
        wanted = unc_divide_up(wanted, walk->shape[axis]);
    }
}

/* The axes as an operand lies in memory, innermost first. Those it does not move along come last.
 */
static void order_by_step(const struct walk *walk, int operand, int *order) {
    const int64_t *step = walk->step[operand];
    for (int i = 0; i < walk->rank; i++) {
        int axis = walk->rank - 1 - i;
        int at = i;
        for (; at > 0 && (uint64_t)llabs(step[order[at - 1]]) - 1 > (uint64_t)llabs(step[axis]) - 1;
             at--) {
            order[at] = order[at - 1];
        }
        order[at] = axis;
    }
}

static bool needs_staging(const struct walk *walk) {
    int last = walk->rank - 1;
    for (int i = 0; i < walk->dense.operands; i++) {
        if (walk->step[i][last] != walk->dense.size[i]) {
            return true;
        }
    }
    int64_t length = walk->shape[last];
    return last > 0 && length < (length % UNC_MAP_GRAIN ? SHORT_RAGGED_ROW : SHORT_ROW);
}

/* In elements. Two inputs at full size crowd each other out of the cache, and took a third longer.
 */
static int64_t staging_room(const struct unc_map_dense *dense) {
    return UNC_BOX_STAGE / dense->widest / (dense->operands > 2 ? 2 : 1);
}

/* A staged box reaches equally far along the output's memory and along the input's, so that both
 * use whole lines; and the next box carries on along the input's, which is what is prefetched. */
static void cut_for_staging(struct walk *walk) {
    const struct unc_map_dense *dense = &walk->dense;
    /* Of several inputs, the last that is neither consecutive nor repeated along a row. */
    int input = dense->operands - 1;
    for (; input > dense->outputs; input--) {
        int64_t step = walk->step[input][walk->rank - 1];
        if (step != 0 && step != dense->size[input]) {
            break;
        }
    }
    int64_t room = staging_room(dense);
    int along_output[UNC_MAX_RANK];
    order_by_step(walk, 0, along_output);
    order_by_step(walk, input, walk->order);
    for (int64_t wanted = UNC_MAP_GRAIN; wanted <= room; wanted *= 2) {
        widen(walk, along_output, wanted, room);
        widen(walk, walk->order, wanted, room);
    }
}

static void run_box(const struct walk *walk, int64_t number) {
    struct unc_box box = {.rank = walk->rank, .step = walk->step, .stream = walk->stream};
    int64_t start[UNC_MAX_RANK];
    int onward = -1;
    for (int i = 0; i < walk->rank; i++) {
        int axis = walk->order[i];
        start[axis] = number % walk->across[axis] * walk->extent[axis];
        number /= walk->across[axis];
        box.extent[axis] = unc_min(walk->extent[axis], walk->shape[axis] - start[axis]);
        onward = onward < 0 && walk->across[axis] > 1 ? axis : onward;
    }
    for (int i = 0; i < walk->dense.operands; i++) {
        box.data[i] = walk->data[i];
        for (int axis = 0; axis < walk->rank; axis++) {
            box.data[i] += start[axis] * walk->step[i][axis];
        }
        box.ahead[i] = onward < 0 ? 0 : walk->extent[onward] * walk->step[i][onward];
    }
    (walk->staged ? unc_box_apply_staged : unc_box_apply_by_rows)(&walk->dense, &box);
}

static void run_chunk(void *argument, int64_t chunk) {
    const struct walk *walk = argument;
    int64_t end = unc_min((chunk + 1) * walk->boxes_per_chunk, walk->boxes);
    for (int64_t number = chunk * walk->boxes_per_chunk; number < end; number++) {
        run_box(walk, number);
    }
    if (walk->stream) {
        walk->dense.movement->fence();
    }
}

/* An output that replaces an input is in the cache already, and streaming would only evict it. */
static bool is_in_place(const struct unc_map_dense *dense, void *const *data) {
    for (int i = dense->outputs; i < dense->operands; i++) {
        if (data[i] == data[0]) {
            return true;
        }
    }
    return false;
}

/* The same number for each thread that is worth waking. */
static int64_t chunks_for(int64_t bytes) {
    int64_t threads = unc_min(bytes / LEAST_CHUNK, unc_pool_threads());
    if (threads < 1) {
        return 1;
    }
    int64_t share = bytes / threads;
    int64_t fair = unc_min(1 + share / FAIR_CHUNK, CHUNKS_PER_THREAD);
    return threads * (share / MOST_CHUNK > fair ? share / MOST_CHUNK : fair);
}

/* For a space too small to share, which is most of what decoding a model asks for. */
static void run_whole(const struct walk *walk) {
    if (walk->rank == 1 && !walk->staged) {
        struct unc_map_run run = {.count = walk->shape[0]};
        for (int i = 0; i < walk->dense.operands; i++) {
            run.data[i] = walk->data[i];
        }
        unc_map_dense_apply(&walk->dense, &run);
        return;
    }
    struct unc_box box = {.rank = walk->rank, .step = walk->step};
    for (int axis = 0; axis < walk->rank; axis++) {
        box.extent[axis] = walk->shape[axis];
    }
    for (int i = 0; i < walk->dense.operands; i++) {
        box.data[i] = walk->data[i];
    }
    (walk->staged ? unc_box_apply_staged : unc_box_apply_by_rows)(&walk->dense, &box);
}

unc_status unc_cpu_map(const struct unc_map *map, void *const *data) {
    const struct unc_space *space = &map->space;
    struct walk walk;
    if (map->function == UNC_MAP_SEQUENCE) {
        unc_map_sequence(map, data[0]);
        return UNC_OK;
    }
    unc_map_dense_bind(&walk.dense, map);
    walk.data = data;
    walk.rank = space->rank;
    walk.shape = space->shape;
    int64_t element_bytes = 0;
    for (int i = 0; i < walk.dense.operands; i++) {
        element_bytes += walk.dense.size[i];
        for (int axis = 0; axis < walk.rank; axis++) {
            walk.step[i][axis] = space->stride[i][axis] * walk.dense.size[i];
        }
    }
    int64_t count = unc_space_count(space);
    int64_t bytes = count * element_bytes; /* the output exists, so this is far from overflow */
    walk.staged = needs_staging(&walk);
    if (bytes < 2 * LEAST_CHUNK && (!walk.staged || count <= staging_room(&walk.dense))) {
        run_whole(&walk);
        return UNC_OK;
    }
    walk.stream = unc_cpu_streams(bytes) && !is_in_place(&walk.dense, data);

    int64_t per_chunk = unc_round_up(unc_divide_up(count, chunks_for(bytes)), UNC_MAP_GRAIN);
    for (int axis = 0; axis < walk.rank; axis++) {
        walk.extent[axis] = 1;
        walk.order[axis] = walk.rank - 1 - axis;
    }
    if (walk.staged) {
        cut_for_staging(&walk);
    } else {
        widen(&walk, walk.order, per_chunk, per_chunk);
    }
    walk.boxes = 1;
    for (int axis = 0; axis < walk.rank; axis++) {
        walk.across[axis] = unc_divide_up(walk.shape[axis], walk.extent[axis]);
        walk.boxes *= walk.across[axis];
    }
    walk.boxes_per_chunk = walk.staged ? unc_divide_up(per_chunk, box_count(&walk)) : 1;
    unc_pool_for(unc_divide_up(walk.boxes, walk.boxes_per_chunk), run_chunk, &walk);
    return UNC_OK;
}
