/* Tallies, and one instruction set's table of attention kernels. */
#include "cpu/attention/isa/kernels.h"

static void merge(struct unc_tally *tally, const struct unc_tally *more, int64_t value_size) {
    float top = more->top > tally->top ? more->top : tally->top;
    vf32 own = formula_decay(vec_splat(tally->top - top));
    vf32 other = formula_decay(vec_splat(more->top - top));
    for (int64_t at = 0; at < value_size; at += VEC_LANES) {
        vf32 added = vec_load(UNC_F32, more->values + at) * other;
        vec_store(UNC_F32, tally->values + at,
                  vec_fma(vec_load(UNC_F32, tally->values + at), own, added));
    }
    tally->top = top;
    tally->sum = tally->sum * own[0] + more->sum * other[0];
}

static void finish(const struct unc_rows *rows, int index, const struct unc_tally *tally) {
    const struct unc_attention *attention = rows->attention;
    int64_t query = (rows->first + index) / attention->group;
    int64_t member = (rows->first + index) % attention->group;
    char *out = unc_row_in(rows, UNC_ATTENTION_OUT, query, member);
    for (int64_t at = 0; at < attention->value_size; at += VEC_LANES) {
        vec_write(attention->type, out, at, attention->value_size - at,
                  average_of(vec_load(UNC_F32, tally->values + at), tally->sum));
    }
    if (rows->data[UNC_ATTENTION_LSE]) {
        *(float *)unc_row_in(rows, UNC_ATTENTION_LSE, query, member) =
            lse_of(tally->top, tally->sum);
    }
}

const struct unc_attention_kernels UNC_ISA_NAME(unc_attention_kernels) = {
    .bundle_rows = BUNDLE_ROWS,
    .tile = UNC_ISA_NAME(unc_attention_tile),
    .gather = UNC_ISA_NAME(unc_attention_gather),
    .merge = merge,
    .finish = finish,
};
