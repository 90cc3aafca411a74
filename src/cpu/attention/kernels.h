/* Attention on the CPU, a block of keys at a time, with a running maximum and sum for each query.
 *
 * A *row* is one query of one head. The rows that share a key head are numbered query by query, so
 * that row r is query r / group of the group's head r % group. They are taken in tiles. A prefill's
 * tile has many rows, one in each lane; a decoding tile has a few, with a head's elements in the
 * lanes. Which is used, and where the keys are cut, depends on the shapes alone, so the bits do not
 * depend on the threads. */
#ifndef UNC_CPU_ATTENTION_KERNELS_H
#define UNC_CPU_ATTENTION_KERNELS_H

#include <float.h>
#include <math.h>

#include "base/arithmetic.h"
#include "base/isa.h"
#include "prim/attention.h"

enum {
    UNC_BLOCK_KEYS = 64, /* one bit of a word for each */
    UNC_PREFILL_ROWS = 48,
    UNC_DECODE_ROWS = 4,
    UNC_WIDEST_VECTOR = 16 /* floats */
};

/* Some consecutive rows of one key head, and the keys that they are to meet. */
struct unc_rows {
    const struct unc_attention *attention;
    void *const *data;
    int64_t sequence, key_head, first;
    int count;
    struct unc_key_range keys;

    /* For a block's keys and then its values, if the elements of either are not side by side. */
    char *gathered;
};

/* A row's result over some keys: weights are exp(score - max), and `values` is their sum with the
 * values. It is followed by room for value_size floats, rounded up to the widest vector. */
struct unc_partial {
    float max, sum;
    int32_t flushed; /* whether a weight was too small for f32, though not for a product with it */
    int32_t unused;
    float values[];
};

static inline int64_t unc_partial_bytes(const struct unc_attention *attention) {
    return (int64_t)sizeof(struct unc_partial) +
           unc_round_up(attention->value_size, UNC_WIDEST_VECTOR) * (int64_t)sizeof(float);
}

/* Of those that follow each other from `first` on. */
static inline struct unc_partial *unc_partial_at(const struct unc_attention *attention,
                                                 struct unc_partial *first, int64_t index) {
    return (struct unc_partial *)((char *)first + index * unc_partial_bytes(attention));
}

/* Where one of the rows begins in an operand that is present, and has a row for each query. */
static inline char *unc_row_in(const struct unc_rows *rows, int operand, int64_t query,
                               int64_t member) {
    const struct unc_attention_strides *stride = &rows->attention->stride[operand];
    int64_t head = rows->key_head * rows->attention->group + member;
    return (char *)rows->data[operand] +
           (rows->sequence * stride->batch + head * stride->head + query * stride->row);
}

/* Where one of the keys of the rows' key head begins, if there is no table. */
static inline char *unc_key_in(const struct unc_rows *rows, int operand, int64_t key) {
    const struct unc_attention_strides *stride = &rows->attention->stride[operand];
    return (char *)rows->data[operand] +
           (rows->sequence * stride->batch + rows->key_head * stride->head + key * stride->row);
}

/* Writes those of a row's LSE, MAX and SUM that are present. */
static inline void unc_write_statistics(const struct unc_rows *rows, int64_t query, int64_t member,
                                        double max, double sum) {
    if (rows->data[UNC_ATTENTION_LSE]) {
        *(float *)unc_row_in(rows, UNC_ATTENTION_LSE, query, member) = (float)(max + log(sum));
    }
    const float values[] = {sum == 0 ? -FLT_MAX : (float)max, (float)sum};
    for (int i = 0; rows->data[UNC_ATTENTION_MAX] && i < 2; i++) {
        char *row = unc_row_in(rows, UNC_ATTENTION_MAX + i, query, member);
        for (int copy = 0; copy < UNC_ATTENTION_COPIES; copy++) {
            *(float *)(row + copy * rows->attention->stride[UNC_ATTENTION_MAX + i].column) =
                values[i];
        }
    }
}

/* Whether f32 cannot hold the scale, or dropout's. */
static inline bool unc_attention_needs_f64(const struct unc_attention *attention) {
    const double size = fabs(attention->scale);
    return (size != 0 && (size < FLT_MIN || size > FLT_MAX)) || attention->keep < FLT_MIN;
}

/* Whether the elements of a head of OUT, QUERY, KEY, VALUE or a gradient lie side by side. */
static inline bool unc_head_is_dense(const struct unc_attention *attention, int operand) {
    return attention->stride[operand].column == (attention->type == UNC_F32 ? 4 : 2);
}

struct unc_attention_kernels {
    int decode_rows; /* the most that this instruction set has registers for */

    /* Both fill a partial result for each row. The rows of `decode` are all of one query. `scratch`
     * is aligned for vectors, and has UNC_PREFILL_ROWS floats for each element of a key and of a
     * value, and UNC_BLOCK_KEYS + 1 more for each of a value; both are rounded up to the widest
     * vector. */
    void (*prefill)(const struct unc_rows *rows, struct unc_partial *partials, float *scratch);
    void (*decode)(const struct unc_rows *rows, struct unc_partial *partials);

    /* Adds the second to the first. */
    void (*merge)(struct unc_partial *partial, const struct unc_partial *more, int64_t value_size);

    /* Writes the rows' results, from their partial ones over all the keys. A row that has left the
     * range of f32 is computed again in f64; and so is every row, if `partials` is null. */
    void (*finish)(const struct unc_rows *rows, struct unc_partial *partials);
};

UNC_ISA_DECLARE(struct unc_attention_kernels, unc_attention_kernels);

#endif
