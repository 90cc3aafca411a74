/* The kernels that move elements: conversions, copies, fills and transpositions. */
#include "cpu/map/kernels.h"
#include "cpu/vec/vec.h"
#include "prim/formula/convert.h"

VEC_INLINE int64_t size_of(unc_dtype type) {
    return type == UNC_I64 ? 8 : type == UNC_I32 ? 4 : vec_size_of(type);
}

VEC_INLINE bool is_integer(unc_dtype type) {
    return type == UNC_I32 || type == UNC_I64;
}

VEC_INLINE void put_words(char *to, vu32 words, bool stream) {
    if (stream) {
        vec_stream32(to, words);
    } else {
        memcpy(to, &words, sizeof words);
    }
}

VEC_INLINE vu32 words_at(const void *from) {
    return (vu32)vec_load(UNC_F32, from);
}

/* The float next to `value` whose last bit is odd, unless one is equal to it. Rounding that to a
 * 16-bit type gives what rounding the integer itself would. */
VEC_INLINE float round_to_odd(int64_t value) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int dropped = 40 - __builtin_clzll(magnitude | 0xffffff);
    uint64_t sticky = (magnitude & ((UINT64_C(1) << dropped) - 1)) != 0;
    uint64_t kept = (magnitude >> dropped | sticky) << dropped;
    return (float)(int64_t)(value < 0 ? -kept : kept);
}

/* Integers that a float cannot hold are infinite in f16, so only bf16 could be rounded twice. */
VEC_INLINE vf32 load_for(unc_dtype out, unc_dtype in, const char *from) {
    if (!is_integer(in)) {
        return vec_load(in, from);
    }
    if (in == UNC_I32 && out != UNC_BF16) {
        return vec_from_int((vi32)words_at(from));
    }
    float lanes[VEC_LANES];
    for (int lane = 0; lane < VEC_LANES; lane++) {
        int64_t value =
            in == UNC_I32 ? ((const int32_t *)from)[lane] : ((const int64_t *)from)[lane];
        lanes[lane] = out == UNC_BF16 ? round_to_odd(value) : (float)value;
    }
    return vec_load(UNC_F32, lanes);
}

VEC_INLINE void store_as(unc_dtype out, char *to, vf32 x, bool stream) {
    if (out == UNC_I32) {
        vmask too_large = vec_le(vec_splat(0x1p31F), x);
        vf32 fits = vec_select(vec_lt(x, vec_splat(0x1p31F)), x, vec_splat(0));
        vi32 whole = vec_to_int(vec_max(fits, vec_splat(-0x1p31F)));
        put_words(to, (vu32)vec_select(too_large, (vf32)((vi32){0} + INT32_MAX), (vf32)whole),
                  stream);
    } else if (out == UNC_I64) {
        vf32 fits = vec_select(vec_lt(x, vec_splat(0x1p63F)), x, vec_splat(0));
        fits = vec_max(fits, vec_splat(-0x1p63F));
        for (int lane = 0; lane < VEC_LANES; lane++) {
            ((int64_t *)to)[lane] = x[lane] >= 0x1p63F ? INT64_MAX : (int64_t)fits[lane];
        }
    } else if (stream) {
        vec_stream(out, to, x);
    } else {
        vec_store(out, to, x);
    }
}

VEC_INLINE void convert(unc_dtype out, unc_dtype in, const struct unc_map_run *run) {
    const struct unc_map_run own = *run;
    for (int64_t index = 0; index < own.count; index += VEC_LANES) {
        char *to = own.data[0] + index * size_of(out);
        const char *from = own.data[1] + index * size_of(in);
        vec_prefetch(from, own.ahead[1]);
        if (!is_integer(out) || !is_integer(in)) {
            store_as(out, to, load_for(out, in, from), own.stream);
            continue;
        }
        for (int lane = 0; lane < VEC_LANES; lane++) {
            if (out == UNC_I64) {
                ((int64_t *)to)[lane] = ((const int32_t *)from)[lane];
            } else {
                ((uint32_t *)to)[lane] = (uint32_t)((const uint64_t *)from)[lane];
            }
        }
    }
}

/* Between a narrow integer or bool and f32 or i64, in plain loops that the compiler vectorises. */
VEC_INLINE void widen(unc_dtype out, unc_dtype in, const struct unc_map_run *run) {
    void *to = run->data[0];
    const void *from = run->data[1];
    const int64_t count = run->count & -UNC_MAP_GRAIN; /* spares the compiler a ragged end */
    for (int64_t i = 0; i < count; i++) {
        int32_t value = in == UNC_I16  ? ((const int16_t *)from)[i]
                        : in == UNC_I8 ? ((const int8_t *)from)[i]
                        : in == UNC_U8 ? ((const uint8_t *)from)[i]
                                       : ((const uint8_t *)from)[i] != 0;
        if (out == UNC_F32) {
            ((float *)to)[i] = (float)value;
        } else {
            ((int64_t *)to)[i] = value;
        }
    }
}

