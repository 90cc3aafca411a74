#include "cpu/index/kernels.h"

#include "base/arithmetic.h"
#include "cpu/vec/vec.h"

typedef uint8_t bytes __attribute__((vector_size(VEC_BYTES)));

enum { GROUP = 4 }; /* vectors of a row that are summed side by side */

VEC_INLINE void extend_as(struct unc_index_range *range, unc_dtype type, const void *indices,
                          int64_t stride, int64_t count) {
    int64_t lowest = range->lowest, highest = range->highest;
    for (int64_t i = 0; i < count; i++) {
        const int64_t value = unc_index_value(type, indices, i * stride);
        lowest = unc_min(value, lowest);
        highest = unc_max(value, highest);
    }
    *range = (struct unc_index_range){lowest, highest};
}

/* Most indices are small and not negative, and then compare as 32-bit words, which is quicker. */
static void extend_wide(struct unc_index_range *range, const int64_t *indices, int64_t count) {
    enum { AT_ONCE = 64 / sizeof *indices };
    vi32 highest = {0};
    vbits64 all = {0};
    int64_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE) {
        vec_prefetch(indices + i, 4096);
        VEC_UNROLL
        for (int part = 0; part < AT_ONCE; part += VEC_LANES / 2) {
            const vf32 words = vec_load(UNC_F32, indices + i + part);
            highest = vec_max_int(highest, (vi32)words);
            all |= (vbits64)words;
        }
    }
    i = vec_any_bits((vu32)(all >> 31), UINT32_MAX) ? 0 : i;
    for (int lane = 0; i > 0 && lane < VEC_LANES; lane++) {
        range->highest = unc_max(range->highest, highest[lane]);
    }
    extend_as(range, UNC_I64, indices + i, 1, count - i);
}

/* The compiler vectorises the dense forms. */
static void extend(struct unc_index_range *range, unc_dtype type, const void *indices,
                   int64_t stride, int64_t count) {
    if (stride == 1 && type == UNC_I64) {
        extend_wide(range, indices, count);
    } else if (stride == 1 && type == UNC_I32) {
        extend_as(range, UNC_I32, indices, 1, count);
    } else {
        extend_as(range, type, indices, stride, count);
    }
}

static vf32 load_lanes(unc_dtype type, const char *from, int64_t stride, int count) {
    if (stride == 1 || count == 1) {
        return vec_load_part(type, from, count);
    }
    vf32 x = {0};
    vu16 bits = {0};
    for (int lane = 0; lane < count; lane++) {
        if (type == UNC_F32) {
            x[lane] = ((const float *)from)[lane * stride];
        } else {
            bits[lane] = ((const uint16_t *)from)[lane * stride];
        }
    }
    return type == UNC_F32 ? x : vec_widen(type, bits);
}

static void store_lanes(unc_dtype type, char *to, int64_t stride, vf32 x, int count) {
    if (stride == 1 || count == 1) {
        vec_store_part(type, to, x, count);
        return;
    }
    const vu16 bits = vec_narrow(type, x);
    for (int lane = 0; lane < count; lane++) {
        if (type == UNC_F32) {
            ((float *)to)[lane * stride] = x[lane];
        } else {
            ((uint16_t *)to)[lane * stride] = bits[lane];
        }
    }
}

/* Gives the number of columns that it has done. */
VEC_INLINE int64_t add_dense(unc_dtype type, unc_dtype list_type, const struct unc_index_rows *rows,
                             const struct unc_index_pair *pairs, int64_t count) {
    const int64_t size = vec_size_of(type), list_size = vec_size_of(list_type);
    int64_t column = 0;
    for (; column + GROUP * VEC_LANES <= rows->length; column += GROUP * VEC_LANES) {
        char *to = rows->table + (pairs->table + column) * size;
        vf32 sums[GROUP];
        VEC_UNROLL
        for (int i = 0; i < GROUP; i++) {
            sums[i] = vec_load(type, to + size * i * VEC_LANES);
        }
        for (int64_t pair = 0; pair < count; pair++) {
            const char *from = rows->list + (pairs[pair].list + column) * list_size;
            VEC_UNROLL
            for (int i = 0; i < GROUP; i++) {
                sums[i] += vec_load(list_type, from + list_size * i * VEC_LANES);
            }
        }
        VEC_UNROLL
        for (int i = 0; i < GROUP; i++) {
            vec_store(type, to + size * i * VEC_LANES, sums[i]);
        }
    }
    return column;
}

