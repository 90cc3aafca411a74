#include "cpu/matmul/isa/pack.h"
#include "cpu/matmul/isa/dot.h"
#include "cpu/matmul/isa/lines.h"

enum { QUAD_BYTES = 16 };

VEC_INLINE vf32 field_as_float(unc_dtype type, vf32 word, int index) {
    vu32 bits = (vu32)word;
    return type == UNC_F32    ? word
           : type == UNC_BF16 ? (vf32)(index ? bits & 0xffff0000U : bits << 16)
           : type == UNC_F16
               ? vec_from_f16(vec_truncate(index ? bits >> 16 : bits & 0xffff))
               : vec_from_int(signed_field((vi32)word, type == UNC_I8 ? 8 : 4, index));
}

VEC_INLINE vf32 fields_as_pair(int bits, vf32 word, int index) {
    return (vf32)(((vu32)signed_field((vi32)word, bits, 2 * index) & 0xffff) |
                  ((vu32)signed_field((vi32)word, bits, 2 * index + 1) << 16));
}

/* Transposes `lanes` dense lines, 16 bytes of each at a time, into the lanes of vectors that lie
 * `stride` floats apart. The last line stands in for any beyond it. */
VEC_INLINE void transpose_lines(unc_dtype type, bool pairs, const char *from, int64_t pitch,
                                int64_t lanes, int64_t bytes, float *to, int64_t stride) {
    const int bits = (int)unc_matrix_bytes(type, 8), lines = 32 / bits / (pairs ? 2 : 1);
    uint32_t lane[VEC_LANES];
    for (int i = 0; i < VEC_LANES; i++) {
        lane[i] = (uint32_t)unc_min(i, lanes - 1);
    }
    for (int64_t byte = 0; byte < bytes; byte += QUAD_BYTES) {
        /* The next lines: a cache line of each in every four turns. */
        int64_t next = VEC_LANES + byte % LINE / QUAD_BYTES * (VEC_LANES / 4);
        VEC_UNROLL
        for (int i = 0; i < VEC_LANES / 4; i++) {
            vec_prefetch(from + byte, (next + i) * pitch);
        }
        struct vec_quads quads = vec_load_quads(from + byte, lane, pitch);
        VEC_UNROLL
        for (int word = 0; word < 4; word++) {
            VEC_UNROLL
            for (int i = 0; i < lines; i++, to += stride) {
                store_floats(to, pairs ? fields_as_pair(bits, quads.word[word], i)
                                       : field_as_float(type, quads.word[word], i));
            }
        }
    }
}

/* Packs dense columns. Gives the rows of w done. */
VEC_INLINE int64_t transpose(unc_dtype type, bool pairs, const struct unc_tile *tile, int64_t start,
                             int64_t depth) {
    const int64_t pitch = unc_matrix_bytes(type, tile->product->w.column_stride);
    const int64_t bytes = unc_matrix_bytes(type, depth) & -QUAD_BYTES;
    for (int64_t column = 0; column < tile->columns; column += VEC_LANES) {
        const char *from = tile->w + (tile->first + column) * pitch + unc_matrix_bytes(type, start);
        transpose_lines(type, pairs, from, pitch, tile->columns - column, bytes,
                        strip_at(tile->panel, pairs ? depth / 2 : depth, column), STRIP);
    }
    return bytes * 8 / unc_matrix_bytes(type, 8);
}

VEC_INLINE int64_t transpose_rows_of(unc_dtype type, const struct unc_matmul *p, const char *x,
                                     int64_t rows, float *to, int64_t stride) {
    const int64_t pitch = p->x.column_stride * vec_size_of(type);
    const int64_t bytes = rows * vec_size_of(type) & -QUAD_BYTES;
    for (int64_t k = 0; k < p->depth; k += VEC_LANES) {
        transpose_lines(type, false, x + k * pitch, pitch, p->depth - k, bytes, to + k, stride);
    }
    return bytes / vec_size_of(type);
}

int64_t transpose_rows(const struct unc_matmul *p, const char *x, int64_t rows, float *to,
                       int64_t stride) {
    return p->x.type == UNC_F32   ? transpose_rows_of(UNC_F32, p, x, rows, to, stride)
           : p->x.type == UNC_F16 ? transpose_rows_of(UNC_F16, p, x, rows, to, stride)
                                  : transpose_rows_of(UNC_BF16, p, x, rows, to, stride);
}

