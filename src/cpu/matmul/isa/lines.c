#include "cpu/matmul/isa/lines.h"
#include "cpu/matmul/isa/sums.h"
#include "cpu/row/isa/lanes.h"

/* `count` elements from 1 to VEC_LANES, one at a time. */
static vf32 gather(unc_dtype type, const void *base, int64_t first, int64_t stride, int count) {
    if (type == UNC_F16 || type == UNC_BF16) {
        vu16 bits = {0};
        for (int lane = 0; lane < count; lane++) {
            bits[lane] = ((const uint16_t *)base)[first + lane * stride];
        }
        return vec_widen(type, bits);
    }
    vi32 bits = {0};
    for (int lane = 0; lane < count; lane++) {
        int64_t at = first + lane * stride;
        if (type == UNC_I4) {
            bits[lane] = (((((const uint8_t *)base)[at >> 1] >> (at & 1) * 4) & 15) ^ 8) - 8;
        } else if (type == UNC_I8) {
            bits[lane] = (((const uint8_t *)base)[at] ^ 128) - 128;
        } else {
            bits[lane] = ((const int32_t *)base)[at];
        }
    }
    return type == UNC_F32 ? (vf32)bits : vec_from_int(bits);
}

VEC_INLINE void read_dense(unc_dtype type, const char *from, int64_t count, float *to) {
    int64_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        store_floats(to + i, vec_load(type, from + i * vec_size_of(type)));
    }
    if (i < count) {
        store_floats(to + i, vec_load_part(type, from + i * vec_size_of(type), (int)(count - i)));
    }
}

void read_line(unc_dtype type, const void *base, int64_t first, int64_t stride, int64_t count,
               float *to) {
    if (stride == 1 && unc_dtype_is_float(type)) {
        const char *from = (const char *)base + first * vec_size_of(type);
        if (type == UNC_F32) {
            read_dense(UNC_F32, from, count, to);
        } else if (type == UNC_F16) {
            read_dense(UNC_F16, from, count, to);
        } else {
            read_dense(UNC_BF16, from, count, to);
        }
        return;
    }
    int64_t done = 0;
    if (stride == 1 && type == UNC_I8) {
        const int8_t *restrict from = (const int8_t *)base + first;
        for (done = 0; done < (count & -VEC_LANES); done++) {
            to[done] = from[done];
        }
    } else if (stride == 1 && type == UNC_I4 && first % 2 == 0) {
        const uint8_t *restrict from = (const uint8_t *)base + first / 2;
        done = count & -VEC_LANES;
        for (int64_t pair = 0; pair < done / 2; pair++) {
            to[2 * pair] = (float)(((from[pair] & 15) ^ 8) - 8);
            to[2 * pair + 1] = (float)(((from[pair] >> 4) ^ 8) - 8);
        }
    }
    for (; done < count; done += VEC_LANES) {
        int lanes = (int)unc_min(count - done, VEC_LANES);
        store_floats(to + done, gather(type, base, first + done * stride, stride, lanes));
    }
}

float largest_in_line(unc_dtype type, const void *base, int64_t first, int64_t stride,
                      int64_t count) {
    enum { PIECE = 512 };
    vf32 largest = {0};
    for (int64_t start = 0; start < count; start += PIECE) {
        _Alignas(64) float piece[PIECE];
        const int64_t length = unc_min(count - start, PIECE);
        read_line(type, base, first + start * stride, stride, length, piece);
        for (int64_t i = 0; i < length; i += VEC_LANES) {
            largest = vec_max(vec_abs(load_floats(piece + i)), largest);
        }
    }
    return vec_largest(largest);
}

VEC_INLINE void write_dense(unc_dtype type, char *to, int64_t count, const float *from) {
    int64_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store(type, to + i * vec_size_of(type), load_floats(from + i));
    }
    if (i < count) {
        vec_store_part(type, to + i * vec_size_of(type), load_floats(from + i), (int)(count - i));
    }
}

VEC_INLINE void write_line(unc_dtype type, char *to, int64_t stride, int64_t count,
                           const float *from) {
    if (stride != 1 && type == UNC_F32) {
        for (int64_t i = 0; i < count; i++) {
            ((float *)to)[i * stride] = from[i];
        }
    } else if (stride != 1) {
        for (int64_t i = 0; i < count; i += VEC_LANES) {
            vu16 bits = vec_narrow(type, load_floats(from + i));
            for (int lane = 0; lane < unc_min(count - i, VEC_LANES); lane++) {
                ((uint16_t *)to)[(i + lane) * stride] = bits[lane];
            }
        }
    } else if (type == UNC_F32) {
        write_dense(UNC_F32, to, count, from);
    } else if (type == UNC_F16) {
        write_dense(UNC_F16, to, count, from);
    } else {
        write_dense(UNC_BF16, to, count, from);
    }
}