static int64_t add_groups(const struct unc_index *index, const struct unc_index_rows *rows,
                          const struct unc_index_pair *pairs, int64_t count) {
    const bool wide = index->list_type == UNC_F32;
    switch (index->type) {
    case UNC_F16:
        return wide ? add_dense(UNC_F16, UNC_F32, rows, pairs, count)
                    : add_dense(UNC_F16, UNC_F16, rows, pairs, count);
    case UNC_BF16:
        return wide ? add_dense(UNC_BF16, UNC_F32, rows, pairs, count)
                    : add_dense(UNC_BF16, UNC_BF16, rows, pairs, count);
    default:
        return add_dense(UNC_F32, UNC_F32, rows, pairs, count);
    }
}

static void accumulate_row(const struct unc_index *index, const struct unc_index_rows *rows,
                           const struct unc_index_pair *pairs, int64_t count) {
    const bool adds = index->update == UNC_INDEX_ADD;
    const bool dense = rows->table_stride == 1 && rows->list_stride == 1;
    const int64_t list_size = vec_size_of(index->list_type);
    for (int64_t column = adds && dense ? add_groups(index, rows, pairs, count) : 0;
         column < rows->length; column += VEC_LANES) {
        const int lanes = (int)unc_min(rows->length - column, VEC_LANES);
        char *to = rows->table + (pairs->table + column * rows->table_stride) * index->size;
        vf32 result = load_lanes(index->type, to, rows->table_stride, lanes);
        for (int64_t pair = 0; pair < count; pair++) {
            const int64_t at = pairs[pair].list + column * rows->list_stride;
            const vf32 x =
                load_lanes(index->list_type, rows->list + at * list_size, rows->list_stride, lanes);
            result = adds ? result + x : result * x;
        }
        store_lanes(index->type, to, rows->table_stride, result, lanes);
    }
}

static void accumulate(const struct unc_index *index, const struct unc_index_rows *rows,
                       const struct unc_index_pair *pairs, int64_t count) {
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pairs[end].table == pairs[first].table) {
            end++;
        }
        accumulate_row(index, rows, pairs + first, end - first);
    }
}

static int64_t count_flags(const uint8_t *flags, int64_t count) {
    int64_t found = 0, at = 0;
    while (at + VEC_BYTES <= count) {
        bytes sums = {0};
        for (int i = 0; i < UINT8_MAX && at + VEC_BYTES <= count; i++, at += VEC_BYTES) {
            sums -= (bytes)((bytes)vec_load(UNC_F32, flags + at) != 0);
        }
        for (int lane = 0; lane < VEC_BYTES; lane++) {
            found += sums[lane];
        }
    }
    for (; at < count; at++) {
        found += flags[at] != 0;
    }
    return found;
}

static int find_flags(uint16_t *places, const uint8_t *flags, int count) {
    int found = 0;
    for (int first = 0; first < count; first += VEC_BYTES) {
        const int end = (int)unc_min(first + VEC_BYTES, count);
        if (end - first == VEC_BYTES &&
            !vec_any_bits((vu32)vec_load(UNC_F32, flags + first), ~0U)) {
            continue;
        }
        for (int at = first; at < end; at++) {
            places[found] = (uint16_t)at;
            found += flags[at] != 0;
        }
    }
    return found;
}

const struct unc_index_kernels UNC_ISA_NAME(unc_index_kernels) = {extend, accumulate, count_flags,
                                                                  find_flags};
