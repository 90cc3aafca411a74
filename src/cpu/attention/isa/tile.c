/* Many rows, as in a prompt. Each lane is a row, so both products multiply one element of a key or
 * a value into whole vectors, and the softmax needs no sum across lanes. A key that a row does not
 * see adds exactly nothing to it, so a row's bits do not depend on the others in its tile. */
#include "cpu/attention/isa/kernels.h"

enum {
    LINE = UNC_TILE_ROWS / VEC_LANES, /* vectors that hold one number for each row */
    PANEL = 3,                        /* of which a product takes this many at once */
    STEP = VEC_REGISTERS / 4,         /* against this many keys, or elements of a value */
    KEY_SLICE = 128,                  /* elements of a key that are widened at once */
    VALUE_SLICE = UNC_WIDEST_VECTOR
};

typedef union {
    vf32 vector[LINE];
    float row[UNC_TILE_ROWS];
} line;

struct tile {
    const struct unc_rows *rows;
    int vectors;          /* in use in each line: whole panels */
    line *query, *values; /* a line for each element */
    line top, sum, fade;
    line weight[UNC_BLOCK_KEYS]; /* scores at first */
    char *outs[UNC_TILE_ROWS];
    struct sight sight;
    struct keys keys;
};

/* out[i] = out[i] fade + the sum over k of factor[i across + k along] in[k], for STEP lines. With
 * no `fade`, the sum alone. */
VEC_INLINE void product(line *out, const line *fade, const float *factor, int across, int along,
                        const line *in, int64_t depth, int vectors) {
    for (int first = 0; first < vectors; first += PANEL) {
        vf32 sum[STEP][PANEL] = {0};
        for (int64_t k = 0; k < depth; k++) {
            VEC_UNROLL
            for (int i = 0; i < STEP; i++) {
                vf32 x = vec_splat(factor[i * across + k * along]);
                VEC_UNROLL
                for (int v = 0; v < PANEL; v++) {
                    sum[i][v] = vec_fma(x, in[k].vector[first + v], sum[i][v]);
                }
            }
        }
        VEC_UNROLL
        for (int i = 0; i < STEP; i++) {
            VEC_UNROLL
            for (int v = 0; v < PANEL; v++) {
                vf32 *to = &out[i].vector[first + v];
                *to = fade ? vec_fma(*to, fade->vector[first + v], sum[i][v]) : sum[i][v];
            }
        }
    }
}

VEC_INLINE void widen_as(unc_dtype type, const char *const *from, int count, int64_t at,
                         int64_t length, float *to, int stride) {
    for (int64_t done = 0; done < length; done += VEC_LANES) {
        for (int j = 0; length - done >= VEC_LANES && j < count; j++) {
            vec_store(UNC_F32, to + j * stride + done,
                      vec_read(type, from[j], at + done, VEC_LANES));
        }
        for (int j = 0; length - done < VEC_LANES && j < count; j++) {
            vec_store(UNC_F32, to + j * stride + done,
                      vec_read(type, from[j], at + done, length - done));
        }
    }
}

/* `length` elements from `at` on, of `count` keys or values. Zeros fill the last vector. */
static void widen(unc_dtype type, const char *const *from, int count, int64_t at, int64_t length,
                  float *to, int stride) {
    if (type == UNC_F16) {
        widen_as(UNC_F16, from, count, at, length, to, stride);
    } else if (type == UNC_BF16) {
        widen_as(UNC_BF16, from, count, at, length, to, stride);
    } else {
        widen_as(UNC_F32, from, count, at, length, to, stride);
    }
}

/* Meanwhile it fetches the values, and the keys that will probably come next. */
static __attribute__((noinline)) void score(struct tile *tile) {
    const struct unc_attention *attention = tile->rows->attention;
    _Alignas(VEC_BYTES) float wide[STEP * KEY_SLICE];
    int64_t size = vec_size_of(attention->type);
    int64_t block_bytes = UNC_BLOCK_KEYS * attention->step[UNC_ATTENTION_KEY].row;
    line ones;
    for (int v = 0; v < LINE; v++) {
        ones.vector[v] = vec_splat(1);
    }
    for (int64_t at = 0; at < attention->key_size; at += KEY_SLICE) {
        int64_t length = unc_min(attention->key_size - at, KEY_SLICE);
        for (int j = 0; j < tile->keys.count; j += STEP) {
            widen(attention->type, tile->keys.key + j, STEP, at, length, wide, KEY_SLICE);
            for (int k = j; k < j + STEP && at == 0; k++) {
                prefetch_bytes(tile->keys.value[k], 0, attention->value_size * size);
                prefetch_bytes(tile->keys.key[k], block_bytes, attention->key_size * size);
            }
            product(tile->weight + j, at ? &ones : NULL, wide, KEY_SLICE, 1, tile->query + at,
                    length, tile->vectors);
        }
    }
}