/* A sum of products of bytes, with its i32 bias. Beyond 2^24, f32 holds neither exactly. */
static float exact_sum(const struct unc_tile *tile, int64_t row, int64_t column) {
    const struct unc_matmul *p = tile->product;
    const int8_t *x = (const int8_t *)tile->unprepared + row * p->x.row_stride;
    const int8_t *w = (const int8_t *)tile->w + column * p->w.column_stride;
    int64_t sum = ((const int32_t *)tile->data[UNC_MATMUL_BIAS])[column * p->bias.column_stride];
    for (int64_t k = 0; k < p->depth; k++) {
        sum += x[k * p->x.column_stride] * w[k * p->w.row_stride];
    }
    return (float)sum;
}

/* `sum` has had `bias` added. Where that cancelled most of a large one, it is found exactly. */
static vf32 recompute_cancelled(const struct unc_tile *tile, int64_t row, int64_t column, vf32 bias,
                                vf32 sum) {
    const vf32 size = vec_abs(bias);
    uint32_t lanes =
        vec_bits(vec_lt(vec_splat(0x1p23F), size) & vec_lt(vec_abs(sum), size * 0x1p-9F));
    for (; lanes; lanes &= lanes - 1) {
        sum[__builtin_ctz(lanes)] = exact_sum(tile, row, column + __builtin_ctz(lanes));
    }
    return sum;
}

/* Of whole vectors. `biases` may be null. */
VEC_INLINE void write_rows(unc_dtype type, char *to, int64_t stride, int64_t rows, int64_t columns,
                           const float *sums, const float *biases) {
    for (int64_t i = 0; i < columns; i += VEC_LANES) {
        const vf32 bias = biases ? load_floats(biases + i) : vec_splat(-0.0F);
        for (int64_t row = 0; row < rows; row++) {
            vec_store(type, to + (row * stride + i) * vec_size_of(type),
                      load_floats(sums + row * UNC_PANEL_COLUMNS + i) + bias);
        }
    }
}

void write_sums(const struct unc_tile *tile, int64_t row, int64_t rows, int64_t column,
                int64_t columns, const float *sums) {
    const struct unc_matmul *p = tile->product;
    const void *bias = tile->data[UNC_MATMUL_BIAS], *factor = tile->data[UNC_MATMUL_FACTOR];
    _Alignas(64) float biases[UNC_PANEL_COLUMNS], factors[UNC_PANEL_COLUMNS];
    _Alignas(64) float line[UNC_PANEL_COLUMNS];
    column += tile->first;
    const bool as_they_are = !bias && !factor && !p->accumulates;
    if (bias) {
        read_line(p->bias.type, bias, column * p->bias.column_stride, p->bias.column_stride,
                  columns, biases);
    }
    if (factor) {
        read_line(p->factor.type, factor, column * p->factor.column_stride, p->factor.column_stride,
                  columns, factors);
    }
    const bool of_bytes = bias && p->bias.type == UNC_I32 && p->x.type == UNC_I8 &&
                          p->w.type == UNC_I8 && !tile->data[UNC_MATMUL_SCALE] &&
                          !tile->data[UNC_MATMUL_OFFSET];
    if (!factor && !p->accumulates && !of_bytes && p->y.column_stride == 1 &&
        columns % VEC_LANES == 0) {
        char *y = tile->y + (row * p->y.row_stride + column) * vec_size_of(p->y.type);
        const float *added = bias ? biases : NULL;
        p->y.type == UNC_F32 ? write_rows(UNC_F32, y, p->y.row_stride, rows, columns, sums, added)
        : p->y.type == UNC_F16
            ? write_rows(UNC_F16, y, p->y.row_stride, rows, columns, sums, added)
            : write_rows(UNC_BF16, y, p->y.row_stride, rows, columns, sums, added);
        return;
    }
    for (int64_t end = row + rows; row < end; row++, sums += UNC_PANEL_COLUMNS) {
        char *y = tile->y +
                  (row * p->y.row_stride + column * p->y.column_stride) * vec_size_of(p->y.type);
        if (p->accumulates) {
            read_line(p->y.type, y, 0, p->y.column_stride, columns, line);
        }
        for (int64_t i = 0; !as_they_are && i < columns; i += VEC_LANES) {
            vf32 sum = load_floats(sums + i);
            sum = bias ? sum + load_floats(biases + i) : sum;
            sum = of_bytes
                      ? recompute_cancelled(tile, row, column + i, load_floats(biases + i), sum)
                      : sum;
            sum = factor ? sum * load_floats(factors + i) : sum;
            store_floats(line + i, p->accumulates ? sum + load_floats(line + i) : sum);
        }
        write_line(p->y.type, y, p->y.column_stride, columns, as_they_are ? sums : line);
    }
}
