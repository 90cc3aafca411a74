/* Products of few rows, which cost what it costs to read w once. Four columns are summed at a time,
 * so that they share the loads of x; a tile's last column stands in for those beyond it. */
#include "cpu/matmul/isa/dot.h"

enum { FOUR = 4, LINE = 64 };

/* Bytes. On Zen 4, 4 to 8 KiB all read memory twice as fast as the processor does unaided. */
enum { AHEAD = 6144 };

/* Columns of up to so many bytes are too short for the first-level cache's own prefetcher. Asking
 * for the next four there too gains 5% on integers, and nothing on floats. */
enum { SHORT_COLUMN = 2048 };

struct columns {
    const char *w[FOUR];
    const float *scales; /* for each run, what its integer sum is worth in each column */
    int64_t ahead;       /* bytes from a weight to the one to prefetch */
    uintptr_t next; /* the next four columns, if they are short integers with no gaps; else 0 */
};

VEC_INLINE void prefetch(const struct columns *four, int64_t byte) {
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        vec_prefetch(four->w[c], byte + four->ahead);
    }
    if (four->next) {
        VEC_UNROLL
        for (int c = 0; c < FOUR; c++) {
            __builtin_prefetch((const void *)(four->next + (uintptr_t)(FOUR * byte + c * LINE)));
        }
    }
}

VEC_INLINE vec_quad sum_floats(unc_dtype type, const struct columns *four, const float *x,
                               int64_t depth) {
    const int64_t size = vec_size_of(type), step = LINE / size;
    vf32 sums[FOUR] = {0};
    int64_t k = 0;
    for (; k + step <= depth; k += step) {
        prefetch(four, k * size);
        VEC_UNROLL
        for (int i = 0; i < step; i += VEC_LANES) {
            vf32 terms = load_floats(x + k + i);
            VEC_UNROLL
            for (int c = 0; c < FOUR; c++) {
                sums[c] = vec_fma(vec_load(type, four->w[c] + (k + i) * size), terms, sums[c]);
            }
        }
    }
    for (; k < depth; k += VEC_LANES) {
        int count = (int)unc_min(depth - k, VEC_LANES);
        vf32 terms = vec_load_part(UNC_F32, x + k, count);
        VEC_UNROLL
        for (int c = 0; c < FOUR; c++) {
            sums[c] = vec_fma(vec_load_part(type, four->w[c] + k * size, count), terms, sums[c]);
        }
    }
    return sum_four(sums);
}

/* Scales are kept for VEC_LANES runs of one column, then of the next, to a whole block of columns.
 */
enum { BLOCK = UNC_STREAM_COLUMNS };

VEC_INLINE int64_t scale_place(uint64_t run, int64_t column) {
    return (int64_t)(run / VEC_LANES * BLOCK * VEC_LANES + run % VEC_LANES) + column * VEC_LANES;
}

static vf32 read_scales(const struct unc_tile *tile, int64_t column, int64_t run, int count) {
    const struct unc_matmul *p = tile->product;
    const void *scale = tile->data[UNC_MATMUL_SCALE];
    vf32 groups = vec_splat(1), runs = {0};
    int64_t each = p->group < p->depth ? p->group / UNC_RUN : p->depth, first = run / each;
    if (scale) {
        read_line(p->scale.type, scale, first * p->scale.down + column * p->scale.across,
                  p->scale.down, (run + count - 1) / each - first + 1, (float *)&groups);
    }
    if (each == 1 || each == p->depth) {
        return vec_select(vec_first(count), each == 1 ? groups : vec_splat(groups[0]), runs);
    }
    for (int64_t lane = 0, group = 0, left = each - run % each; lane < count; lane++) {
        runs[lane] = groups[group];
        group += --left == 0;
        left = left ? left : each;
    }
    return runs;
}

