/* Folds across the lanes of a vector; part of vec.h. Each folds the upper half of the lanes onto
 * the lower until one is left, so the order of a sum depends on VEC_LANES alone. */
#ifndef UNC_CPU_VEC_REDUCE_H
#define UNC_CPU_VEC_REDUCE_H

union vec_pieces {
    vf32 f32;
    vf64 f64;
    vec_quad quad[VEC_LANES / 4];
    vec_duo duo[VEC_LANES / 4];
};

VEC_INLINE float vec_sum(vf32 x) {
    union vec_pieces pieces = {.f32 = x};
#if VEC_LANES == 16
    vec_quad sum = (pieces.quad[0] + pieces.quad[2]) + (pieces.quad[1] + pieces.quad[3]);
#elif VEC_LANES == 8
    vec_quad sum = pieces.quad[0] + pieces.quad[1];
#else
    vec_quad sum = pieces.quad[0];
#endif
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

VEC_INLINE double vec_sum64(vf64 x) {
    union vec_pieces pieces = {.f64 = x};
#if VEC_LANES == 16
    vec_duo sum = (pieces.duo[0] + pieces.duo[2]) + (pieces.duo[1] + pieces.duo[3]);
#elif VEC_LANES == 8
    vec_duo sum = pieces.duo[0] + pieces.duo[1];
#else
    vec_duo sum = pieces.duo[0];
#endif
    return sum[0] + sum[1];
}

#endif
