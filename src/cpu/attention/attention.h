/* Attention on the CPU, a block of keys at a time, with a running maximum and sum for each query.
 *
 * A *row* is one query of one head. The rows that share a key head are numbered query by query, so
 * that row r is query r / group of the group's head r % group. Many rows go in tiles, with a row in
 * each lane; a few go in bundles, with a head's elements in the lanes. Which way is taken, and
 * where the keys are cut, depends on the shapes alone, so the bits do not depend on the threads. */
#ifndef UNC_CPU_ATTENTION_ATTENTION_H
#define UNC_CPU_ATTENTION_ATTENTION_H

#include "base/isa.h"
#include "prim/attention.h"

enum {
    UNC_BLOCK_KEYS = 64, /* one bit of a word for each */
    UNC_TILE_ROWS = 48,
    UNC_BUNDLE_ROWS = 4,
    UNC_WIDEST_VECTOR = 16 /* floats */
};

/* Some consecutive rows of one key head, and the keys that they are to meet. */
struct unc_rows {
    const struct unc_attention *attention;
    void *const *data;
    int64_t sequence, key_head, first;
    int count;
    struct unc_key_range keys;
};

/* What a row has gathered: weights are exp(score - top), and `values` is their sum with the values.
 * It is followed by room for value_size floats, rounded up to the widest vector. */
struct unc_tally {
    float top, sum;
    float values[];
};

/* Where one of the rows begins in OUT, LSE, QUERY, BIAS or MASK, which must be present. */
static inline char *unc_row_in(const struct unc_rows *rows, int operand, int64_t query,
                               int64_t member) {
    const struct unc_attention_steps *step = &rows->attention->step[operand];
    int64_t head = rows->key_head * rows->attention->group + member;
    return (char *)rows->data[operand] +
           (rows->sequence * step->batch + head * step->head + query * step->row);
}

struct unc_attention_kernels {
    int bundle_rows; /* the most that this instruction set has registers for */

    /* Finishes a tile. `scratch` is aligned for vectors, and has UNC_TILE_ROWS floats for each
     * element of a key and of a value, each rounded up to the widest vector. */
    void (*tile)(const struct unc_rows *rows, float *scratch);

    /* Fills a tally for each row of a bundle, whose rows are all of one query. */
    void (*gather)(const struct unc_rows *rows, struct unc_tally *const *tallies);

    /* Adds the second tally to the first. */
    void (*merge)(struct unc_tally *tally, const struct unc_tally *more, int64_t value_size);

    /* Writes the results of one of the rows. */
    void (*finish)(const struct unc_rows *rows, int index, const struct unc_tally *tally);
};

UNC_ISA_DECLARE(struct unc_attention_kernels, unc_attention_kernels);

#endif
