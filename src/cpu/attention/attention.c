/* Cuts attention into tiles, and shares those among threads. */
#include <stdatomic.h>

#include "cpu/attention/gradient.h"
#include "cpu/attention/kernels.h"
#include "cpu/cpu.h"
#include "cpu/primitives.h"
#include "pool/memory.h"
#include "pool/pool.h"
#include "prim/pages.h"

enum {
    /* A prefill's tile takes as long with one row as with all, and as long as decoding 32 rows. */
    PREFILL_FROM_ROWS = 32,

    /* With fewer decoding tiles than this, their keys are cut into parts so that threads have work.
     */
    ENOUGH_CHUNKS = 64,
    LEAST_PART_KEYS = 256,

    /* Blocks are added up over so many keys, and then such segments are, so that the error of a sum
     * hardly grows with its length. */
    SEGMENT_KEYS = 64 * UNC_BLOCK_KEYS
};

struct job {
    const struct unc_attention *attention;
    void *const *data;
    const struct unc_attention_kernels *kernels;
    bool prefills;
    bool needs_f64;
    int64_t per_head; /* tiles for one key head */
    int64_t per_query, tiles, parts, part_keys;
    int64_t scratch_bytes, partials_bytes, gathered_bytes; /* of a tile */
    char *parts_partials;      /* by part and tile; null if there is one part */
    atomic_bool out_of_memory; /* relaxed: read after the loop */
};

/* Under a causal mask a prefill's last tiles are the longest, so they come first. In decoding, a
 * query's heads are shared evenly among its tiles. */
static struct unc_rows rows_of(const struct job *job, int64_t tile) {
    const struct unc_attention *attention = job->attention;
    const int64_t head = tile / job->per_head, within = tile % job->per_head;
    const int64_t group = attention->group;
    int64_t first, count;
    if (job->prefills) {
        first = (job->per_head - 1 - within) * UNC_PREFILL_ROWS;
        count = unc_min(attention->queries * group - first, UNC_PREFILL_ROWS);
    } else {
        const int64_t share = within % job->per_query, least = group / job->per_query;
        const int64_t larger = group % job->per_query;
        first = within / job->per_query * group + share * least + unc_min(share, larger);
        count = least + (share < larger);
    }
    return (struct unc_rows){
        attention,
        job->data,
        head / attention->key_heads,
        head % attention->key_heads,
        first,
        (int)count,
        unc_attention_band(attention, first / group, (first + count - 1) / group),
        NULL};
}

/* The kernel's scratch, two sets of partial results, and the rows' room to gather in. */
static char *find_memory(struct job *job, struct unc_rows *rows) {
    const int64_t before = job->scratch_bytes + 2 * job->partials_bytes;
    char *memory = unc_thread_memory(UNC_FOR_CHUNK, (size_t)(before + job->gathered_bytes));
    if (!memory) {
        atomic_store_explicit(&job->out_of_memory, true, memory_order_relaxed);
        return NULL;
    }
    rows->gathered = job->gathered_bytes ? memory + before : NULL;
    return memory;
}

static void merge_rows(const struct job *job, const struct unc_rows *rows, void *totals,
                       void *more) {
    for (int r = 0; r < rows->count; r++) {
        job->kernels->merge(unc_partial_at(job->attention, totals, r),
                            unc_partial_at(job->attention, more, r), job->attention->value_size);
    }
}

static void run_tile(void *argument, int64_t chunk) {
    struct job *job = argument;
    struct unc_rows rows = rows_of(job, chunk % job->tiles);
    char *memory = find_memory(job, &rows);
    if (!memory) {
        return;
    }
    if (job->needs_f64) {
        job->kernels->finish(&rows, NULL);
        return;
    }
    char *more = memory + job->scratch_bytes;
    void *totals = job->parts_partials ? job->parts_partials + chunk * job->partials_bytes
                                       : more + job->partials_bytes;
    if (job->parts > 1) {
        rows.keys.begin += chunk / job->tiles * job->part_keys;
        rows.keys.end = unc_min(rows.keys.end, rows.keys.begin + job->part_keys);
    }
    struct unc_rows segment = rows;
    do {
        const bool is_first = segment.keys.begin == rows.keys.begin;
        void *partials = is_first ? totals : more;
        if (job->prefills) {
            /* Cut at the same keys in every tile, a row's bits do not depend on its neighbours. */
            segment.keys.end =
                unc_min(rows.keys.end, (segment.keys.begin | (SEGMENT_KEYS - 1)) + 1);
            job->kernels->prefill(&segment, partials, (float *)memory);
        } else {
            segment.keys.end = unc_min(rows.keys.end, segment.keys.begin + SEGMENT_KEYS);
            job->kernels->decode(&segment, partials);
        }
        if (!is_first) {
            merge_rows(job, &rows, totals, more);
        }
        segment.keys.begin = segment.keys.end;
    } while (segment.keys.begin < rows.keys.end);
    if (job->parts == 1) {
        job->kernels->finish(&rows, totals);
    }
}