/* Replaces a score, whatever it is, with -inf where its row does not see its key. */
static void hide(struct tile *tile) {
    const struct sight *sight = &tile->sight;
    union {
        vu32 vector[LINE];
        uint32_t row[UNC_TILE_ROWS];
    } half[2] = {0};
    for (int r = 0; r < tile->rows->count; r++) {
        half[0].row[r] = (uint32_t)sight->of_row[r];
        half[1].row[r] = (uint32_t)(sight->of_row[r] >> 32);
    }
    for (int j = 0; j < tile->keys.count; j++) {
        int bit = tile->keys.bit[j];
        for (int v = 0; !(sight->all >> bit & 1) && v < tile->vectors; v++) {
            vmask seen = vec_lt_int((vi32)(half[bit / 32].vector[v] << (31 - bit % 32)), (vi32){0});
            vf32 *scores = &tile->weight[j].vector[v];
            *scores = vec_select(seen, *scores, vec_splat(-INFINITY));
        }
    }
}

static __attribute__((noinline)) void weigh(struct tile *tile) {
    int count = tile->keys.count;
    for (int first = 0; first < tile->vectors; first += PANEL) {
        vf32 top[PANEL], sum[PANEL] = {0};
        memcpy(top, &tile->top.vector[first], sizeof top);
        for (int j = 0; j < count; j++) {
            VEC_UNROLL
            for (int v = 0; v < PANEL; v++) {
                top[v] = vec_max(tile->weight[j].vector[first + v], top[v]);
            }
        }
        for (int j = 0; j < count; j++) {
            VEC_UNROLL
            for (int v = 0; v < PANEL; v++) {
                vf32 *weight = &tile->weight[j].vector[first + v];
                *weight = formula_decay(*weight - top[v]);
                sum[v] += *weight;
            }
        }
        VEC_UNROLL
        for (int v = 0; v < PANEL; v++) {
            vf32 fade = formula_decay(tile->top.vector[first + v] - top[v]);
            tile->fade.vector[first + v] = fade;
            tile->top.vector[first + v] = top[v];
            tile->sum.vector[first + v] = vec_fma(tile->sum.vector[first + v], fade, sum[v]);
        }
    }
}

/* Whether a key that some row does not see has an infinity or a NaN in this slice of its value. */
static bool hides_poison(const struct tile *tile, const float *wide, int64_t length) {
    vu32 found = {0};
    for (int j = 0; j < tile->keys.count; j++) {
        for (int at = 0; !(tile->sight.all >> tile->keys.bit[j] & 1) && at < length;
             at += VEC_LANES) {
            found |= (vu32)(vec_load(UNC_F32, wide + j * VALUE_SLICE + at) * 0.0F);
        }
    }
    return vec_any_bits(found, 0x7fffffffU);
}

/* As `product` does, but passing over hidden keys, whose weight of zero would not silence them. */
static void blend_with_care(struct tile *tile, line *out, const float *wide, int64_t length) {
    for (int r = 0; r < tile->rows->count; r++) {
        for (int at = 0; at < length; at += VEC_LANES) {
            vf32 sum = vec_splat(0);
            for (int j = 0; j < tile->keys.count; j++) {
                if (tile->sight.of_row[r] >> tile->keys.bit[j] & 1) {
                    sum = vec_fma(vec_load(UNC_F32, wide + j * VALUE_SLICE + at),
                                  vec_splat(tile->weight[j].row[r]), sum);
                }
            }
            for (int i = 0; i < VEC_LANES; i++) {
                float *to = &out[at + i].row[r];
                *to = vec_fma(vec_splat(*to), vec_splat(tile->fade.row[r]), vec_splat(sum[i]))[0];
            }
        }
    }
}

static __attribute__((noinline)) void blend(struct tile *tile) {
    const struct unc_attention *attention = tile->rows->attention;
    _Alignas(VEC_BYTES) float wide[UNC_BLOCK_KEYS * VALUE_SLICE];
    for (int64_t at = 0; at < attention->value_size; at += VALUE_SLICE) {
        int64_t length = unc_min(attention->value_size - at, VALUE_SLICE);
        widen(attention->type, tile->keys.value, tile->keys.count, at, length, wide, VALUE_SLICE);
        if (tile->sight.any != tile->sight.all && hides_poison(tile, wide, length)) {
            blend_with_care(tile, tile->values + at, wide, length);
            continue;
        }
        /* A step past `length` must find zeros, which only a whole vector is sure to hold. */
        for (int j = 0; STEP > VEC_LANES && length < VALUE_SLICE && j < tile->keys.count; j++) {
            memset(wide + j * VALUE_SLICE + length, 0, (VALUE_SLICE - length) * sizeof(float));
        }
        for (int i = 0; i < length; i += STEP) {
            product(tile->values + at + i, &tile->fade, wide + i, 1, VALUE_SLICE, tile->weight,
                    tile->keys.count, tile->vectors);
        }
    }
}

