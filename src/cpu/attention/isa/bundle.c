/* A few heads of one query, as in decoding. They share each load of a key and a value, which are
 * read where they lie. A model's weights have mostly driven those out of the cache since the last
 * token, so values are fetched while their keys are scored, and the next keys while values are
 * added up. */
#include "cpu/attention/isa/kernels.h"

/* Keys whose products are summed side by side, and likewise vectors of a value. */
enum { ABREAST = 4 };

/* Rows that see the same keys. */
struct bundle {
    int64_t key_size, value_size;
    int64_t block_bytes; /* from a key to that of the next block, if it is on the same page */
    float (*query)[UNC_ATTENTION_HEAD_LIMIT]; /* scaled; zeros fill the last vector */
    struct unc_tally *const *tally;
    _Alignas(VEC_BYTES) float weight[BUNDLE_ROWS][UNC_BLOCK_KEYS]; /* scores at first */

    /* For each four keys: in each four lanes, a part of their four scores. */
    vf32 parts[BUNDLE_ROWS][UNC_BLOCK_KEYS / ABREAST];
};

/* Adds to the parts what the elements after the last whole vector give. */
static void score_ends(unc_dtype type, int count, struct bundle *bundle, const struct keys *keys) {
    int64_t left = bundle->key_size % VEC_LANES, at = bundle->key_size - left;
    for (int j = 0; j < keys->count; j += ABREAST) {
        vf32 key[ABREAST];
        for (int k = 0; k < ABREAST; k++) {
            key[k] = vec_read(type, keys->key[j + k], at, left);
        }
        for (int r = 0; r < count; r++) {
            vf32 query = vec_load(UNC_F32, bundle->query[r] + at);
            bundle->parts[r][j / ABREAST] +=
                vec_fold_lanes(vec_fold_lanes(query * key[0], query * key[1]),
                               vec_fold_lanes(query * key[2], query * key[3]));
        }
    }
}

VEC_INLINE void score_as(unc_dtype type, int count, struct bundle *bundle,
                         const struct keys *keys) {
    int64_t size = vec_size_of(type), key_size = bundle->key_size;
    int64_t value_bytes = bundle->value_size * size;
    for (int j = 0; j < keys->count; j += ABREAST) {
        vf32 sum[BUNDLE_ROWS][ABREAST] = {0};
        for (int64_t at = 0; at + VEC_LANES <= key_size; at += VEC_LANES) {
            VEC_UNROLL
            for (int k = 0; k < ABREAST; k++) {
                vf32 key = vec_load(type, keys->key[j + k] + at * size);
                VEC_UNROLL
                for (int r = 0; r < count; r++) {
                    sum[r][k] = vec_fma(vec_load(UNC_F32, bundle->query[r] + at), key, sum[r][k]);
                }
            }
        }
        VEC_UNROLL
        for (int r = 0; r < count; r++) {
            bundle->parts[r][j / ABREAST] = vec_fold_lanes(vec_fold_lanes(sum[r][0], sum[r][1]),
                                                           vec_fold_lanes(sum[r][2], sum[r][3]));
        }
        VEC_UNROLL
        for (int k = 0; k < ABREAST; k++) {
            prefetch_bytes(keys->value[j + k], 0, value_bytes);
        }
    }
}

/* Adds up the parts. Scores past the last key are rubbish. */
static void total_scores(struct bundle *bundle, int r, int keys) {
    enum { QUADS = VEC_LANES / 4 };
    vf32 *parts = bundle->parts[r];
    for (int quad = (keys + 3) / 4; quad % QUADS; quad++) {
        parts[quad] = vec_splat(0);
    }
    for (int j = 0; j < keys; j += VEC_LANES, parts += QUADS) {
#if VEC_LANES == 16
        vf32 scores =
            vec_fold_quads(vec_fold_quads(parts[0], parts[1]), vec_fold_quads(parts[2], parts[3]));
#elif VEC_LANES == 8
        vf32 scores = vec_fold_quads(parts[0], parts[1]);
#else
        vf32 scores = parts[0];
#endif
        vec_store(UNC_F32, bundle->weight[r] + j, scores);
    }
}

