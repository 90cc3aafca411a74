/* Products of few rows, which cost what it costs to read w once. Four columns are summed at a time,
 * so that they share the loads of x; a tile's last column stands in for those beyond it. */
#include "cpu/matmul/isa/dot.h"

enum { FOUR = 4, LINE = 64 };

#ifndef AHEAD
#define AHEAD 4096
#endif
#ifndef HINT
#define HINT 2
#endif

struct columns {
    const char *w[FOUR];
    int64_t index[FOUR];
    int64_t ahead; /* bytes from a weight to the one to prefetch */
};

VEC_INLINE void prefetch(const struct columns *four, int64_t byte) {
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
#ifdef LINEAR
        __builtin_prefetch(four->w[0] + AHEAD + 4 * byte + c * LINE, 0, HINT);
#else
        __builtin_prefetch(four->w[c] + byte + four->ahead, 0, HINT);
#endif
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

/* For each run of a column, what its integer sum is worth. */
typedef float run_scales[UNC_STREAM_DEPTH / UNC_RUN + VEC_LANES];

static void find_any_scales(const struct unc_tile *tile, int64_t column, const float *powers,
                            float *to) {
    const struct unc_matmul *p = tile->product;
    const void *scale = tile->data[UNC_MATMUL_SCALE];
    int64_t runs = p->depth / UNC_RUN;
    vf32 common = vec_splat(1);
    if (scale && p->group < p->depth) {
        int64_t each = p->group / UNC_RUN, groups = (runs + each - 1) / each;
        store_floats(to + runs, (vf32){0});
        read_line(p->scale.type, scale, column * p->scale.across, p->scale.down, groups, to);
        for (int64_t group = groups - 1, run = runs - 1; group >= 0; group--) {
            for (float value = to[group]; run >= group * each; run--) {
                to[run] = value * powers[run];
            }
        }
        return;
    }
    if (scale) {
        read_line(p->scale.type, scale, column * p->scale.across, 1, 1, to);
        common = vec_splat(to[0]);
    }
    for (int64_t run = 0; run < runs; run += VEC_LANES) {
        vf32 power = load_floats(powers + run);
        store_floats(to + run, vec_select(vec_eq(power, (vf32){0}), power, power * common));
    }
}

/* Zeros follow them, to a whole vector. */
VEC_INLINE void find_scales(const struct unc_tile *tile, const struct columns *four,
                            const float *powers, run_scales *to) {
    const struct unc_matmul *p = tile->product;
    const uint16_t *scale = tile->data[UNC_MATMUL_SCALE];
    int64_t runs = p->depth / UNC_RUN;
    if (!scale || p->group != UNC_RUN || p->scale.type != UNC_F16 || p->scale.down != 1 ||
        runs < VEC_LANES) {
        for (int c = 0; c < FOUR; c++) {
            find_any_scales(tile, four->index[c], powers, to[c]);
        }
        return;
    }
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        const uint16_t *from = scale + four->index[c] * p->scale.across;
        for (int64_t run = 0; run < runs; run += VEC_LANES) {
            __builtin_prefetch(from + run + AHEAD / 8, 0, HINT);
#if defined(UNC_BUILD_AVX512)
            vf32 part = vec_load_part(UNC_F16, from + run, (int)unc_min(runs - run, VEC_LANES));
            store_floats(to[c] + run, part * load_floats(powers + run));
#else
            int64_t at = unc_min(run, runs - VEC_LANES); /* cheaper than a partial load */
            store_floats(to[c] + at, vec_load(UNC_F16, from + at) * load_floats(powers + at));
#endif
        }
#if !defined(UNC_BUILD_AVX512)
        store_floats(to[c] + runs, (vf32){0});
#endif
    }
}

VEC_INLINE void add_byte_run(const struct columns *four, const char *x, int64_t k,
                             run_scales *scales, vf32 *sums) {
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        vi32 sum = {0};
        VEC_UNROLL
        for (int i = 0; i < UNC_RUN; i += 2 * VEC_LANES) {
            sum += dot_words(load_bytes_as_words(four->w[c] + k + i), load_ints(x + 2 * (k + i)));
        }
        sums[c] = vec_fma(vec_from_int(sum), vec_splat(scales[c][(uint64_t)k / UNC_RUN]), sums[c]);
    }
}

VEC_INLINE vec_quad sum_bytes(const struct columns *four, const char *x, int64_t depth,
                              run_scales *scales) {
    vf32 sums[FOUR] = {0};
    int64_t k = 0;
    for (; k + LINE <= depth; k += LINE) {
        prefetch(four, k);
        add_byte_run(four, x, k, scales, sums);
        add_byte_run(four, x, k + UNC_RUN, scales, sums);
    }
    if (k < depth) {
        add_byte_run(four, x, k, scales, sums);
    }
    return sum_four(sums);
}