/* For some columns from `first` on. Runs past the last get zeros. */
__attribute__((noinline)) static void find_any_scales(const struct unc_tile *tile, int64_t first,
                                                      int64_t columns, const float *powers,
                                                      float *to) {
    const int64_t runs = tile->product->depth / UNC_RUN;
    for (int64_t c = 0; c < columns; c++) {
        for (int64_t run = 0; run < runs; run += VEC_LANES) {
            vf32 scales = read_scales(tile, first + c, run, (int)unc_min(runs - run, VEC_LANES));
            store_floats(to + scale_place(run, c), scales * load_floats(powers + run));
        }
    }
}

/* The same, and quick for a whole block of dense f16 scales, one for each run. */
static void find_scales(const struct unc_tile *tile, int64_t first, int64_t columns,
                        const float *powers, float *to) {
    const struct unc_matmul *p = tile->product;
    const int64_t runs = p->depth / UNC_RUN;
    if (p->scale.type != UNC_F16 || p->group != UNC_RUN || p->scale.down != 1 ||
        p->scale.across != runs || columns < BLOCK || 2 * runs < VEC_LANES) {
        find_any_scales(tile, first, columns, powers, to);
        return;
    }
    const uint16_t *scales = (const uint16_t *)tile->data[UNC_MATMUL_SCALE] + first * runs;
    for (int64_t byte = 0; byte < 2 * BLOCK * runs; byte += LINE) {
        vec_prefetch(scales, 4 * BLOCK * runs + byte);
    }
    for (int64_t run = 0; run < runs; run += VEC_LANES, to += BLOCK * VEC_LANES) {
        int count = (int)unc_min(runs - run, VEC_LANES);
        vf32 power = load_floats(powers + run);
        const uint16_t *from = scales + run;
        VEC_UNROLL
        for (int c = 0; c < BLOCK; c++, from += runs) {
            /* Without masks, it is cheaper to read on into the next column and drop that. */
            vf32 part = VEC_LANES < 16 && c + 1 < BLOCK
                            ? vec_select(vec_first(count), vec_load(UNC_F16, from), (vf32){0})
                            : vec_load_part(UNC_F16, from, count);
            store_floats(to + c * VEC_LANES, part * power);
        }
    }
}

VEC_INLINE void add_byte_run(const struct columns *four, const char *x, int64_t k,
                             const float *scales, vf32 *sums) {
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        vi32 sum = {0};
        VEC_UNROLL
        for (int i = 0; i < UNC_RUN; i += 2 * VEC_LANES) {
            sum += dot_words(load_bytes_as_words(four->w[c] + k + i), load_ints(x + 2 * (k + i)));
        }
        sums[c] = vec_fma(vec_from_int(sum), vec_splat(scales[c * VEC_LANES]), sums[c]);
    }
}

VEC_INLINE vec_quad sum_bytes(const struct columns *four, const char *x, int64_t depth) {
    vf32 sums[FOUR] = {0};
    int64_t k = 0;
    for (; k + LINE <= depth; k += LINE) {
        const float *scales = four->scales + scale_place((uint64_t)k / UNC_RUN, 0);
        prefetch(four, k);
        add_byte_run(four, x, k, scales, sums);
        add_byte_run(four, x, k + UNC_RUN, scales + 1, sums);
    }
    if (k < depth) {
        add_byte_run(four, x, k, four->scales + scale_place((uint64_t)k / UNC_RUN, 0), sums);
    }
    return sum_four(sums);
}

/* `count` lanes of each column, from `byte` on. */
VEC_INLINE void add_nibbles(bool vnni, const struct columns *four, const char *digits, int64_t byte,
                            int count, vf32 *sums) {
    const uint64_t run = (uint64_t)byte / (UNC_RUN / 2);
    const float *scales = four->scales + scale_place(run - run % VEC_LANES, 0);
    vi32 x[UNC_DIGIT_VECTORS], dots[FOUR];
    VEC_UNROLL
    for (int i = 0; i < UNC_DIGIT_VECTORS; i++) {
        x[i] = load_ints(digits + UNC_DIGIT_VECTORS * byte + i * VEC_BYTES);
    }
    if (VEC_LANES == 16 || byte % LINE == 0) {
        prefetch(four, byte);
    }
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        const char *from = four->w[c] + byte;
        dots[c] = count == VEC_LANES ? load_ints(from) : (vi32)vec_load_first32(from, count);
    }
    dot_nibbles(vnni, FOUR, dots, x);
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        sums[c] = vec_fma(vec_from_int(dots[c]),
                          load_fourfold(scales + c * VEC_LANES, (int)(run % VEC_LANES)), sums[c]);
    }
}