/* Turns a row's scores into weights, and brings its tally to their scale. */
static void weigh(float *weight, int keys, struct unc_tally *tally, int64_t value_size) {
    vf32 tops = vec_splat(tally->top);
    for (int j = 0; j < keys; j += VEC_LANES) {
        vmask real = vec_first((int)unc_min(keys - j, VEC_LANES));
        vf32 scores = vec_select(real, vec_load(UNC_F32, weight + j), vec_splat(-INFINITY));
        vec_store(UNC_F32, weight + j, scores);
        tops = vec_max(scores, tops);
    }
    float top = vec_largest(tops);
    vf32 sum = vec_splat(0);
    for (int j = 0; j < keys; j += VEC_LANES) {
        vf32 weights = formula_decay(vec_load(UNC_F32, weight + j) - top);
        vec_store(UNC_F32, weight + j, weights);
        sum += weights;
    }
    if (top != tally->top) {
        vf32 fade = formula_decay(vec_splat(tally->top - top));
        for (int64_t at = 0; at < value_size; at += VEC_LANES) {
            vec_store(UNC_F32, tally->values + at, vec_load(UNC_F32, tally->values + at) * fade);
        }
        tally->sum *= fade[0];
        tally->top = top;
    }
    tally->sum += vec_sum(sum);
}

/* The values' elements from `at` on, one vector at a time. Rows beyond `count` repeat the last. */
static void blend_ends(unc_dtype type, int count, struct bundle *bundle, const struct keys *keys,
                       int64_t at) {
    for (; at < bundle->value_size; at += VEC_LANES) {
        vf32 sum[BUNDLE_ROWS] = {0};
        for (int j = 0; j < keys->count; j++) {
            vf32 value = vec_read(type, keys->value[j], at, bundle->value_size - at);
            VEC_UNROLL
            for (int r = 0; r < BUNDLE_ROWS; r++) {
                sum[r] =
                    vec_fma(vec_splat(bundle->weight[unc_min(r, count - 1)][j]), value, sum[r]);
            }
        }
        for (int r = 0; r < count; r++) {
            float *values = bundle->tally[r]->values + at;
            vec_store(UNC_F32, values, vec_load(UNC_F32, values) + sum[r]);
        }
    }
}

VEC_INLINE void blend_as(unc_dtype type, int count, struct bundle *bundle,
                         const struct keys *keys) {
    int64_t size = vec_size_of(type), at = 0;
    for (; at + ABREAST * VEC_LANES <= bundle->value_size; at += ABREAST * VEC_LANES) {
        vf32 sum[BUNDLE_ROWS][ABREAST] = {0};
        for (int j = 0; j < keys->count; j++) {
            prefetch_bytes(keys->key[j], bundle->block_bytes + at * size,
                           ABREAST * VEC_LANES * size);
            VEC_UNROLL
            for (int k = 0; k < ABREAST; k++) {
                vf32 value = vec_load(type, keys->value[j] + (at + k * VEC_LANES) * size);
                VEC_UNROLL
                for (int r = 0; r < count; r++) {
                    sum[r][k] = vec_fma(vec_splat(bundle->weight[r][j]), value, sum[r][k]);
                }
            }
        }
        VEC_UNROLL
        for (int r = 0; r < count; r++) {
            VEC_UNROLL
            for (int k = 0; k < ABREAST; k++) {
                float *values = bundle->tally[r]->values + at + k * VEC_LANES;
                vec_store(UNC_F32, values, vec_load(UNC_F32, values) + sum[r][k]);
            }
        }
    }
    if (at < bundle->value_size) {
        blend_ends(type, count, bundle, keys, at);
    }
}

enum stage { SCORE, BLEND };

VEC_INLINE void multiply_as(enum stage stage, unc_dtype type, int count, struct bundle *bundle,
                            const struct keys *keys) {
    if (stage == SCORE) {
        score_as(type, count, bundle, keys);
    } else {
        blend_as(type, count, bundle, keys);
    }
}

