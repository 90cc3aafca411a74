/* What the kernels of rows share. Element i of a row is always summed in lane i % VEC_LANES, so the
 * row's bits depend on nothing but its values. Sums are in double, which no finite row overflows.
 */
#ifndef UNC_CPU_ROW_ISA_LINE_H
#define UNC_CPU_ROW_ISA_LINE_H

#include "base/arithmetic.h"
#include "base/half.h"
#include "cpu/row/isa/lanes.h"
#include "cpu/row/kernels.h"
#include "cpu/vec/wide.h"

/* One row. The types are constants. */
struct line {
    unc_dtype type, side_type;
    int64_t length;
    char *y, *statistic;
    const char *x, *a, *b, *gradient, *mean;
    int64_t ahead; /* bytes from an element of x to that of a row that comes soon */
    bool stream;
};

VEC_INLINE char *row_of(const struct unc_row_run *run, int operand, int64_t index) {
    return (char *)((uintptr_t)run->at[operand] + (uintptr_t)(index * run->step[operand]));
}

VEC_INLINE struct line line_of(unc_dtype type, unc_dtype side_type, const struct unc_row *row,
                               const struct unc_row_run *run, int64_t index) {
    return (struct line){type,
                         side_type,
                         row->length,
                         row_of(run, UNC_ROW_Y, index),
                         row_of(run, UNC_ROW_STATISTIC, index),
                         row_of(run, UNC_ROW_X, index),
                         row_of(run, UNC_ROW_A, index),
                         row_of(run, UNC_ROW_B, index),
                         row_of(run, UNC_ROW_GRADIENT, index),
                         row_of(run, UNC_ROW_MEAN, index),
                         run->ahead,
                         run->stream};
}

/* Defines a kernel that calls `function(line, row)` for each row. Without `sides`, the function
 * reads neither A nor B. */
#define ROW_KERNEL(kernel, function, sides)                                                        \
    VEC_INLINE void function##_rows(unc_dtype type, unc_dtype side_type,                           \
                                    const struct unc_row *row, const struct unc_row_run *run) {    \
        for (int64_t i = 0; i < run->count; i++) {                                                 \
            function(line_of(type, side_type, row, run, i), row);                                  \
        }                                                                                          \
    }                                                                                              \
    void UNC_ISA_NAME(kernel)(const struct unc_row *row, const struct unc_row_run *run) {          \
        const bool wide_side = (sides) && row->side_type == UNC_F32;                               \
        row->type == UNC_F32 ? function##_rows(UNC_F32, UNC_F32, row, run)                         \
        : row->type == UNC_F16                                                                     \
            ? function##_rows(UNC_F16, wide_side ? UNC_F32 : UNC_F16, row, run)                    \
            : function##_rows(UNC_BF16, wide_side ? UNC_F32 : UNC_BF16, row, run);                 \
    }

/* Runs the statements for the `left` elements from `at` on: for each whole vector, where that is a
 * constant, and then for the rest. */
#define EACH_VECTOR(line, ...)                                                                     \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        for (const int64_t left = VEC_LANES; at + left <= (line).length; at += left) {             \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        const int64_t left = (line).length % VEC_LANES;                                            \
        if (left) {                                                                                \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* Likewise writes y, from an expression of `at` and `left`. A row that is streamed starts with as
 * many elements as align the rest. */
#define WRITE_ROW(line, expression)                                                                \
    for (int64_t at = 0, size = vec_size_of((line).type),                                          \
                 head = (line).stream ? (int64_t)(-(uintptr_t)(line).y / size % VEC_LANES) : 0;    \
         at < (line).length;) {                                                                    \
        for (const int64_t left = VEC_LANES, last = at < head ? -1 : (line).length - left;         \
             at <= last; at += left) {                                                             \
            const vf32 result = (expression);                                                      \
            (line).stream ? vec_stream((line).type, (line).y + at * size, result)                  \
                          : vec_store((line).type, (line).y + at * size, result);                  \
        }                                                                                          \
        const int64_t left =                                                                       \
            unc_min(at < head ? head : VEC_LANES, (line).length - at) % VEC_LANES;                 \
        if (left) {                                                                                \
            vec_write((line).type, (line).y, at, left, (expression));                              \
        }                                                                                          \
        at += left;                                                                                \
    }

VEC_INLINE void prefetch_ahead(struct line line, const char *row, int64_t at) {
    vec_prefetch(row + at * vec_size_of(line.type), line.ahead);
}

static inline void write_statistic(const struct unc_row *row, char *to, double value) {
    if (to && row->statistic_type == UNC_F32) {
        *(float *)to = (float)value;
    } else if (to) {
        *(uint16_t *)to =
            row->statistic_type == UNC_F16 ? unc_f64_to_f16(value) : unc_f64_to_bf16(value);
    }
}

VEC_INLINE struct vec_wide add_products(struct vec_wide sum, struct vec_wide a, struct vec_wide b) {
    return (struct vec_wide){{vec_fma64(a.half[0], b.half[0], sum.half[0]),
                              vec_fma64(a.half[1], b.half[1], sum.half[1])}};
}

VEC_INLINE double total_of(struct vec_wide sum) {
    return vec_sum64(sum.half[0] + sum.half[1]);
}

/* Lanes past the row's end are 0. */
VEC_INLINE struct vec_wide read_wide(unc_dtype type, const char *base, int64_t at, int64_t left) {
    return left >= VEC_LANES ? vec_load_wide(type, base + at * vec_size_of(type))
                             : vec_to_wide(vec_read(type, base, at, left));
}

unc_row_kernel UNC_ISA_NAME(unc_row_softmax), UNC_ISA_NAME(unc_row_log_softmax),
    UNC_ISA_NAME(unc_row_softmax_across), UNC_ISA_NAME(unc_row_softmax_gradient),
    UNC_ISA_NAME(unc_row_cross_entropy), UNC_ISA_NAME(unc_row_layer_norm_gradient),
    UNC_ISA_NAME(unc_row_affine), UNC_ISA_NAME(unc_row_rms_norm), UNC_ISA_NAME(unc_row_rotate);

#endif
