/* What the kernels that have a row in each lane share. */
#ifndef UNC_CPU_ATTENTION_ISA_LINES_H
#define UNC_CPU_ATTENTION_ISA_LINES_H

#include "cpu/attention/isa/mask.h"
#include "cpu/attention/isa/softmax.h"

enum {
    LINE = UNC_PREFILL_ROWS / VEC_LANES, /* vectors that hold one number for each row */
    PANEL = 3,                           /* of which a product takes this many at once */
    STEP = VEC_REGISTERS / 4,            /* against this many keys, or elements of a value */
    KEY_SLICE = 128                      /* elements of a key that are summed at once */
};

typedef union {
    vf32 vector[LINE];
    float row[UNC_PREFILL_ROWS];
} line;

/* That are in use in each line: panels of PANEL, or of one less. */
static inline int vectors_of(const struct unc_rows *rows) {
    return (int)unc_max(unc_divide_up(rows->count, VEC_LANES), PANEL - 1);
}

/* Whether the next panel of so many vectors is a whole one. */
static inline bool starts_whole_panel(int vectors) {
    return vectors != PANEL - 1 && vectors != 2 * (PANEL - 1);
}

VEC_INLINE void panel_product(int width, int first, bool of_scores, line *out, const line *rescale,
                              const float *factor, int across, int64_t along, const line *in,
                              int64_t depth) {
    vf32 sum[STEP][PANEL] = {0};
    const vf32 *terms = &in->vector[first];
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; k++, terms += LINE, factor += along) {
        vf32 term[PANEL];
        VEC_UNROLL
        for (int v = 0; v < width; v++) {
            term[v] = terms[v];
        }
        VEC_UNROLL
        for (int i = 0; i < STEP; i++) {
            const vf32 x = vec_splat(factor[i * across]);
            VEC_UNROLL
            for (int v = 0; v < width; v++) {
                sum[i][v] = vec_fma(x, term[v], sum[i][v]);
            }
        }
    }
    VEC_UNROLL
    for (int i = 0; i < STEP; i++) {
        VEC_UNROLL
        for (int v = 0; v < width; v++) {
            vf32 *to = &out[i].vector[first + v];
            vf32 total = rescale ? vec_fma(*to, rescale->vector[first + v], sum[i][v]) : sum[i][v];
            *to = of_scores ? nan_if_infinite(total) : total;
        }
    }
}

/* out[i] = out[i] rescale + the sum over k of factor[i across + k along] in[k], for STEP lines.
 * With no `rescale`, the sum alone. */
VEC_INLINE void product(bool of_scores, line *out, const line *rescale, const float *factor,
                        int across, int64_t along, const line *in, int64_t depth, int vectors) {
    for (int first = 0; first < vectors;) {
        if (starts_whole_panel(vectors - first)) {
            panel_product(PANEL, first, of_scores, out, rescale, factor, across, along, in, depth);
            first += PANEL;
        } else {
            panel_product(PANEL - 1, first, of_scores, out, rescale, factor, across, along, in,
                          depth);
            first += PANEL - 1;
        }
    }
}

/* In a line for each listed key, puts `value` wherever the row lacks the key's bit. */
static inline void replace_unless(const struct unc_rows *rows, line *lines, const struct keys *keys,
                                  const struct block_mask *mask, float value) {
    union {
        vu32 vector[LINE];
        uint32_t row[UNC_PREFILL_ROWS];
    } half[2] = {0};
    for (int r = 0; r < rows->count; r++) {
        half[0].row[r] = (uint32_t)mask->of_row[r];
        half[1].row[r] = (uint32_t)(mask->of_row[r] >> 32);
    }
    const int vectors = vectors_of(rows);
    for (int j = 0; j < keys->count; j++) {
        int bit = keys->bit[j];
        for (int v = 0; !(mask->all >> bit & 1) && v < vectors; v++) {
            vmask seen = vec_lt_int((vi32)(half[bit / 32].vector[v] << (31 - bit % 32)), (vi32){0});
            lines[j].vector[v] = vec_select(seen, lines[j].vector[v], vec_splat(value));
        }
    }
}

/* Of a square of VEC_LANES floats a side; the strides count floats. */
static inline void transpose(float *to, int64_t to_stride, const float *from, int64_t from_stride) {
    static const uint32_t in_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int i = 0; i < VEC_LANES; i += 4) {
        struct vec_quads quads =
            vec_load_quads(from + i, in_order, from_stride * (int64_t)sizeof(float));
        VEC_UNROLL
        for (int k = 0; k < 4; k++) {
            vec_store(UNC_F32, to + (i + k) * to_stride, quads.word[k]);
        }
    }
}

/* Where each row begins in an operand. Those past the last repeat it. */
static inline void find_rows(const struct unc_rows *rows, int operand, char **found) {
    int64_t group = rows->attention->group;
    int64_t query = rows->first / group, member = rows->first % group;
    for (int r = 0; r < UNC_PREFILL_ROWS; r++) {
        found[r] = unc_row_in(rows, operand, query, member);
        if (r + 1 < rows->count && ++member == group) {
            member = 0;
            query++;
        }
    }
}

#endif
