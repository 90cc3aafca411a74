/* RMS norm, the pass that writes the other norms, and LayerNorm's gradient. */
#include "cpu/row/isa/line.h"

#include <math.h>

struct gradient_terms {
    struct vec_wide weighted, centred;
};

VEC_INLINE struct gradient_terms gradient_terms(struct line line, int64_t at, int64_t left,
                                                double mean) {
    const struct vec_wide x = read_wide(line.type, line.x, at, left);
    const struct vec_wide gradient = read_wide(line.type, line.gradient, at, left);
    const struct vec_wide weight = read_wide(line.side_type, line.a, at, left);
    return (struct gradient_terms){
        {{gradient.half[0] * weight.half[0], gradient.half[1] * weight.half[1]}},
        {{x.half[0] - mean, x.half[1] - mean}}};
}

VEC_INLINE vf32 input_gradient(struct gradient_terms terms, double shift, vf64 slope, double rstd) {
    const vf64 low = vec_fma64(terms.centred.half[0], slope, terms.weighted.half[0] - shift);
    const vf64 high = vec_fma64(terms.centred.half[1], slope, terms.weighted.half[1] - shift);
    return vec_from_f64(low * rstd, high * rstd);
}

VEC_INLINE void layer_norm_gradient(struct line line, const struct unc_row *row) {
    (void)row;
    const double mean = *(const float *)line.mean, rstd = *(const float *)line.statistic;
    struct vec_wide sum = {0}, moment = {0};
    EACH_VECTOR(line, {
        const struct gradient_terms terms = gradient_terms(line, at, left, mean);
        prefetch_ahead(line, line.x, at);
        prefetch_ahead(line, line.gradient, at);
        sum.half[0] += terms.weighted.half[0];
        sum.half[1] += terms.weighted.half[1];
        moment = add_products(moment, terms.weighted, terms.centred);
    });
    const double shift = total_of(sum) / (double)line.length;
    const vf64 slope = vec_splat64(-total_of(moment) * rstd * rstd / (double)line.length);
    WRITE_ROW(line, input_gradient(gradient_terms(line, at, left, mean), shift, slope, rstd))
}

/* The centre is taken off by a multiply-add, as conversions keep the adders busy. */
VEC_INLINE vf32 affine_at(struct line line, bool has_gradient, const vf64 *of, int64_t at,
                          int64_t left) {
    struct vec_wide y = read_wide(line.type, line.x, at, left);
    prefetch_ahead(line, line.x, at);
    VEC_UNROLL
    for (int i = 0; i < 2; i++) {
        const vf64 centred = vec_fma64(of[UNC_AFFINE_CENTRE], vec_splat64(-1), y.half[i]);
        y.half[i] = vec_fma64(centred, of[UNC_AFFINE_SLOPE], of[UNC_AFFINE_SHIFT]);
    }
    if (has_gradient) {
        prefetch_ahead(line, line.gradient, at);
        y = add_products(y, read_wide(line.type, line.gradient, at, left),
                         (struct vec_wide){{of[UNC_AFFINE_GAIN], of[UNC_AFFINE_GAIN]}});
    }
    return vec_from_f64(y.half[0], y.half[1]);
}

VEC_INLINE void affine(struct line line, const struct unc_row *row) {
    (void)row;
    const double *given = (const double *)line.statistic;
    const vf64 of[] = {vec_splat64(given[UNC_AFFINE_CENTRE]), vec_splat64(given[UNC_AFFINE_SLOPE]),
                       vec_splat64(given[UNC_AFFINE_SHIFT]),
                       vec_splat64(line.gradient ? given[UNC_AFFINE_GAIN] : 0)};
    if (line.gradient) {
        WRITE_ROW(line, affine_at(line, true, of, at, left))
    } else {
        WRITE_ROW(line, affine_at(line, false, of, at, left))
    }
}

VEC_INLINE double sum_of_squares(struct line line) {
    struct vec_wide even = {0}, odd = {0};
    int64_t at = 0, size = vec_size_of(line.type);
    for (; at + 2 * VEC_LANES <= line.length; at += 2 * VEC_LANES) {
        struct vec_wide first = vec_load_wide(line.type, line.x + at * size);
        struct vec_wide second = vec_load_wide(line.type, line.x + (at + VEC_LANES) * size);
        even = add_products(even, first, first);
        odd = add_products(odd, second, second);
    }
    for (; at < line.length; at += VEC_LANES) {
        struct vec_wide x = vec_to_wide(vec_read(line.type, line.x, at, line.length - at));
        even = add_products(even, x, x);
    }
    return vec_sum64((even.half[0] + even.half[1]) + (odd.half[0] + odd.half[1]));
}

VEC_INLINE void rms_norm(struct line line, const struct unc_row *row) {
    const double rstd = 1 / sqrt(sum_of_squares(line) / (double)line.length + row->eps);
    /* In two factors, since rstd itself may be too large or too small for a float. */
    const float coarse = rstd > 0x1p100 ? 0x1p64F : rstd < 0x1p-100 ? 0x1p-64F : 1;
    const float fine = (float)(rstd / coarse), lift = row->lift;
    EACH_VECTOR(line, {
        const vf32 x = vec_read(line.type, line.x, at, left);
        const vf32 gamma = vec_read(line.side_type, line.a, at, left) + lift;
        prefetch_ahead(line, line.x, at);
        vec_write(line.type, line.y, at, left, x * coarse * fine * gamma);
    });
    write_statistic(row, line.statistic, rstd);
}

ROW_KERNEL(unc_row_layer_norm_gradient, layer_norm_gradient, true)
ROW_KERNEL(unc_row_affine, affine, false)
ROW_KERNEL(unc_row_rms_norm, rms_norm, true)
