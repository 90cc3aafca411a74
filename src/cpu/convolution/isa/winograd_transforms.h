/* The one-dimensional transforms, on vectors that lie `in` and `out` vectors apart. For the points
 * ±A and ±B, the errors are less than half of those for ±1 and ±2. */
#ifndef UNC_CPU_CONVOLUTION_ISA_WINOGRAD_TRANSFORMS_H
#define UNC_CPU_CONVOLUTION_ISA_WINOGRAD_TRANSFORMS_H

#include "cpu/convolution/winograd_kernels.h"
#include "cpu/matmul/isa/sums.h"

enum { STRIP = STRIP_VECTORS * VEC_LANES };

#define A 0.625F
#define B 1.5F

/* At each finite point, 1 over the product of its distances from the others. */
#define AT_0 (1 / (A * A * B * B))
#define AT_A (1 / (2 * A * A * (A * A - B * B)))
#define AT_B (1 / (2 * B * B * (B * B - A * A)))

VEC_INLINE vf32 scaled_plus(float factor, vf32 x, vf32 term) {
    return vec_fma(vec_splat(factor), x, term);
}

/* Six pixels. */
VEC_INLINE void from_pixels(vf32 *to, int64_t out, const vf32 *x, int64_t in) {
    const vf32 d[] = {x[0], x[in], x[2 * in], x[3 * in], x[4 * in], x[5 * in]};
    const vf32 even_a = scaled_plus(-B * B, d[2], d[4]), odd_a = scaled_plus(-B * B, d[1], d[3]);
    const vf32 even_b = scaled_plus(-A * A, d[2], d[4]), odd_b = scaled_plus(-A * A, d[1], d[3]);
    to[0] = scaled_plus(-A * A, scaled_plus(-B * B, d[0], d[2]), even_a);
    to[out] = scaled_plus(A, odd_a, even_a);
    to[2 * out] = scaled_plus(-A, odd_a, even_a);
    to[3 * out] = scaled_plus(B, odd_b, even_b);
    to[4 * out] = scaled_plus(-B, odd_b, even_b);
    to[5 * out] = scaled_plus(-A * A, odd_a, scaled_plus(-B * B, d[3], d[5]));
}

/* Three taps. */
VEC_INLINE void from_taps(vf32 *to, int64_t out, const vf32 *x, int64_t in) {
    const vf32 first = x[0], middle = x[in], last = x[2 * in];
    const vf32 even_a = scaled_plus(A * A, last, first) * AT_A;
    const vf32 even_b = scaled_plus(B * B, last, first) * AT_B;
    to[0] = first * AT_0;
    to[out] = scaled_plus(A * AT_A, middle, even_a);
    to[2 * out] = scaled_plus(-A * AT_A, middle, even_a);
    to[3 * out] = scaled_plus(B * AT_B, middle, even_b);
    to[4 * out] = scaled_plus(-B * AT_B, middle, even_b);
    to[5 * out] = last;
}

/* Four positions of the output's gradient. */
VEC_INLINE void from_positions(vf32 *to, int64_t out, const vf32 *x, int64_t in) {
    const vf32 d[] = {x[0], x[in], x[2 * in], x[3 * in]};
    const vf32 even_a = scaled_plus(A * A, d[2], d[0]), odd_a = scaled_plus(A * A, d[3], d[1]);
    const vf32 even_b = scaled_plus(B * B, d[2], d[0]), odd_b = scaled_plus(B * B, d[3], d[1]);
    to[0] = d[0];
    to[out] = scaled_plus(A, odd_a, even_a);
    to[2 * out] = scaled_plus(-A, odd_a, even_a);
    to[3 * out] = scaled_plus(B, odd_b, even_b);
    to[4 * out] = scaled_plus(-B, odd_b, even_b);
    to[5 * out] = d[3];
}

/* The sums and the differences of the two pairs of points. Among `sizes` nothing cancels. */
struct pairs {
    vf32 zero, even_a, odd_a, even_b, odd_b, infinity;
};

VEC_INLINE struct pairs pairs_of(bool sizes, const vf32 *x, int64_t in) {
    vf32 m[SPAN];
    VEC_UNROLL
    for (int i = 0; i < SPAN; i++) {
        m[i] = sizes ? vec_abs(x[i * in]) : x[i * in];
    }
    return (struct pairs){m[0],
                          m[1] + m[2],
                          sizes ? m[1] + m[2] : m[1] - m[2],
                          m[3] + m[4],
                          sizes ? m[3] + m[4] : m[3] - m[4],
                          m[5]};
}

VEC_INLINE void to_positions(bool sizes, vf32 *to, int64_t out, const vf32 *x, int64_t in) {
    const struct pairs m = pairs_of(sizes, x, in);
    to[0] = m.zero + m.even_a + m.even_b;
    to[out] = scaled_plus(A, m.odd_a, m.odd_b * B);
    to[2 * out] = scaled_plus(A * A, m.even_a, m.even_b * (B * B));
    to[3 * out] = scaled_plus(A * A * A, m.odd_a, scaled_plus(B * B * B, m.odd_b, m.infinity));
}

VEC_INLINE void to_taps(bool sizes, vf32 *to, int64_t out, const vf32 *x, int64_t in) {
    const struct pairs m = pairs_of(sizes, x, in);
    const float at_a = sizes ? -AT_A : AT_A;
    to[0] = scaled_plus(AT_0, m.zero, scaled_plus(at_a, m.even_a, m.even_b * AT_B));
    to[out] = scaled_plus(A * at_a, m.odd_a, m.odd_b * (B * AT_B));
    to[2 * out] =
        scaled_plus(A * A * at_a, m.even_a, scaled_plus(B * B * AT_B, m.even_b, m.infinity));
}

#undef A
#undef B

#endif
