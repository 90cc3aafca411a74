/* Softmax, its logarithm and its gradient, and the cross entropy. */
#include "cpu/row/isa/line.h"

#include "prim/formula/decay.h"

/* Lanes past the row's end are -inf. */
VEC_INLINE vf32 read_logits(struct line line, int64_t at, int64_t left) {
    vf32 x = vec_read(line.type, line.x, at, left);
    return left >= VEC_LANES ? x : vec_select(vec_first((int)left), x, vec_splat(-INFINITY));
}

/* Passes over NaN, which comes back in the weights. */
VEC_INLINE float top_of(struct line line) {
    vf32 top = vec_splat(-INFINITY);
    EACH_VECTOR(line, top = vec_max(read_logits(line, at, left), top));
    return vec_largest(top);
}

VEC_INLINE struct vec_wide add_weights(struct vec_wide sum, vf32 weight) {
    return (struct vec_wide){
        {sum.half[0] + vec_low_to_f64(weight), sum.half[1] + vec_high_to_f64(weight)}};
}

/* The sum of exp(x - top). With `keep`, the lifted weights are left in y. */
VEC_INLINE double weigh(struct line line, vf32 top, bool keep) {
    struct vec_wide sum = {0};
    EACH_VECTOR(line, {
        const vf32 weight = formula_lifted_weight(top, read_logits(line, at, left));
        prefetch_ahead(line, line.x, at);
        sum = add_weights(sum, weight);
        if (keep) {
            vec_write(UNC_F32, line.y, at, left, weight);
        }
    });
    return total_of(sum) / FORMULA_WEIGHT_LIFT;
}

VEC_INLINE void softmax(struct line line, const struct unc_row *row) {
    (void)row;
    const bool keep = line.type == UNC_F32;
    const vf32 top = vec_splat(top_of(line));
    const float share = (float)(1 / FORMULA_WEIGHT_LIFT / weigh(line, top, keep));
    EACH_VECTOR(line, {
        const vf32 weight = keep ? vec_read(UNC_F32, line.y, at, left)
                                 : formula_lifted_weight(top, read_logits(line, at, left));
        vec_write(line.type, line.y, at, left, weight * share);
    });
}

VEC_INLINE void log_softmax(struct line line, const struct unc_row *row) {
    (void)row;
    const float top = top_of(line), logarithm = (float)log(weigh(line, vec_splat(top), false));
    WRITE_ROW(line, (vec_read(line.type, line.x, at, left) - top) - logarithm)
}

VEC_INLINE vf32 gradient_at(struct line line, int64_t at, int64_t left, double total) {
    const struct vec_wide x = read_wide(line.type, line.x, at, left);
    const struct vec_wide gradient = read_wide(line.type, line.gradient, at, left);
    return vec_from_f64(x.half[0] * (gradient.half[0] - total),
                        x.half[1] * (gradient.half[1] - total));
}

VEC_INLINE void softmax_gradient(struct line line, const struct unc_row *row) {
    (void)row;
    struct vec_wide sum = {0};
    EACH_VECTOR(line, sum = add_products(sum, read_wide(line.type, line.x, at, left),
                                         read_wide(line.type, line.gradient, at, left)));
    const double total = total_of(sum);
    WRITE_ROW(line, gradient_at(line, at, left, total))
}

static __attribute__((noinline)) void cross_entropy(struct line line, const struct unc_row *row) {
    float top = top_of(line);
    double sum = weigh(line, vec_splat(top), false), logarithm = log(sum);
    float share = (float)(1 / FORMULA_WEIGHT_LIFT / sum);
    struct vec_wide loss = {0};
    for (int64_t at = 0; at < line.length; at += VEC_LANES) {
        int64_t left = line.length - at;
        vf32 x = vec_read(line.type, line.x, at, left);
        vf32 label = vec_read(line.side_type, line.a, at, left);
        struct vec_wide surprise = {{((double)top - vec_low_to_f64(x)) + logarithm,
                                     ((double)top - vec_high_to_f64(x)) + logarithm}};
        const struct vec_wide share_of = vec_to_wide(label);
        for (int half = 0; half < 2;
             half++) { /* a class that cannot occur may be infinitely unlikely */
            const vmask64 unused = (share_of.half[half] == 0) & (surprise.half[half] == INFINITY);
            surprise.half[half] = vec_select64(unused, vec_splat64(0), surprise.half[half]);
        }
        loss = add_products(loss, share_of, surprise);
        vf32 weight = formula_lifted_weight(vec_splat(top), x);
        vec_write(line.type, line.y, at, left, vec_fma(weight, vec_splat(share), -label));
    }
    write_statistic(row, line.statistic, total_of(loss));
}

