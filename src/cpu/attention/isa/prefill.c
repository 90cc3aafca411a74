/* Each lane is a row, so both products multiply one element of a key or
 * a value into whole vectors, and the softmax needs no sum across lanes. A key that a row does not
 * see adds exactly nothing to it, so a row's bits do not depend on the others in its tile. */
#include "cpu/attention/isa/prefill.h"

#include "cpu/attention/isa/lines.h"

/* A block's slices are one more than a power of two apart, and so share no set of the cache. */
enum { VALUE_SLICE = UNC_WIDEST_VECTOR, SLICE_STRIDE = (UNC_BLOCK_KEYS + 1) * VALUE_SLICE };

struct tile {
    line max, sum, rescale;
    line weight[UNC_BLOCK_KEYS]; /* scores at first */
    vi32 nearest[LINE];          /* see weight_of */
    const struct unc_rows *rows;
    line *query, *values; /* a line for each element */
    float *block;         /* of values, slice after slice */
    struct block_mask mask;
    struct keys keys;
    int vectors; /* in use in each line */
};

/* Elements of a key or a value as floats, in slices that lie `stride` floats apart. Zeros fill the
 * last. Meanwhile it fetches as much from `next` on. */
VEC_INLINE void widen(unc_dtype type, float *to, int64_t stride, const char *from, int64_t length,
                      const char *next) {
    int64_t at = 0;
    for (; at + VALUE_SLICE <= length; at += VALUE_SLICE, to += stride) {
        vec_prefetch(next, at * vec_size_of(type));
        VEC_UNROLL
        for (int i = 0; i < VALUE_SLICE; i += VEC_LANES) {
            vec_store(UNC_F32, to + i, vec_read(type, from, at + i, VEC_LANES));
        }
    }
    for (int i = 0; at < length && i < VALUE_SLICE; i += VEC_LANES) {
        vec_store(UNC_F32, to + i,
                  at + i < length ? vec_read(type, from, at + i, length - at - i) : vec_splat(0));
    }
}

/* STEP keys from number j on, from their element `at` on; and with the first of those, their
 * values. Heads may lie so far apart that the cache holds few, so the next are fetched only now. */
VEC_INLINE void load_keys_as(unc_dtype type, struct tile *tile, int j, int64_t at, int64_t length,
                             float *wide) {
    const struct unc_attention *attention = tile->rows->attention;
    const int64_t keys_ahead = 2 * STEP * attention->stride[UNC_ATTENTION_KEY].row;
    const int64_t values_ahead = 2 * STEP * attention->stride[UNC_ATTENTION_VALUE].row;
    for (int k = j; k < j + STEP; k++, wide += KEY_SLICE) {
        const char *key = tile->keys.key[k] + at * vec_size_of(type), *value = tile->keys.value[k];
        widen(type, wide, VALUE_SLICE, key, length,
              (const char *)((uintptr_t)key + (uintptr_t)keys_ahead));
        if (at == 0) {
            widen(type, tile->block + k * VALUE_SLICE, SLICE_STRIDE, value, attention->value_size,
                  (const char *)((uintptr_t)value + (uintptr_t)values_ahead));
        }
    }
}

static __attribute__((noinline)) void load_keys(struct tile *tile, int j, int64_t at,
                                                int64_t length, float *wide) {
    const unc_dtype type = tile->rows->attention->type;
    type == UNC_F32   ? load_keys_as(UNC_F32, tile, j, at, length, wide)
    : type == UNC_F16 ? load_keys_as(UNC_F16, tile, j, at, length, wide)
                      : load_keys_as(UNC_BF16, tile, j, at, length, wide);
}

static __attribute__((noinline)) void score(struct tile *tile) {
    const struct unc_attention *attention = tile->rows->attention;
    _Alignas(VEC_BYTES) float wide[STEP * KEY_SLICE];
    line ones;
    for (int v = 0; v < LINE; v++) {
        ones.vector[v] = vec_splat(1);
    }
    for (int64_t at = 0; at < attention->key_size; at += KEY_SLICE) {
        int64_t length = unc_min(attention->key_size - at, KEY_SLICE);
        for (int j = 0; j < tile->keys.count; j += STEP) {
            load_keys(tile, j, at, length, wide);
            product(true, tile->weight + j, at ? &ones : NULL, wide, KEY_SLICE, 1, tile->query + at,
                    length, tile->vectors);
        }
    }
}