static int64_t transpose_floats(const struct unc_tile *tile, int64_t start, int64_t depth) {
    unc_dtype type = tile->product->w.type;
    return type == UNC_F32    ? transpose(UNC_F32, false, tile, start, depth)
           : type == UNC_F16  ? transpose(UNC_F16, false, tile, start, depth)
           : type == UNC_BF16 ? transpose(UNC_BF16, false, tile, start, depth)
           : type == UNC_I8   ? transpose(UNC_I8, false, tile, start, depth)
                              : transpose(UNC_I4, false, tile, start, depth);
}

/* A group's scales or offsets for the tile's columns; `absent` if there are none. */
static void read_group(const struct unc_tile *tile, const struct unc_matrix *matrix,
                       const void *base, int64_t group, float absent, float *to) {
    if (base) {
        read_line(matrix->type, base,
                  group * matrix->row_stride + tile->first * matrix->column_stride,
                  matrix->column_stride, tile->columns, to);
    }
    for (int i = 0; !base && i < UNC_PANEL_COLUMNS; i++) {
        to[i] = absent;
    }
}

static void apply_scales(const struct unc_tile *tile, int64_t start, int64_t depth) {
    const struct unc_matmul *p = tile->product;
    _Alignas(64) float scales[UNC_PANEL_COLUMNS], offsets[UNC_PANEL_COLUMNS];
    for (int64_t k = 0, count; k < depth; k += count) {
        int64_t term = tile->first_term + start + k, group = term / p->group;
        count = unc_min(depth - k, p->group - term % p->group);
        read_group(tile, &p->scale, tile->data[UNC_MATMUL_SCALE], group, 1, scales);
        read_group(tile, &p->offset, tile->data[UNC_MATMUL_OFFSET], group, 0, offsets);
        for (int64_t column = 0; column < tile->columns; column += VEC_LANES) {
            vf32 scale = load_floats(scales + column), offset = load_floats(offsets + column);
            float *at = strip_at(tile->panel, depth, column) + k * STRIP;
            for (int64_t i = 0; i < count; i++, at += STRIP) {
                store_floats(at, (load_floats(at) + offset) * scale);
            }
        }
    }
}

/* Zeros in the last strip's spare vectors, where leftovers could overflow or be slow subnormals. */
static void clear_spare(const struct unc_tile *tile, int64_t lines) {
    for (int64_t column = unc_round_up(tile->columns, VEC_LANES); column % STRIP;
         column += VEC_LANES) {
        for (int64_t k = 0; k < lines; k++) {
            store_floats(strip_at(tile->panel, lines, column) + k * STRIP, (vf32){0});
        }
    }
}

enum { ROWS_AHEAD = 8 };

VEC_INLINE void copy_rows_of(unc_dtype type, const struct unc_tile *tile, int64_t start,
                             int64_t depth) {
    const int64_t size = vec_size_of(type), pitch = tile->product->w.row_stride * size;
    const char *from = tile->w + start * pitch + tile->first * size;
    float *to = tile->panel->weights;
    for (int64_t k = 0; k < depth; k++, to += STRIP) {
        VEC_UNROLL
        for (int column = 0; column < UNC_PANEL_COLUMNS; column += VEC_LANES) {
            const char *at = from + k * pitch + column * size;
            if (column * size % LINE == 0) {
                vec_prefetch(at, ROWS_AHEAD * pitch + LINE - 1);
            }
            store_floats(to + column / STRIP * depth * STRIP + column % STRIP, vec_load(type, at));
        }
    }
}

/* Packs dense rows of floats that fill the panel. Gives the rows done, which are all or none. */
static int64_t copy_rows(const struct unc_tile *tile, int64_t start, int64_t depth) {
    const struct unc_matrix *w = &tile->product->w;
    if (w->column_stride != 1 || tile->columns < UNC_PANEL_COLUMNS || depth == 0 ||
        !unc_dtype_is_float(w->type)) {
        return 0;
    }
    w->type == UNC_F32   ? copy_rows_of(UNC_F32, tile, start, depth)
    : w->type == UNC_F16 ? copy_rows_of(UNC_F16, tile, start, depth)
                         : copy_rows_of(UNC_BF16, tile, start, depth);
    return depth;
}