/* `count` lanes of each column, from `byte` on. */
VEC_INLINE void add_nibbles(bool vnni, const struct columns *four, const char *digits, int64_t byte,
                            int count, run_scales *scales, vf32 *sums) {
    vi32 x[UNC_DIGIT_VECTORS];
    VEC_UNROLL
    for (int i = 0; i < UNC_DIGIT_VECTORS; i++) {
        x[i] = load_ints(digits + UNC_DIGIT_VECTORS * byte + i * VEC_BYTES);
    }
    if (byte % LINE == 0) {
        prefetch(four, byte);
    }
    VEC_UNROLL
    for (int c = 0; c < FOUR; c++) {
        const char *from = four->w[c] + byte;
        vi32 nibbles = count == VEC_LANES ? load_ints(from) : (vi32)vec_load_first32(from, count);
        vf32 sum = vec_from_int(dot_nibbles(vnni, nibbles, x) + x[4]);
        sums[c] = vec_fma(sum, load_fourfold(scales[c] + (uint64_t)byte / (UNC_RUN / 2)), sums[c]);
    }
}

VEC_INLINE vec_quad sum_nibbles(bool vnni, const struct columns *four, const char *digits,
                                int64_t depth, run_scales *scales) {
    vf32 sums[FOUR] = {0};
    int64_t byte = 0, bytes = depth / 2;
    for (; byte + VEC_BYTES <= bytes; byte += VEC_BYTES) {
        add_nibbles(vnni, four, digits, byte, VEC_LANES, scales, sums);
    }
    if (byte < bytes) {
        add_nibbles(vnni, four, digits, byte, (int)(bytes - byte) / 4 % VEC_LANES, scales, sums);
    }
    return sum_four(sums);
}

/* Each further row finds the same 16 columns in the cache. */
VEC_INLINE void stream(unc_dtype type, bool vnni, const struct unc_tile *tile, run_scales *scales) {
    const int64_t depth = tile->product->depth;
    const int64_t pitch = unc_matrix_bytes(type, tile->product->w.across);
    const struct unc_row_layout layout = unc_row_layout(UNC_ROW_DIGITS, depth);
    const int64_t width = tile->rows == 1 ? UNC_PANEL_COLUMNS : UNC_STREAM_COLUMNS;
    struct columns four;
    four.ahead = (AHEAD / (FOUR * unc_matrix_bytes(type, depth)) + 1) * FOUR * pitch;
    _Alignas(64) float sums[UNC_PANEL_COLUMNS] = {0};
    for (int64_t start = 0; start < tile->columns; start += width) {
        int64_t count = unc_min(tile->columns - start, width);
        for (int64_t row = 0; row < tile->rows; row++) {
            const char *x = tile->x + row * tile->pitch;
            for (int64_t i = 0; i < count; i += FOUR) {
                VEC_UNROLL
                for (int c = 0; c < FOUR; c++) {
                    four.index[c] = tile->first + start + unc_min(i + c, count - 1);
                    four.w[c] = tile->w + four.index[c] * pitch;
                }
                vec_quad quad;
                if (unc_dtype_is_float(type)) {
                    quad = sum_floats(type, &four, (const float *)x, depth);
                } else {
                    find_scales(tile, &four, (const float *)(x + layout.powers), scales);
                    quad = type == UNC_I8
                               ? sum_bytes(&four, x, depth, scales)
                               : sum_nibbles(vnni, &four, x + layout.digits, depth, scales);
                }
                memcpy(sums + i, &quad, sizeof quad);
            }
            write_sums(tile, row, 1, start, count, sums);
        }
    }
}

void stream_down(const struct unc_tile *tile) {
    if (tile->product->w.type == UNC_F32) {
        stream(UNC_F32, false, tile, NULL);
    } else if (tile->product->w.type == UNC_F16) {
        stream(UNC_F16, false, tile, NULL);
    } else {
        stream(UNC_BF16, false, tile, NULL);
    }
}

void stream_integers(const struct unc_tile *tile) {
    _Alignas(64) run_scales scales[FOUR];
    if (tile->product->w.type == UNC_I8) {
        stream(UNC_I8, false, tile, scales);
    } else if (HAS_VNNI(tile)) {
        stream(UNC_I4, true, tile, scales);
    } else {
        stream(UNC_I4, false, tile, scales);
    }
}