VEC_INLINE void softmax_panel(int width, int first, struct tile *tile) {
    const int count = tile->keys.count;
    vf32 max[PANEL], sum[PANEL] = {0};
    vi32 nearest[PANEL];
    VEC_UNROLL
    for (int v = 0; v < width; v++) {
        nearest[v] = tile->nearest[first + v];
        max[v] = tile->max.vector[first + v];
    }
    for (int j = 0; j < count; j++) {
        VEC_UNROLL
        for (int v = 0; v < width; v++) {
            max[v] = vec_max(tile->weight[j].vector[first + v], max[v]);
        }
    }
    for (int j = 0; j < count; j++) {
        VEC_UNROLL
        for (int v = 0; v < width; v++) {
            vf32 *weight = &tile->weight[j].vector[first + v];
            *weight = weight_of(*weight - max[v], &nearest[v]);
            sum[v] += *weight;
        }
    }
    VEC_UNROLL
    for (int v = 0; v < width; v++) {
        vf32 rescale = weight_of(tile->max.vector[first + v] - max[v], &nearest[v]);
        tile->nearest[first + v] = nearest[v];
        tile->rescale.vector[first + v] = rescale;
        tile->max.vector[first + v] = max[v];
        tile->sum.vector[first + v] = vec_fma(tile->sum.vector[first + v], rescale, sum[v]);
    }
}

static __attribute__((noinline)) void softmax(struct tile *tile) {
    for (int first = 0; first < tile->vectors;) {
        const bool whole = starts_whole_panel(tile->vectors - first);
        whole ? softmax_panel(PANEL, first, tile) : softmax_panel(PANEL - 1, first, tile);
        first += PANEL - !whole;
    }
}

/* Whether a key that some row does not see has an infinity or a NaN in this slice of its value. */
static bool masks_special_value(const struct tile *tile, const float *wide, int64_t length) {
    vu32 found = {0};
    for (int j = 0; j < tile->keys.count; j++) {
        for (int at = 0; !(tile->mask.all >> tile->keys.bit[j] & 1) && at < length;
             at += VEC_LANES) {
            found |= (vu32)(vec_load(UNC_F32, wide + j * VALUE_SLICE + at) * 0.0F);
        }
    }
    return vec_any_bits(found, 0x7fffffffU);
}

/* As `product` does, but passing over masked keys, whose weight of zero would not silence them. */
static void add_seen_values(struct tile *tile, line *out, const float *wide, int64_t length) {
    for (int r = 0; r < tile->rows->count; r++) {
        for (int at = 0; at < length; at += VEC_LANES) {
            vf32 sum = vec_splat(0);
            for (int j = 0; j < tile->keys.count; j++) {
                if (tile->mask.of_row[r] >> tile->keys.bit[j] & 1) {
                    sum = vec_fma(vec_load(UNC_F32, wide + j * VALUE_SLICE + at),
                                  vec_splat(tile->weight[j].row[r]), sum);
                }
            }
            for (int i = 0; i < VEC_LANES; i++) {
                float *to = &out[at + i].row[r];
                *to =
                    vec_fma(vec_splat(*to), vec_splat(tile->rescale.row[r]), vec_splat(sum[i]))[0];
            }
        }
    }
}

static __attribute__((noinline)) void add_values(struct tile *tile) {
    const struct unc_attention *attention = tile->rows->attention;
    for (int64_t at = 0; at < attention->value_size; at += VALUE_SLICE) {
        int64_t length = unc_min(attention->value_size - at, VALUE_SLICE);
        const float *wide = tile->block + at / VALUE_SLICE * SLICE_STRIDE;
        if (tile->mask.any != tile->mask.all && masks_special_value(tile, wide, length)) {
            add_seen_values(tile, tile->values + at, wide, length);
            continue;
        }
        for (int i = 0; i < length; i += STEP) {
            product(false, tile->values + at + i, &tile->rescale, wide + i, 1, VALUE_SLICE,
                    tile->weight, tile->keys.count, tile->vectors);
        }
    }
}

