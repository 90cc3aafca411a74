/* The element-wise primitive: cuts its space into boxes, and shares them among the threads. No two
 * boxes share an element, and how they are cut changes no result. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "cpu/map/box.h"
#include "cpu/primitives.h"
#include "pool/pool.h"

/* In bytes of all operands together. On Zen 4 a second thread pays from twice LEAST_CHUNK, and a
 * chunk costs about 0.15 us to start. A thread that is held up leaves its later chunks to others.
 */
enum { LEAST_CHUNK = 32 * 1024, FAIR_CHUNK = 96 * 1024, MOST_CHUNK = 1024 * 1024 };
enum { CHUNKS_PER_THREAD = 4 };

/* In sharing work, each further instruction counts as this many bytes of an element. */
enum { INSTRUCTION_BYTES = 4 };

/* Rows shorter than this cost more to start than to stage, and ragged ones cost more to start. */
enum { SHORT_ROW = 64, SHORT_RAGGED_ROW = 256, UNIFORM_ROW = 256 };

struct walk {
    struct unc_bound_program bound;
    void *const *data;
    bool copies, staged, stream;
    int rank;
    const int64_t *shape;
    int64_t stride[UNC_SPACE_OPERANDS][UNC_MAX_RANK]; /* in bytes */
    int64_t extent[UNC_MAX_RANK];                     /* of a whole box */
    int64_t across[UNC_MAX_RANK];                     /* boxes along each axis */
    int order[UNC_MAX_RANK]; /* in which boxes follow, fastest axis first */
    int64_t boxes, boxes_per_chunk;
    uint8_t buffer[UNC_SPACE_OPERANDS]; /* if it is staged */
    int64_t room;                       /* and the elements in a buffer */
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
static void order_by_stride(const struct walk *walk, int operand, int *order) {
    const int64_t *stride = walk->stride[operand];
    for (int i = 0; i < walk->rank; i++) {
        int axis = walk->rank - 1 - i;
        int at = i;
        for (; at > 0 &&
               (uint64_t)llabs(stride[order[at - 1]]) - 1 > (uint64_t)llabs(stride[axis]) - 1;
             at--) {
            order[at] = order[at - 1];
        }
        order[at] = axis;
    }
}

/* Otherwise, the inputs that stand still along a row are noted as `uniform`. */
static bool needs_staging(const struct walk *walk, unsigned *uniform) {
    const int last = walk->rank - 1;
    const int64_t length = walk->shape[last];
    for (int i = 0; i < walk->bound.operands; i++) {
        const int64_t stride = walk->stride[i][last], size = walk->bound.size[i];
        if (stride != size && (stride != 0 || size > 8 || (last > 0 && length < UNIFORM_ROW))) {
            return true;
        }
        *uniform |= (unsigned)(stride == 0) << i;
    }
    return walk->bound.program->iotas ||
           (last > 0 && length < (length % UNC_MAP_GRAIN ? SHORT_RAGGED_ROW : SHORT_ROW));
}

/* Two inputs with half of the room each crowd each other out of the cache, and took a third longer.
 */
static void find_room(struct walk *walk) {
    const int buffers = unc_box_buffers(&walk->bound, walk->buffer);
    const int shares = walk->bound.operands <= 2 ? 2 : buffers <= 4 ? 4 : UNC_SPACE_OPERANDS;
    walk->room = UNC_BOX_ROOM / shares / walk->bound.widest;
}

/* A staged box reaches equally far along the output's memory and along the input's, so that both
 * use whole lines; and the next box carries on along the input's, which is what is prefetched. */
static void cut_for_staging(struct walk *walk) {
    /* Of several inputs, the last that is neither consecutive nor repeated along a row. */
    int input = walk->bound.operands - 1;
    for (; input > 1 && walk->bound.program->read >> (input - 1) & 1; input--) {
        int64_t stride = walk->stride[input][walk->rank - 1];
        if (stride != 0 && stride != walk->bound.size[input]) {
            break;
        }
    }
    const int64_t room = walk->room;
    int along_output[UNC_MAX_RANK];
    order_by_stride(walk, 0, along_output);
    order_by_stride(walk, input, walk->order);
    for (int64_t wanted = UNC_MAP_GRAIN; wanted <= room; wanted *= 2) {
        widen(walk, along_output, wanted, room);
        widen(walk, walk->order, wanted, room);
    }
}

static void run_box(const struct walk *walk, struct unc_tiles *tiles, const struct unc_box *box) {
    if (walk->copies) {
        unc_box_copy_rows(&walk->bound, box);
    } else {
        (walk->staged ? unc_box_run_staged : unc_box_run_by_rows)(&walk->bound, tiles, box);
    }
}

static void run_numbered_box(const struct walk *walk, struct unc_tiles *tiles, int64_t number) {
    struct unc_box box = {
        .rank = walk->rank, .stride = walk->stride, .buffer = walk->buffer, .stream = walk->stream};
    int64_t start[UNC_MAX_RANK];
    int onward = -1;
    for (int i = 0; i < walk->rank; i++) {
        int axis = walk->order[i];
        start[axis] = number % walk->across[axis] * walk->extent[axis];
        number /= walk->across[axis];
        box.extent[axis] = unc_min(walk->extent[axis], walk->shape[axis] - start[axis]);
        onward = onward < 0 && walk->across[axis] > 1 ? axis : onward;
    }
    for (int i = 0; i < walk->bound.operands; i++) {
        uintptr_t at = (uintptr_t)walk->data[i]; /* an iota's is a number */
        for (int axis = 0; axis < walk->rank; axis++) {
            at += start[axis] * walk->stride[i][axis];
        }
        box.data[i] = (char *)at;
        box.ahead[i] = onward < 0 ? 0 : walk->extent[onward] * walk->stride[i][onward];
    }
    run_box(walk, tiles, &box);
}

static void run_chunk(void *argument, int64_t chunk) {
    const struct walk *walk = argument;
    struct unc_tiles tiles;
    tiles.filled = 0;
    int64_t end = unc_min((chunk + 1) * walk->boxes_per_chunk, walk->boxes);
    for (int64_t number = chunk * walk->boxes_per_chunk; number < end; number++) {
        run_numbered_box(walk, &tiles, number);
    }
    if (walk->stream) {
        walk->bound.movement->fence();
    }
}

/* An output that replaces an input is in the cache already, and streaming would only evict it. */
static bool is_in_place(const struct unc_bound_program *bound, void *const *data) {
    for (int i = 0; i < bound->operands; i++) {
        if (bound->program->read >> i & 1 && data[i] == data[0]) {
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

/* For a space too small to share, which is most of what decoding a model asks for. Not inlined, so
 * that its tiles and a chunk's are never on the stack together. */
__attribute__((noinline)) static void run_as_one_box(const struct walk *walk) {
    struct unc_tiles tiles;
    tiles.filled = 0;
    if (walk->rank == 1 && !walk->staged) {
        struct unc_span span;
        span.count = walk->shape[0];
        span.stream = false;
        for (int i = 0; i < walk->bound.operands; i++) {
            span.data[i] = walk->data[i];
            span.ahead[i] = 0;
        }
        unc_program_run(&walk->bound, &tiles, &span);
        return;
    }
    struct unc_box box = {.rank = walk->rank, .stride = walk->stride, .buffer = walk->buffer};
    for (int axis = 0; axis < walk->rank; axis++) {
        box.extent[axis] = walk->shape[axis];
    }
    for (int i = 0; i < walk->bound.operands; i++) {
        box.data[i] = walk->data[i];
    }
    run_box(walk, &tiles, &box);
}

static bool is_one_short_run(const struct unc_map *map) {
    const struct unc_space *space = &map->space;
    int64_t element_bytes = 0;
    for (int i = 0; i < space->operands; i++) {
        if (space->stride[i][0] != 1) {
            return false;
        }
        element_bytes += unc_dtype_size(map->program.type[i]);
    }
    return space->rank == 1 && space->shape[0] > 0 &&
           space->shape[0] * element_bytes < 2 * LEAST_CHUNK;
}

unc_status unc_cpu_map(const struct unc_map *map, void *const *data) {
    const struct unc_space *space = &map->space;
    if (is_one_short_run(map) && unc_program_run_directly(&map->program, data, space->shape[0])) {
        return UNC_OK;
    }
    struct walk walk;
    unc_program_bind(&walk.bound, &map->program, space->operands);
    walk.data = data;
    walk.rank = space->rank;
    walk.shape = space->shape;
    int64_t element_bytes = 0;
    for (int i = 0; i < space->operands; i++) {
        const int64_t unit = map->program.iotas >> i & 1 ? 1 : walk.bound.size[i];
        element_bytes += walk.bound.size[i];
        for (int axis = 0; axis < walk.rank; axis++) {
            walk.stride[i][axis] = space->stride[i][axis] * unit;
        }
    }
    const int64_t count = unc_space_count(space);
    const int64_t bytes = count * element_bytes; /* the output exists, so this cannot overflow */
    const int64_t work = bytes + count * (map->program.length - 1) * INSTRUCTION_BYTES;
    unsigned uniform = 0;
    const int last = walk.rank - 1;
    /* torch_npu updates a tensor by passing it as both self and out, which plans such a copy. */
    const bool is_copy = walk.bound.moves_bytes && space->operands == 2 && !map->program.iotas;
    if (is_copy && data[0] == data[1]) {
        return UNC_OK;
    }
    walk.copies = is_copy && last > 0 && space->stride[0][last] == 1 && space->stride[1][last] == 1;
    walk.staged = !walk.copies && needs_staging(&walk, &uniform);
    unc_program_place(&walk.bound, walk.staged ? 0 : uniform);
    if (walk.staged) {
        find_room(&walk);
    }
    if (work < 2 * LEAST_CHUNK && (!walk.staged || count <= walk.room)) {
        run_as_one_box(&walk);
        return UNC_OK;
    }
    walk.stream = unc_cpu_streams(bytes) && !is_in_place(&walk.bound, data);

    int64_t per_chunk = unc_round_up(unc_divide_up(count, chunks_for(work)), UNC_MAP_GRAIN);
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
