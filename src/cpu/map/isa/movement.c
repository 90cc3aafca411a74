/* The kernels that move elements: copies, fills and transpositions. */
#include "cpu/map/kernels.h"
#include "cpu/vec/vec.h"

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

static void copy(const struct unc_map_rows *rows, bool stream) {
    const struct unc_map_rows own = *rows;
    if (own.columns < UNC_MAP_LINE) {
        for (int64_t row = 0; row < own.rows; row++) {
            vec_prefetch(own.from + row * own.from_stride, own.ahead);
            copy_within_line(own.to + row * own.to_stride, own.from + row * own.from_stride,
                             own.columns);
        }
        return;
    }
    if (!stream && own.columns <= 2 * UNC_MAP_LINE) {
        const int64_t last = own.columns - UNC_MAP_LINE;
        for (int64_t row = 0; row < own.rows; row++) {
            char *to = own.to + row * own.to_stride;
            const char *from = own.from + row * own.from_stride;
            copy_row(to, from, UNC_MAP_LINE, own.ahead, false);
            if (last) {
                copy_row(to + last, from + last, UNC_MAP_LINE, own.ahead, false);
            }
        }
        return;
    }
    for (int64_t row = 0; row < own.rows; row++) {
        char *to = own.to + row * own.to_stride;
        const char *from = own.from + row * own.from_stride;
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

static void spread(const struct unc_map_rows *rows, int64_t size) {
    const struct unc_map_rows own = *rows;
    for (int64_t row = 0; row < own.rows; row++) {
        const char *from = own.from + row * own.from_stride;
        uint64_t bits = size == 1   ? *(const uint8_t *)from
                        : size == 2 ? *(const uint16_t *)from
                        : size == 4 ? *(const uint32_t *)from
                                    : *(const uint64_t *)from;
        fill_row(own.to + row * own.to_stride, unc_map_pattern(bits, size), own.columns, false);
    }
}

/* Sixteen bytes of each of VEC_BYTES / size columns, to as many rows as those bytes are elements.
 */
VEC_INLINE void transpose_strip(int64_t size, char *to, int64_t to_stride, const char *from,
                                int64_t from_stride) {
    static const uint32_t lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (size == 4) {
        struct vec_quads rows = vec_load_quads(from, lanes, from_stride);
        VEC_UNROLL
        for (int row = 0; row < 4; row++) {
            put_words(to + row * to_stride, (vu32)rows.word[row], false);
        }
        return;
    }
    struct vec_quads even = vec_load_quads(from, lanes, 2 * from_stride);
    struct vec_quads odd = vec_load_quads(from + from_stride, lanes, 2 * from_stride);
    VEC_UNROLL
    for (int word = 0; word < 4; word++) {
        vu32 left = (vu32)even.word[word];
        vu32 right = (vu32)odd.word[word];
        put_words(to + 2 * word * to_stride, (left & 0xffffU) | right << 16, false);
        put_words(to + (2 * word + 1) * to_stride, left >> 16 | (right & 0xffff0000U), false);
    }
}

VEC_INLINE void transpose(int64_t size, const struct unc_map_rows *rows) {
    const struct unc_map_rows own = *rows;
    const int64_t high = 16 / size;
    const int64_t wide = VEC_BYTES / size;
    if (own.rows < high || own.columns < wide) {
        for (int64_t row = 0; row < own.rows; row++) {
            for (int64_t column = 0; column < own.columns; column++) {
                memcpy(own.to + row * own.to_stride + column * size,
                       own.from + column * own.from_stride + row * size, (size_t)size);
            }
        }
        return;
    }
    /* The last strip each way is moved back to fit, and writes some elements a second time. */
    for (int64_t next_column = 0; next_column < own.columns; next_column += wide) {
        int64_t column = next_column + wide > own.columns ? own.columns - wide : next_column;
        for (int64_t next_row = 0; next_row < own.rows; next_row += high) {
            int64_t row = next_row + high > own.rows ? own.rows - high : next_row;
            const char *from = own.from + column * own.from_stride + row * size;
            /* Four strips make a line of each column, so each prefetches a quarter of them. */
            int64_t quarter = next_row / high % 4 * (wide / 4);
            VEC_UNROLL
            for (int64_t i = 0; i < wide / 4; i++) {
                vec_prefetch(from, (quarter + i) * own.from_stride + own.ahead);
            }
            transpose_strip(size, own.to + row * own.to_stride + column * size, own.to_stride, from,
                            own.from_stride);
        }
    }
}

static void transpose_2(const struct unc_map_rows *rows) {
    transpose(2, rows);
}

static void transpose_4(const struct unc_map_rows *rows) {
    transpose(4, rows);
}

static void fence(void) {
    vec_stream_fence();
}

const struct unc_map_movement UNC_ISA_NAME(unc_map_movement) = {
    .copy = copy,
    .fill = fill,
    .spread = spread,
    .transpose = {transpose_2, transpose_4},
    .fence = fence,
};
