/* The threads divide the list. */
#include "cpu/index/gather.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/place.h"
#include "pool/pool.h"

enum { LIST = UNC_INDEX_LIST, TABLE = UNC_INDEX_TABLE, INDICES = UNC_INDEX_INDICES };

/* A chunk moves about this many bytes, which takes longer than handing it to a thread. An item
 * counts for at least ITEM_COST of them, as finding it costs more than moving it. */
enum { CHUNK_BYTES = 64 << 10, ITEM_COST = 16 };

struct job {
    const struct unc_index *index;
    void *const *data;
    struct unc_space space; /* of items */
    int64_t bytes;          /* in an item: an element, or a run that is dense on both sides */
    int64_t items, share;   /* in all, and in a chunk */
};

/* Items along the last axis. Steps are in bytes, but for the indices'. */
struct run {
    char *list;
    const char *table, *indices;
    unc_dtype index_type;
    int64_t count, list_step, table_step, index_stride, value_step;
    uint64_t extent;
};

static inline __attribute__((always_inline)) void move_items(struct run run, size_t bytes) {
    for (int64_t i = 0; i < run.count; i++) {
        int64_t value = unc_index_value(run.index_type, run.indices, i * run.index_stride);
        /* Checked again, as a program may race with us for its indices. */
        if ((uint64_t)value < run.extent) {
            memcpy(run.list + i * run.list_step,
                   run.table + i * run.table_step + value * run.value_step, bytes);
        }
    }
}

static void move_run(const struct run *run, int64_t bytes) {
    switch (bytes) {
    case 1:
        move_items(*run, 1);
        break;
    case 2:
        move_items(*run, 2);
        break;
    case 4:
        move_items(*run, 4);
        break;
    case 8:
        move_items(*run, 8);
        break;
    default:
        move_items(*run, bytes);
    }
}

/* Before `count` indices go to places anywhere in a dense row of the table, which the processor
 * could not foresee. It is fetched if they will reach most of it, and the cache can hold it. */
static void prefetch_row(const struct unc_index *index, const char *row, int64_t count) {
    enum { LINE = 64, MOST_BYTES = 16 << 10 };
    const int64_t bytes =
        index->stride == 1 && index->extent <= MOST_BYTES ? index->extent * index->size : 0;
    for (int64_t at = 0; bytes <= MOST_BYTES && bytes <= count * LINE && at < bytes; at += LINE) {
        __builtin_prefetch(row + at);
    }
}

static void move_chunk(void *argument, int64_t chunk) {
    const struct job *job = argument;
    const struct unc_index *index = job->index;
    const struct unc_space *space = &job->space;
    struct run run = {
        .index_type = index->index_type,
        .list_step = unc_space_last_stride(space, LIST) * index->size,
        .table_step = unc_space_last_stride(space, TABLE) * index->size,
        .index_stride = unc_space_last_stride(space, INDICES),
        .value_step = index->stride * index->size,
        .extent = index->extent,
    };
    const int64_t end = unc_min((chunk + 1) * job->share, job->items);
    for (int64_t item = chunk * job->share; item < end; item += run.count) {
        int64_t at[3];
        run.count = unc_min(unc_space_place(space, item, 3, at), end - item);
        run.list = (char *)job->data[LIST] + at[LIST] * index->size;
        run.table = (char *)job->data[TABLE] + at[TABLE] * index->size;
        run.indices = (char *)job->data[INDICES] + at[INDICES] * unc_dtype_size(run.index_type);
        prefetch_row(index, run.table, run.count);
        move_run(&run, job->bytes);
    }
}

/* Makes a dense last axis into items. A long one is halved while it can be, to give threads more
 * pieces than a few picks would. */
static void join_last_axis(struct job *job) {
    struct unc_space *space = &job->space;
    const int last = space->rank - 1;
    if (space->stride[LIST][last] != 1 || space->stride[TABLE][last] != 1 ||
        space->stride[INDICES][last] != 0) {
        return;
    }
    int64_t length = space->shape[last];
    int64_t pieces = 1;
    for (; length * job->bytes >= 4 * CHUNK_BYTES && length % 2 == 0; length /= 2) {
        pieces *= 2;
    }
    job->bytes *= length;
    space->shape[last] = pieces;
    space->stride[LIST][last] = space->stride[TABLE][last] = length;
    space->rank -= pieces == 1 && last > 0;
}

void unc_index_gather(const struct unc_index *index, void *const *data) {
    struct job job = {.index = index, .data = data, .space = index->space, .bytes = index->size};
    join_last_axis(&job);
    job.items = job.share = unc_space_count(&job.space);
    const int64_t chunks = job.bytes > ITEM_COST ? job.items * job.bytes / CHUNK_BYTES
                                                 : job.items / (CHUNK_BYTES / ITEM_COST);
    if (chunks <= 1) {
        move_chunk(&job, 0);
    } else {
        job.share = unc_divide_up(job.items, chunks);
        unc_pool_for(unc_divide_up(job.items, job.share), move_chunk, &job);
    }
}