VEC_INLINE vi32 saturate(unc_dtype out, vf32 x) {
    if (out == UNC_BOOL) {
        return vec_min_int((vi32)vec_abs(x), (vi32){0} + 1);
    }
    x = vec_select(vec_eq(x, x), x, vec_splat(0));
    x = vec_min(x, vec_splat((float)formula_largest(out)));
    return vec_to_int(vec_max(x, vec_splat((float)formula_least(out))));
}

VEC_INLINE void narrow(unc_dtype out, unc_dtype in, const struct unc_map_run *run) {
    const struct unc_map_run own = *run;
    for (int64_t first = 0; first < own.count; first += UNC_MAP_GRAIN) {
        const char *from = own.data[1] + first * size_of(in);
        int32_t values[UNC_MAP_GRAIN];
        for (int i = 0; in == UNC_F32 && i < UNC_MAP_GRAIN; i += VEC_LANES) {
            vec_store(UNC_F32, values + i, (vf32)saturate(out, vec_load(in, from + 4 * i)));
        }
        for (int i = 0; in == UNC_I64 && i < UNC_MAP_GRAIN; i++) {
            values[i] = (int32_t)formula_wrap(out, ((const int64_t *)from)[i]);
        }
        for (int i = 0; i < UNC_MAP_GRAIN; i++) {
            if (out == UNC_I16) {
                ((uint16_t *)own.data[0])[first + i] = (uint16_t)values[i];
            } else {
                ((uint8_t *)own.data[0])[first + i] = (uint8_t)values[i];
            }
        }
    }
}

/* From `piece` bytes to twice as many, in two pieces that may overlap. */
VEC_INLINE void copy_ends(char *to, const char *from, int64_t bytes, int64_t piece) {
    memcpy(to, from, (size_t)piece);
    memcpy(to + bytes - piece, from + bytes - piece, (size_t)piece);
}

/* Quicker than a call. */
VEC_INLINE void copy_within_line(char *to, const char *from, int64_t bytes) {
    if (bytes >= 32) {
        copy_ends(to, from, bytes, 32);
    } else if (bytes >= 16) {
        copy_ends(to, from, bytes, 16);
    } else if (bytes >= 8) {
        copy_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        copy_ends(to, from, bytes, 4);
    } else if (bytes >= 2) {
        copy_ends(to, from, bytes, 2);
    } else if (bytes == 1) {
        *to = *from;
    }
}

VEC_INLINE void copy_row(char *to, const char *from, int64_t bytes, int64_t ahead, bool stream) {
    int64_t done = stream ? (int64_t)(-(uintptr_t)to % UNC_MAP_LINE) : 0;
    copy_within_line(to, from, done);
    for (; bytes - done >= UNC_MAP_LINE; done += UNC_MAP_LINE) {
        vec_prefetch(from + done, ahead);
        VEC_UNROLL
        for (int part = 0; part < UNC_MAP_LINE; part += VEC_BYTES) {
            put_words(to + done + part, words_at(from + done + part), stream);
        }
    }
    copy_within_line(to + done, from + done, bytes - done);
}

static void copy(const struct unc_map_sheet *sheet, bool stream) {
    const struct unc_map_sheet own = *sheet;
    if (own.columns < UNC_MAP_LINE) {
        for (int64_t row = 0; row < own.rows; row++) {
            vec_prefetch(own.from + row * own.from_step, own.ahead);
            copy_within_line(own.to + row * own.to_step, own.from + row * own.from_step,
                             own.columns);
        }
        return;
    }
    for (int64_t row = 0; row < own.rows; row++) {
        char *to = own.to + row * own.to_step;
        const char *from = own.from + row * own.from_step;
        if (stream) {
            copy_row(to, from, own.columns, own.ahead, true);
        } else {
            copy_row(to, from, own.columns, own.ahead, false);
        }
    }
}

/* Every piece starts a whole number of elements from `to`, so the pattern needs no turning. */
VEC_INLINE void fill_row(char *to, uint64_t pattern, int64_t bytes, bool stream) {
    const vu32 words = (vu32)((vbits64){0} + pattern);
    if (bytes < VEC_BYTES) {
        const vu32 source[2] = {words, words};
        copy_within_line(to, (const char *)source, bytes & (VEC_BYTES - 1));
        return;
    }
    put_words(to, words, false);
    for (int64_t done = VEC_BYTES - (int64_t)((uintptr_t)to % VEC_BYTES); bytes - done > VEC_BYTES;
         done += VEC_BYTES) {
        put_words(to + done, words, stream);
    }
    put_words(to + bytes - VEC_BYTES, words, false);
}

static void fill(char *to, uint64_t pattern, int64_t bytes, bool stream) {
    fill_row(to, pattern, bytes, stream);
}

static void spread(const struct unc_map_sheet *sheet, int64_t size) {
    const struct unc_map_sheet own = *sheet;
    for (int64_t row = 0; row < own.rows; row++) {
        const char *from = own.from + row * own.from_step;
        uint64_t bits = size == 1   ? *(const uint8_t *)from
                        : size == 2 ? *(const uint16_t *)from
                        : size == 4 ? *(const uint32_t *)from
                                    : *(const uint64_t *)from;
        fill_row(own.to + row * own.to_step, unc_map_pattern(bits, size), own.columns, false);
    }
}