ROW_KERNEL(unc_row_softmax, softmax, false)
ROW_KERNEL(unc_row_log_softmax, log_softmax, false)
ROW_KERNEL(unc_row_softmax_gradient, softmax_gradient, false)
ROW_KERNEL(unc_row_cross_entropy, cross_entropy, true)

/* Turns a column of logits into their weights, or for the logarithm into their differences from the
 * greatest. Gives what those must be multiplied by, or have taken off. */
VEC_INLINE vf32 weigh_column(bool logarithm, vf32 *column, int64_t stride, int64_t length) {
    vf32 top = vec_splat(-INFINITY);
    for (int64_t k = 0; k < length; k++) {
        top = vec_max(column[k * stride], top);
    }
    struct vec_wide sum = {0};
    for (int64_t k = 0; k < length; k++) {
        const vf32 weight = formula_lifted_weight(top, column[k * stride]);
        sum = add_weights(sum, weight);
        column[k * stride] = logarithm ? column[k * stride] - top : weight;
    }
    for (int lane = 0; logarithm && lane < VEC_LANES; lane++) {
        top[lane] =
            (float)log(sum.half[lane / VEC_LANES64][lane % VEC_LANES64] / FORMULA_WEIGHT_LIFT);
    }
    return logarithm ? top : vec_from_f64(1 / sum.half[0], 1 / sum.half[1]);
}

/* The lanes are rows. Their places may lie a power of two apart, and so evict each other from the
 * cache; each is therefore read once, into the run's room. */
VEC_INLINE void softmax_across(unc_dtype type, const struct unc_row *row,
                               const struct unc_row_run *run) {
    const bool logarithm = row->function == UNC_ROW_LOG_SOFTMAX;
    const int64_t vectors = unc_divide_up(run->count, VEC_LANES), stride = vectors | 1;
    const int64_t pitch = row->stride * vec_size_of(type);
    vf32 *const room = run->room, *const last = room + row->length * stride;
    struct line line = {
        .type = type, .length = run->count, .ahead = run->count * vec_size_of(type)};
    for (int64_t k = 0; k < row->length; k++) {
        line.x = run->at[UNC_ROW_X] + k * pitch;
        EACH_VECTOR(line, {
            prefetch_ahead(line, line.x, at);
            room[k * stride + at / VEC_LANES] = vec_read(type, line.x, at, left);
        });
    }
    for (int64_t v = 0; v < vectors; v++) {
        last[v] = logarithm ? weigh_column(true, room + v, stride, row->length)
                            : weigh_column(false, room + v, stride, row->length);
    }
    for (int64_t k = 0; k < row->length; k++) {
        line.y = run->at[UNC_ROW_Y] + k * pitch;
        EACH_VECTOR(line, {
            const vf32 x = room[k * stride + at / VEC_LANES], other = last[at / VEC_LANES];
            prefetch_ahead(line, line.y, at);
            vec_write(type, line.y, at, left, logarithm ? x - other : x * other);
        });
    }
}

void UNC_ISA_NAME(unc_row_softmax_across)(const struct unc_row *row,
                                          const struct unc_row_run *run) {
    row->type == UNC_F32   ? softmax_across(UNC_F32, row, run)
    : row->type == UNC_F16 ? softmax_across(UNC_F16, row, run)
                           : softmax_across(UNC_BF16, row, run);
}