VEC_INLINE vec_quad sum_nibbles(bool vnni, const struct columns *four, const char *digits,
                                int64_t depth) {
    vf32 sums[FOUR] = {0};
    int64_t byte = 0, bytes = depth / 2;
    for (; byte + VEC_BYTES <= bytes; byte += VEC_BYTES) {
        add_nibbles(vnni, four, digits, byte, VEC_LANES, sums);
    }
    if (byte < bytes) {
        add_nibbles(vnni, four, digits, byte, (int)(bytes - byte) / 4 % VEC_LANES, sums);
    }
    return sum_four(sums);
}

/* Each further row finds the block of columns in the cache. */
VEC_INLINE void stream(unc_dtype type, bool vnni, const struct unc_tile *tile) {
    const int64_t depth = tile->product->depth;
    const int64_t pitch = unc_matrix_bytes(type, tile->product->w.across);
    const struct unc_row_layout layout = unc_row_layout(UNC_ROW_DIGITS, depth);
    float *scales = tile->panel->weights;
    struct columns four;
    four.ahead = (AHEAD / (FOUR * unc_matrix_bytes(type, depth)) + 1) * FOUR * pitch;
    const bool is_short = !unc_dtype_is_float(type) && pitch <= SHORT_COLUMN &&
                          pitch == unc_matrix_bytes(type, depth);
    _Alignas(64) float sums[BLOCK] = {0};
    for (int64_t start = 0; start < tile->columns; start += BLOCK) {
        int64_t count = unc_min(tile->columns - start, BLOCK);
        const char *w = tile->w + (tile->first + start) * pitch;
        for (int64_t row = 0; row < tile->rows; row++) {
            const char *x = tile->x + row * tile->pitch;
            if (!unc_dtype_is_float(type)) {
                find_scales(tile, tile->first + start, count, (const float *)(x + layout.powers),
                            scales);
            }
            for (int64_t i = 0; i < count; i += FOUR) {
                four.w[0] = w + i * pitch;
                VEC_UNROLL
                for (int c = 1; c < FOUR; c++) {
                    four.w[c] = four.w[c - 1] + (i + c < count ? pitch : 0);
                }
                four.next = is_short ? (uintptr_t)four.w[0] + (uintptr_t)(FOUR * pitch) : 0;
                four.scales = unc_dtype_is_float(type) ? NULL : scales + scale_place(0, i);
                vec_quad quad = type == UNC_I8 ? sum_bytes(&four, x, depth)
                                : type == UNC_I4
                                    ? sum_nibbles(vnni, &four, x + layout.digits, depth)
                                    : sum_floats(type, &four, (const float *)x, depth);
                memcpy(sums + i, &quad, sizeof quad);
            }
            write_sums(tile, row, 1, start, count, sums);
        }
    }
}

void stream_down(const struct unc_tile *tile) {
    if (tile->product->w.type == UNC_F32) {
        stream(UNC_F32, false, tile);
    } else if (tile->product->w.type == UNC_F16) {
        stream(UNC_F16, false, tile);
    } else {
        stream(UNC_BF16, false, tile);
    }
}

void stream_integers(const struct unc_tile *tile) {
    if (tile->product->w.type == UNC_I8) {
        stream(UNC_I8, false, tile);
    } else if (HAS_VNNI(tile)) {
        stream(UNC_I4, true, tile);
    } else {
        stream(UNC_I4, false, tile);
    }
}