/* Sixteen bytes of each of VEC_BYTES / size columns, to as many rows as those bytes are elements.
 */
VEC_INLINE void transpose_strip(int64_t size, char *to, int64_t to_step, const char *from,
                                int64_t from_step) {
    static const uint32_t lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (size == 4) {
        struct vec_quads rows = vec_load_quads(from, lanes, from_step);
        VEC_UNROLL
        for (int row = 0; row < 4; row++) {
            put_words(to + row * to_step, (vu32)rows.word[row], false);
        }
        return;
    }
    struct vec_quads even = vec_load_quads(from, lanes, 2 * from_step);
    struct vec_quads odd = vec_load_quads(from + from_step, lanes, 2 * from_step);
    VEC_UNROLL
    for (int word = 0; word < 4; word++) {
        vu32 left = (vu32)even.word[word];
        vu32 right = (vu32)odd.word[word];
        put_words(to + 2 * word * to_step, (left & 0xffffU) | right << 16, false);
        put_words(to + (2 * word + 1) * to_step, left >> 16 | (right & 0xffff0000U), false);
    }
}

VEC_INLINE void transpose(int64_t size, const struct unc_map_sheet *sheet) {
    const struct unc_map_sheet own = *sheet;
    const int64_t high = 16 / size;
    const int64_t wide = VEC_BYTES / size;
    if (own.rows < high || own.columns < wide) {
        for (int64_t row = 0; row < own.rows; row++) {
            for (int64_t column = 0; column < own.columns; column++) {
                memcpy(own.to + row * own.to_step + column * size,
                       own.from + column * own.from_step + row * size, (size_t)size);
            }
        }
        return;
    }
    /* The last strip each way is moved back to fit, and writes some elements a second time. */
    for (int64_t next_column = 0; next_column < own.columns; next_column += wide) {
        int64_t column = next_column + wide > own.columns ? own.columns - wide : next_column;
        for (int64_t next_row = 0; next_row < own.rows; next_row += high) {
            int64_t row = next_row + high > own.rows ? own.rows - high : next_row;
            const char *from = own.from + column * own.from_step + row * size;
            /* Four strips make a line of each column, so each prefetches a quarter of them. */
            int64_t quarter = next_row / high % 4 * (wide / 4);
            VEC_UNROLL
            for (int64_t i = 0; i < wide / 4; i++) {
                vec_prefetch(from, (quarter + i) * own.from_step + own.ahead);
            }
            transpose_strip(size, own.to + row * own.to_step + column * size, own.to_step, from,
                            own.from_step);
        }
    }
}

static void transpose_2(const struct unc_map_sheet *sheet) {
    transpose(2, sheet);
}

static void transpose_4(const struct unc_map_sheet *sheet) {
    transpose(4, sheet);
}

static void fence(void) {
    vec_stream_fence();
}

#define BOTH_WAYS(X, one, other) X(one, other) X(other, one)
#define CONVERSIONS(X)                                                                             \
    BOTH_WAYS(X, F32, F16)                                                                         \
    BOTH_WAYS(X, F32, BF16)                                                                        \
    BOTH_WAYS(X, F32, I32)                                                                         \
    BOTH_WAYS(X, F32, I64)                                                                         \
    BOTH_WAYS(X, F16, BF16)                                                                        \
    BOTH_WAYS(X, F16, I32)                                                                         \
    BOTH_WAYS(X, F16, I64)                                                                         \
    BOTH_WAYS(X, BF16, I32)                                                                        \
    BOTH_WAYS(X, BF16, I64)                                                                        \
    BOTH_WAYS(X, I32, I64)

#define DEFINE(out, in)                                                                            \
    static void out##_from_##in(const struct unc_map_run *run) {                                   \
        convert(UNC_##out, UNC_##in, run);                                                         \
    }
#define LIST(out, in) [UNC_MAP_##out][UNC_MAP_##in] = out##_from_##in,

#define NARROW_TYPES(X, wide) X(I16, wide) X(I8, wide) X(U8, wide) X(BOOL, wide)
#define NARROW_CONVERSIONS(X) NARROW_TYPES(X, F32) NARROW_TYPES(X, I64)
#define DEFINE_NARROW(type, wide)                                                                  \
    static void wide##_from_##type(const struct unc_map_run *run) {                                \
        widen(UNC_##wide, UNC_##type, run);                                                        \
    }                                                                                              \
    static void type##_from_##wide(const struct unc_map_run *run) {                                \
        narrow(UNC_##type, UNC_##wide, run);                                                       \
    }
#define LIST_NARROW(type, wide) BOTH_WAYS(LIST, type, wide)

CONVERSIONS(DEFINE)
NARROW_CONVERSIONS(DEFINE_NARROW)

const struct unc_map_movement UNC_ISA_NAME(unc_map_movement) = {
    .convert = {CONVERSIONS(LIST) NARROW_CONVERSIONS(LIST_NARROW)},
    .copy = copy,
    .fill = fill,
    .spread = spread,
    .transpose = {transpose_2, transpose_4},
    .fence = fence,
};