VEC_INLINE void multiply_typed(enum stage stage, unc_dtype type, int count, struct bundle *bundle,
                               const struct keys *keys) {
    if (count == 1) {
        multiply_as(stage, type, 1, bundle, keys);
    } else if (count == 2) {
        multiply_as(stage, type, 2, bundle, keys);
    } else if (count == 3) {
        multiply_as(stage, type, 3, bundle, keys);
    } else if (count == BUNDLE_ROWS) {
        multiply_as(stage, type, BUNDLE_ROWS, bundle, keys);
    }
}

static __attribute__((noinline)) void multiply(enum stage stage, unc_dtype type, int count,
                                               struct bundle *bundle, const struct keys *keys) {
    if (type == UNC_F16) {
        multiply_typed(stage, UNC_F16, count, bundle, keys);
    } else if (type == UNC_BF16) {
        multiply_typed(stage, UNC_BF16, count, bundle, keys);
    } else {
        multiply_typed(stage, UNC_F32, count, bundle, keys);
    }
}

/* `count` rows from `first` on meet the keys that all of them see. */
static void meet(const struct unc_rows *rows, const struct sight *sight, int first, int count,
                 struct bundle *bundle) {
    unc_dtype type = rows->attention->type;
    struct keys keys;
    UNC_ISA_NAME(unc_attention_list)(rows, sight->start, sight->of_row[first], &keys);
    for (int j = 0; sight->start == rows->keys.begin && j < keys.count; j++) {
        prefetch_bytes(keys.key[j], 0, bundle->key_size * vec_size_of(type));
    }
    multiply(SCORE, type, count, bundle, &keys);
    if (bundle->key_size % VEC_LANES) {
        score_ends(type, count, bundle, &keys);
    }
    for (int r = 0; r < count; r++) {
        total_scores(bundle, r, keys.count);
        if (sight->biased) {
            UNC_ISA_NAME(unc_attention_add_bias)
            (rows, first + r, sight->start, &keys, bundle->weight[r], 1);
        }
        weigh(bundle->weight[r], keys.count, bundle->tally[r], bundle->value_size);
    }
    multiply(BLEND, type, count, bundle, &keys);
}

void UNC_ISA_NAME(unc_attention_gather)(const struct unc_rows *rows,
                                        struct unc_tally *const *tallies) {
    const struct unc_attention *attention = rows->attention;
    _Alignas(VEC_BYTES) float query[BUNDLE_ROWS][UNC_ATTENTION_HEAD_LIMIT];
    for (int r = 0; r < rows->count; r++) {
        const char *from = unc_row_in(rows, UNC_ATTENTION_QUERY, rows->first / attention->group,
                                      rows->first % attention->group + r);
        for (int64_t at = 0; at < attention->key_size; at += VEC_LANES) {
            vf32 x = vec_read(attention->type, from, at, attention->key_size - at);
            vec_store(UNC_F32, query[r] + at, x * attention->scale);
        }
        tallies[r]->top = NO_TOP;
        tallies[r]->sum = 0;
        memset(tallies[r]->values, 0,
               unc_round_up(attention->value_size, VEC_LANES) * sizeof(float));
    }

    struct bundle bundle;
    bundle.block_bytes = UNC_BLOCK_KEYS * attention->step[UNC_ATTENTION_KEY].row;
    bundle.key_size = attention->key_size;
    bundle.value_size = attention->value_size;
    for (int64_t start = rows->keys.begin; start < rows->keys.end; start += UNC_BLOCK_KEYS) {
        struct sight sight;
        UNC_ISA_NAME(unc_attention_look)(rows, start, &sight);
        int together = sight.any == sight.all ? rows->count : 1;
        for (int r = 0; r < rows->count; r += together) {
            if (sight.of_row[r]) {
                bundle.query = query + r;
                bundle.tally = tallies + r;
                meet(rows, &sight, r, together, &bundle);
            }
        }
    }
}
