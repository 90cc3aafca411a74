/* Cuts attention into tiles or bundles, and shares those among threads. */
#include "cpu/attention/attention.h"

#include <stdatomic.h>

#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "pool/memory.h"
#include "pool/pool.h"
#include "prim/pages.h"

enum {
    /* A tile takes as long with one row as with all, and about as long as 32 rows in bundles. */
    TILES_FROM_ROWS = 32,
    /* With fewer bundles than this, their keys are cut into parts so that threads have work. */
    ENOUGH_CHUNKS = 64,
    LEAST_PART_KEYS = 256,
};

struct job {
    const struct unc_attention *attention;
    void *const *data;
    const struct unc_attention_kernels *kernels;
    int64_t per_head; /* tiles or bundles for one key head */

    /* Of tiles. */
    atomic_bool starved; /* read after the loop, whose end orders it */

    /* Of bundles. */
    int64_t per_query, bundles, parts, part_keys;
    int64_t tally_floats;
    float *tallies; /* by part, bundle and row; null if there is one part */
};

static struct unc_rows rows_of(const struct job *job, int64_t head, int64_t first, int64_t count) {
    const struct unc_attention *attention = job->attention;
    return (struct unc_rows){attention,
                             job->data,
                             head / attention->key_heads,
                             head % attention->key_heads,
                             first,
                             (int)count,
                             unc_attention_band(attention, first / attention->group,
                                                (first + count - 1) / attention->group)};
}

static void run_tile(void *argument, int64_t chunk) {
    struct job *job = argument;
    const struct unc_attention *attention = job->attention;
    /* Under a causal mask the last tiles are the longest, so they come first. */
    int64_t first = (job->per_head - 1 - chunk % job->per_head) * UNC_TILE_ROWS;
    int64_t count = unc_min(attention->queries * attention->group - first, UNC_TILE_ROWS);
    struct unc_rows rows = rows_of(job, chunk / job->per_head, first, count);
    int64_t lines = unc_round_up(attention->key_size, UNC_WIDEST_VECTOR) +
                    unc_round_up(attention->value_size, UNC_WIDEST_VECTOR);
    float *scratch = unc_thread_memory(UNC_FOR_CHUNK, lines * UNC_TILE_ROWS * sizeof(float));
    if (!scratch) {
        atomic_store_explicit(&job->starved, true, memory_order_relaxed);
        return;
    }
    job->kernels->tile(&rows, scratch);
}

/* A query's heads are shared evenly among its bundles. */
static struct unc_rows bundle_of(const struct job *job, int64_t bundle) {
    int64_t group = job->attention->group, within = bundle % job->per_head;
    int64_t share = within % job->per_query, least = group / job->per_query;
    int64_t larger = group % job->per_query;
    int64_t first = within / job->per_query * group + share * least + unc_min(share, larger);
    return rows_of(job, bundle / job->per_head, first, least + (share < larger));
}

static struct unc_tally *tally_of(const struct job *job, float *tallies, int64_t chunk, int row) {
    return (struct unc_tally *)(tallies + (chunk * UNC_BUNDLE_ROWS + row) * job->tally_floats);
}

static void run_bundle(void *argument, int64_t chunk) {
    const struct job *job = argument;
    struct unc_rows rows = bundle_of(job, chunk % job->bundles);
    rows.keys.begin += chunk / job->bundles * job->part_keys;
    rows.keys.end = unc_min(rows.keys.end, rows.keys.begin + job->part_keys);

    float own[UNC_BUNDLE_ROWS * (2 + UNC_ATTENTION_HEAD_LIMIT)];
    struct unc_tally *tallies[UNC_BUNDLE_ROWS];
    for (int r = 0; r < rows.count; r++) {
        tallies[r] =
            job->tallies ? tally_of(job, job->tallies, chunk, r) : tally_of(job, own, 0, r);
    }
    job->kernels->gather(&rows, tallies);
    for (int r = 0; !job->tallies && r < rows.count; r++) {
        job->kernels->finish(&rows, r, tallies[r]);
    }
}

static void join_parts(const struct job *job) {
    for (int64_t bundle = 0; bundle < job->bundles; bundle++) {
        struct unc_rows rows = bundle_of(job, bundle);
        for (int r = 0; r < rows.count; r++) {
            struct unc_tally *tally = tally_of(job, job->tallies, bundle, r);
            for (int64_t part = 1; part < job->parts; part++) {
                job->kernels->merge(tally,
                                    tally_of(job, job->tallies, part * job->bundles + bundle, r),
                                    job->attention->value_size);
            }
            job->kernels->finish(&rows, r, tally);
        }
    }
}

static bool run_bundles(struct job *job) {
    const struct unc_attention *attention = job->attention;
    job->per_query = unc_divide_up(attention->group, job->kernels->bundle_rows);
    job->per_head = job->per_query * attention->queries;
    job->bundles = job->per_head * attention->key_heads * attention->batch;
    job->tally_floats = 2 + unc_round_up(attention->value_size, UNC_WIDEST_VECTOR);

    int64_t reach = unc_max(unc_min(attention->keys, attention->last - attention->first + 1), 1);
    int64_t part_keys = unc_divide_up(reach, unc_divide_up(ENOUGH_CHUNKS, job->bundles));
    job->part_keys = unc_round_up(unc_max(part_keys, LEAST_PART_KEYS), UNC_BLOCK_KEYS);
    job->parts = unc_divide_up(reach, job->part_keys);

    int64_t chunks = job->bundles * job->parts;
    if (job->parts > 1) {
        job->tallies = unc_thread_memory(UNC_FOR_LOOP, chunks * UNC_BUNDLE_ROWS *
                                                           job->tally_floats * sizeof(float));
        if (!job->tallies) {
            return false;
        }
    }
    unc_pool_for(chunks, run_bundle, job);
    if (job->tallies) {
        join_parts(job);
    }
    return true;
}

static bool run_tiles(struct job *job) {
    const struct unc_attention *attention = job->attention;
    job->per_head = unc_divide_up(attention->queries * attention->group, UNC_TILE_ROWS);
    unc_pool_for(job->per_head * attention->key_heads * attention->batch, run_tile, job);
    return !atomic_load_explicit(&job->starved, memory_order_relaxed);
}

unc_status unc_cpu_attention(const struct unc_attention *attention, void *const *data) {
    UNC_TRY(unc_pages_check(attention, data));
    struct job job = {.attention = attention,
                      .data = data,
                      .kernels = UNC_ISA_PICK(unc_cpu_isa(), unc_attention_kernels)};
    bool many = attention->queries * attention->group >= TILES_FROM_ROWS;
    if (!(many ? run_tiles(&job) : run_bundles(&job))) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for attention's running sums");
    }
    return UNC_OK;
}