void pack_floats(const struct unc_tile *tile, int64_t start, int64_t depth) {
    const struct unc_matrix *w = &tile->product->w;
    const int64_t line_bytes = w->column_stride == 1 ? unc_matrix_bytes(w->type, tile->columns) : 0;
    for (int64_t k = (w->row_stride == 1 ? transpose_floats : copy_rows)(tile, start, depth);
         k < depth; k++) {
        int64_t first = (start + k) * w->row_stride + tile->first * w->column_stride;
        for (int64_t byte = 0; byte < line_bytes; byte += LINE) {
            vec_prefetch(tile->w,
                         unc_matrix_bytes(w->type, first + ROWS_AHEAD * w->row_stride) + byte);
        }
        for (int64_t column = 0; column < tile->columns; column += STRIP) {
            read_line(w->type, tile->w, first + column * w->column_stride, w->column_stride,
                      unc_min(tile->columns - column, STRIP),
                      strip_at(tile->panel, depth, column) + k * STRIP);
        }
    }
    clear_spare(tile, depth);
    if (tile->data[UNC_MATMUL_SCALE] || tile->data[UNC_MATMUL_OFFSET]) {
        apply_scales(tile, start, depth);
    }
}

#if PACKS_WORDS
/* As ggml has them: dense columns of f16, one for each run. Gives the runs done. */
static int64_t transpose_scales(const struct unc_tile *tile, int64_t start, int64_t runs) {
    enum { AT_ONCE = QUAD_BYTES / 2 };
    const struct unc_matmul *p = tile->product;
    if (p->scale.type != UNC_F16 || p->scale.row_stride != 1 || p->group != UNC_RUN ||
        runs < AT_ONCE || tile->columns < UNC_PANEL_COLUMNS) {
        return 0;
    }
    static const uint32_t in_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int64_t column = 0; column < UNC_PANEL_COLUMNS; column += VEC_LANES) {
        const uint16_t *from = (const uint16_t *)tile->data[UNC_MATMUL_SCALE] +
                               (tile->first + column) * p->scale.column_stride +
                               (tile->first_term + start) / UNC_RUN;
        for (int64_t next = 0; next < runs; next += AT_ONCE) {
            const int64_t run = unc_min(next, runs - AT_ONCE);
            const struct vec_quads quads =
                vec_load_quads(from + run, in_order, 2 * p->scale.column_stride);
            VEC_UNROLL
            for (int i = 0; i < AT_ONCE; i++) {
                store_floats(tile->panel->scales[run + i] + column,
                             field_as_float(UNC_F16, quads.word[i / 2], i % 2));
            }
        }
    }
    return runs;
}

void pack_words(const struct unc_tile *tile, int64_t start, int64_t depth) {
    const struct unc_matmul *p = tile->product;
    if (p->w.type == UNC_I8) {
        transpose(UNC_I8, true, tile, start, depth);
    } else {
        transpose(UNC_I4, true, tile, start, depth);
    }
    clear_spare(tile, depth / 2);
    float *largest = tile->panel->largest_scales;
    if (start == 0) {
        memset(largest, 0, sizeof tile->panel->largest_scales);
    }
    const int64_t runs = depth / UNC_RUN, done = transpose_scales(tile, start, runs);
    for (int64_t run = 0; run < runs; run++) {
        float *scales = tile->panel->scales[run];
        if (run >= done) {
            memset(scales, 0, sizeof tile->panel->scales[run]);
            read_group(tile, &p->scale, tile->data[UNC_MATMUL_SCALE],
                       (tile->first_term + start + run * UNC_RUN) / p->group, 1, scales);
        }
        for (int n = 0; n < UNC_PANEL_COLUMNS; n += VEC_LANES) {
            const vf32 size = vec_abs(load_floats(scales + n));
            store_floats(largest + n, vec_max(size, load_floats(largest + n)) + size * 0.0F);
        }
    }
}
#endif