/* Lanes past the last row repeat its query. */
static void begin(struct tile *tile) {
    const struct unc_attention *attention = tile->rows->attention;
    const int64_t size = vec_size_of(attention->type);
    const int64_t stride = attention->stride[UNC_ATTENTION_QUERY].column;
    const float scale = (float)attention->scale;
    char *queries[UNC_PREFILL_ROWS], *outs[UNC_PREFILL_ROWS];
    find_rows(tile->rows, UNC_ATTENTION_QUERY, queries);
    find_rows(tile->rows, UNC_ATTENTION_OUT, outs);
    for (int r = 0; r < UNC_PREFILL_ROWS; r++) {
        prefetch_bytes(queries[r], 0, attention->key_size * size);
        prefetch_bytes(outs[r], 0, attention->value_size * size);
    }
    for (int64_t at = 0; at < attention->key_size; at += VEC_LANES) {
        const int64_t count = unc_min(attention->key_size - at, VEC_LANES);
        vf32 wide[UNC_PREFILL_ROWS], room;
        for (int r = 0; r < UNC_PREFILL_ROWS; r++) {
            const char *from = queries[r] + at * stride;
            if (stride != size) {
                copy_head(attention, (char *)&room, size, from, stride, count);
                from = (const char *)&room;
            }
            wide[r] = vec_read(attention->type, from, 0, count) * scale;
        }
        for (int r = 0; r < UNC_PREFILL_ROWS; r += VEC_LANES) {
            transpose((float *)&tile->query[at] + r, UNC_PREFILL_ROWS, (float *)&wide[r],
                      VEC_LANES);
        }
    }
    memset(tile->values, 0, unc_round_up(attention->value_size, VALUE_SLICE) * sizeof(line));
    for (int v = 0; v < LINE; v++) {
        tile->max.vector[v] = vec_splat(NO_MAXIMUM);
        tile->sum.vector[v] = vec_splat(0);
        tile->nearest[v] = NO_FLUSH;
    }
}

static void end(const struct tile *tile, struct unc_partial *partials) {
    const struct unc_attention *attention = tile->rows->attention;
    const int64_t stride = unc_partial_bytes(attention) / (int64_t)sizeof(float);
    for (int first = 0; first < tile->rows->count; first += VEC_LANES) {
        float *values = unc_partial_at(attention, partials, first)->values;
        for (int64_t at = 0; at < attention->value_size; at += VEC_LANES) {
            transpose(values + at, stride, (float *)&tile->values[at] + first, UNC_PREFILL_ROWS);
        }
        const uint32_t flushed = vec_bits(has_flushed(tile->nearest[first / VEC_LANES]));
        for (int r = first; r < first + VEC_LANES; r++) {
            *unc_partial_at(attention, partials, r) = (struct unc_partial){
                tile->max.row[r], tile->sum.row[r], (int32_t)(flushed >> (r - first) & 1), 0};
        }
    }
}

void attend_prefill(const struct unc_rows *rows, struct unc_partial *partials, float *scratch) {
    struct tile tile;
    tile.rows = rows;
    tile.vectors = vectors_of(rows);
    tile.query = (line *)scratch;
    tile.values = tile.query + unc_round_up(rows->attention->key_size, UNC_WIDEST_VECTOR);
    tile.block = (float *)(tile.values + unc_round_up(rows->attention->value_size, VALUE_SLICE));
    begin(&tile);
    for (int64_t start = rows->keys.begin / UNC_BLOCK_KEYS * UNC_BLOCK_KEYS; start < rows->keys.end;
         start += UNC_BLOCK_KEYS) {
        find_mask(rows, start, &tile.mask);
        if (!tile.mask.any) {
            continue;
        }
        list_keys(rows, start, tile.mask.any, &tile.keys);
        score(&tile);
        for (int r = 0; tile.mask.biased && r < rows->count; r++) {
            add_bias(rows, r, start, &tile.keys, (float *)tile.weight + r, UNC_PREFILL_ROWS);
        }
        if (tile.mask.any != tile.mask.all) {
            replace_unless(rows, tile.weight, &tile.keys, &tile.mask, -INFINITY);
        }
        softmax(&tile);
        if (rows->attention->drops) {
            drop_keys(rows, &tile.mask);
            replace_unless(rows, tile.weight, &tile.keys, &tile.mask, 0);
        }
        add_values(&tile);
    }
    end(&tile, partials);
}