/* Of a square of VEC_LANES floats a side; the strides count floats. */
static void transpose(float *to, int64_t to_stride, const float *from, int64_t from_stride) {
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

static void find_rows(const struct unc_rows *rows, int operand, char **found) {
    int64_t group = rows->attention->group;
    int64_t query = rows->first / group, member = rows->first % group;
    for (int r = 0; r < UNC_TILE_ROWS; r++) {
        found[r] = unc_row_in(rows, operand, query, member);
        if (r + 1 < rows->count && ++member == group) {
            member = 0;
            query++;
        }
    }
}

/* Lanes past the last row repeat its query. */
static void begin(struct tile *tile) {
    const struct unc_attention *attention = tile->rows->attention;
    char *queries[UNC_TILE_ROWS];
    find_rows(tile->rows, UNC_ATTENTION_QUERY, queries);
    find_rows(tile->rows, UNC_ATTENTION_OUT, tile->outs);
    for (int r = 0; r < UNC_TILE_ROWS; r++) {
        prefetch_bytes(queries[r], 0, attention->key_size * vec_size_of(attention->type));
        prefetch_bytes(tile->outs[r], 0, attention->value_size * vec_size_of(attention->type));
    }
    for (int64_t at = 0; at < attention->key_size; at += VEC_LANES) {
        vf32 wide[UNC_TILE_ROWS];
        for (int r = 0; r < UNC_TILE_ROWS; r++) {
            wide[r] = vec_read(attention->type, queries[r], at, attention->key_size - at) *
                      attention->scale;
        }
        for (int r = 0; r < UNC_TILE_ROWS; r += VEC_LANES) {
            transpose((float *)&tile->query[at] + r, UNC_TILE_ROWS, (float *)&wide[r], VEC_LANES);
        }
    }
    memset(tile->values, 0, unc_round_up(attention->value_size, VALUE_SLICE) * sizeof(line));
    for (int v = 0; v < LINE; v++) {
        tile->top.vector[v] = vec_splat(NO_TOP);
        tile->sum.vector[v] = vec_splat(0);
    }
}

static void end(const struct tile *tile) {
    const struct unc_rows *rows = tile->rows;
    const struct unc_attention *attention = rows->attention;
    for (int64_t at = 0; at < attention->value_size; at += VEC_LANES) {
        vf32 wide[UNC_TILE_ROWS];
        for (int r = 0; r < rows->count; r += VEC_LANES) {
            transpose((float *)&wide[r], VEC_LANES, (float *)&tile->values[at] + r, UNC_TILE_ROWS);
        }
        for (int r = 0; r < rows->count; r++) {
            vec_write(attention->type, tile->outs[r], at, attention->value_size - at,
                      average_of(wide[r], tile->sum.row[r]));
        }
    }
    if (rows->data[UNC_ATTENTION_LSE]) {
        char *lses[UNC_TILE_ROWS];
        find_rows(rows, UNC_ATTENTION_LSE, lses);
        for (int r = 0; r < rows->count; r++) {
            *(float *)lses[r] = lse_of(tile->top.row[r], tile->sum.row[r]);
        }
    }
}

void UNC_ISA_NAME(unc_attention_tile)(const struct unc_rows *rows, float *scratch) {
    struct tile tile;
    tile.rows = rows;
    tile.vectors = (int)unc_round_up(unc_divide_up(rows->count, VEC_LANES), PANEL);
    tile.query = (line *)scratch;
    tile.values = tile.query + unc_round_up(rows->attention->key_size, UNC_WIDEST_VECTOR);
    begin(&tile);
    for (int64_t start = rows->keys.begin / UNC_BLOCK_KEYS * UNC_BLOCK_KEYS; start < rows->keys.end;
         start += UNC_BLOCK_KEYS) {
        UNC_ISA_NAME(unc_attention_look)(rows, start, &tile.sight);
        if (!tile.sight.any) {
            continue;
        }
        UNC_ISA_NAME(unc_attention_list)(rows, start, tile.sight.any, &tile.keys);
        score(&tile);
        for (int r = 0; tile.sight.biased && r < rows->count; r++) {
            UNC_ISA_NAME(unc_attention_add_bias)
            (rows, r, start, &tile.keys, (float *)tile.weight + r, UNC_TILE_ROWS);
        }
        if (tile.sight.any != tile.sight.all) {
            hide(&tile);
        }
        weigh(&tile);
        blend(&tile);
    }
    end(&tile);
}
