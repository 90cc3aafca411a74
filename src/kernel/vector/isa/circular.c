/* Sine, cosine, tangent and arctangent. The argument is reduced and the Taylor series are summed in
 * double, so a result is one rounding from the truth; a tangent is a quotient of two such. */
#include <math.h>

#include "kernel/vector/isa/lanes.h"

/* Below this, a count of quarter turns times QUARTER_HIGH is exact in double. */
#define NEAR 0x1p16F
#define QUARTER_HIGH 0x1.921fb544p0
#define QUARTER_LOW 0x1.0b4611a626331p-34

/* The sum of terms[i] square^i. */
VEC_INLINE vf64 series(vf64 square, const double *terms, int count) {
    vf64 sum = vec_splat64(terms[count - 1]);
    for (int i = count - 2; i >= 0; i--) {
        sum = vec_fma64(sum, square, vec_splat64(terms[i]));
    }
    return sum;
}

VEC_INLINE vf64 sine_near_zero(vf64 x) {
    static const double terms[] = {1,           -1.0 / 6,     1.0 / 120,
                                   -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800};
    return x * series(x * x, terms, 6);
}

VEC_INLINE vf64 cosine_near_zero(vf64 x) {
    static const double terms[] = {1, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800};
    return series(x * x, terms, 6);
}

VEC_INLINE vf64 less_quarters(vf64 x, vf64 quarters) {
    return (x - quarters * QUARTER_HIGH) - quarters * QUARTER_LOW;
}

/* For x from 0 to NEAR. */
VEC_INLINE vf32 circular_near(enum uncannyOperation operation, vf32 x) {
    vf32 quarters = (x * (float)M_2_PI + 0x1p23F) - 0x1p23F;
    vf64 low = less_quarters(vec_low_to_f64(x), vec_low_to_f64(quarters));
    vf64 high = less_quarters(vec_high_to_f64(x), vec_high_to_f64(quarters));
    vf32 sine = vec_from_f64(sine_near_zero(low), sine_near_zero(high));
    vf32 cosine = vec_from_f64(cosine_near_zero(low), cosine_near_zero(high));

    vi32 quadrant = vec_to_int(quarters) + (operation == UNCANNY_COS);
    vmask odd = vec_lt_int((vi32){0}, quadrant & 1);
    vf32 result = vec_select(odd, cosine, sine);
    if (operation == UNCANNY_TAN) {
        return result / vec_select(odd, -sine, cosine);
    }
    return (vf32)((vu32)result ^ (vu32)(quadrant & 2) << 30);
}

static vf32 circular(enum uncannyOperation operation, vf32 x) {
    vmask near = vec_lt(vec_abs(x), vec_splat(NEAR));
    vf32 result = circular_near(operation, vec_select(near, vec_abs(x), vec_splat(0)));
    if (operation != UNCANNY_COS) {
        result = (vf32)((vu32)result ^ ((vu32)x & 0x80000000U));
    }
    for (int lane = 0; !vec_all(near) && lane < VEC_LANES; lane++) {
        if (!(fabsf(x[lane]) < NEAR)) {
            result[lane] = operation == UNCANNY_SIN   ? sinf(x[lane])
                           : operation == UNCANNY_COS ? cosf(x[lane])
                                                      : tanf(x[lane]);
        }
    }
    return result;
}

/* The angle of (1, x), by way of its angle from the direction (across, up), which is 0, 1 or 2
 * eighths of a turn. */
VEC_INLINE vf64 angle_from(vf64 x, vf64 across, vf64 up) {
    static const double terms[] = {1,         -1.0 / 3, 1.0 / 5,   -1.0 / 7, 1.0 / 9,
                                   -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17, -1.0 / 19};
    vf64 slope = (across * x - up) / (up * x + across);
    return (up + (1 - across)) * M_PI_4 + slope * series(slope * slope, terms, 10);
}

static vf32 arctangent(vf32 x) {
    vf32 size = vec_min(vec_splat(0x1p40F), vec_abs(x));
    vf32 across = vec_select(vec_lt(size, vec_splat(M_SQRT2 + 1)), vec_splat(1), vec_splat(0));
    vf32 up = vec_select(vec_lt(size, vec_splat(M_SQRT2 - 1)), vec_splat(0), vec_splat(1));
    vf64 low = angle_from(vec_low_to_f64(size), vec_low_to_f64(across), vec_low_to_f64(up));
    vf64 high = angle_from(vec_high_to_f64(size), vec_high_to_f64(across), vec_high_to_f64(up));
    return vec_copysign(vec_from_f64(low, high), x);
}

static void run_circular(const struct unc_loop *run) {
    for (int64_t first = 0; first < run->count; first += VEC_LANES) {
        int count = lanes_at(run, first);
        vf32 x = load_source(run->from, run->a, first, count);
        vf32 y = run->operation == UNCANNY_ATAN ? arctangent(x) : circular(run->operation, x);
        store_lanes(run->to, run->dst, first, y, count);
    }
}

const unc_runner UNC_ISA_NAME(unc_run_circular) = run_circular;