static void join_parts(struct job *job) {
    for (int64_t tile = 0; tile < job->tiles; tile++) {
        struct unc_rows rows = rows_of(job, tile);
        char *totals = job->parts_partials + tile * job->partials_bytes;
        for (int64_t part = 1; part < job->parts; part++) {
            merge_rows(job, &rows, totals, totals + part * job->tiles * job->partials_bytes);
        }
        if (find_memory(job, &rows)) {
            job->kernels->finish(&rows, (struct unc_partial *)totals);
        }
    }
}

static void cut_into_tiles(struct job *job) {
    const struct unc_attention *attention = job->attention;
    const int64_t rows = attention->queries * attention->group;
    job->prefills = rows >= PREFILL_FROM_ROWS || attention->drops;
    job->per_query = unc_divide_up(attention->group, job->kernels->decode_rows);
    job->per_head =
        job->prefills ? unc_divide_up(rows, UNC_PREFILL_ROWS) : job->per_query * attention->queries;
    job->tiles = job->per_head * attention->key_heads * attention->batch;
    job->parts = 1;
    if (!job->prefills && !job->needs_f64) {
        int64_t reach =
            unc_max(unc_min(attention->keys, attention->last - attention->first + 1), 1);
        int64_t part_keys = unc_divide_up(reach, unc_divide_up(ENOUGH_CHUNKS, job->tiles));
        job->part_keys = unc_round_up(unc_max(part_keys, LEAST_PART_KEYS), UNC_BLOCK_KEYS);
        job->parts = unc_divide_up(reach, job->part_keys);
    }

    const int64_t size = sizeof(float);
    const int64_t value_bytes = unc_round_up(attention->value_size, UNC_WIDEST_VECTOR) * size;
    const int64_t head_bytes =
        unc_round_up(attention->key_size, UNC_WIDEST_VECTOR) * size + value_bytes;
    const bool dense = unc_head_is_dense(attention, UNC_ATTENTION_KEY) &&
                       unc_head_is_dense(attention, UNC_ATTENTION_VALUE);
    job->scratch_bytes =
        job->prefills ? UNC_PREFILL_ROWS * head_bytes + (UNC_BLOCK_KEYS + 1) * value_bytes : 0;
    job->partials_bytes =
        (job->prefills ? UNC_PREFILL_ROWS : UNC_DECODE_ROWS) * unc_partial_bytes(attention);
    job->gathered_bytes = dense ? 0 : UNC_BLOCK_KEYS * head_bytes;
}

unc_status unc_cpu_attention(const struct unc_attention *attention, void *const *data) {
    if (attention->backward) {
        return unc_attention_gradients(attention, data);
    }
    UNC_TRY(unc_pages_check(attention, data));
    struct job job = {.attention = attention,
                      .data = data,
                      .kernels = UNC_ISA_PICK(unc_cpu_isa(), unc_attention_kernels),
                      .needs_f64 = unc_attention_needs_f64(attention)};
    cut_into_tiles(&job);
    if (job.parts > 1) {
        job.parts_partials =
            unc_thread_memory(UNC_FOR_LOOP, (size_t)(job.tiles * job.parts * job.partials_bytes));
        job.out_of_memory = !job.parts_partials;
    }
    if (!job.out_of_memory) {
        unc_pool_for(job.tiles * job.parts, run_tile, &job);
    }
    if (!job.out_of_memory && job.parts > 1) {
        join_parts(&job);
    }
    return job.out_of_memory
               ? unc_fail(UNC_NO_MEMORY, "the host has no memory for attention's running sums")
               : UNC_OK;
}
