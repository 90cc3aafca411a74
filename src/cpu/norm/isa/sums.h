/* The moments of one segment, summed across vectors. Which lane and which accumulator an element
 * goes to depends on its index alone. */
#ifndef UNC_CPU_NORM_ISA_SUMS_H
#define UNC_CPU_NORM_ISA_SUMS_H

#include "cpu/norm/isa/kernels.h"
#include "cpu/vec/wide.h"

/* Each kind has a set of accumulators for either vector of a pair, to hide their latency. */
struct precise_sums {
    vf64 sum[2][2], squares[2][2];
};

struct float_sums {
    vf32 sum[2], squares[2];
};

/* Lanes past the end hold the pivot, and so add nothing. */
VEC_INLINE vf32 load_last(unc_dtype type, const char *x, int count, float pivot) {
    return vec_select(vec_first(count), vec_load_part(type, x, count), vec_splat(pivot));
}

/* With a pivot that is the constant 0, the subtraction compiles to nothing. */
VEC_INLINE void precise_add(struct precise_sums *sums, int set, struct vec_wide x, double pivot) {
    for (int half = 0; half < 2; half++) {
        vf64 distance = x.half[half] - pivot;
        sums->sum[set][half] += distance;
        sums->squares[set][half] = vec_fma64(distance, distance, sums->squares[set][half]);
    }
}

/* Adds UNC_NORM_STEP elements. */
VEC_INLINE void precise_step(unc_dtype type, struct precise_sums *sums, const char *x,
                             double pivot) {
#pragma GCC unroll 8
    for (int i = 0; i < UNC_NORM_STEP / VEC_LANES; i++) {
        precise_add(sums, i % 2, vec_load_wide(type, x + i * VEC_LANES * vec_size_of(type)), pivot);
    }
}

/* Adds the fewer than UNC_NORM_STEP elements that are left, and folds the lanes. */
VEC_INLINE struct unc_norm_moments precise_finish(unc_dtype type, struct precise_sums *sums,
                                                  const char *x, int count, double pivot) {
    for (; count >= VEC_LANES; count -= VEC_LANES, x += VEC_LANES * vec_size_of(type)) {
        precise_add(sums, 0, vec_load_wide(type, x), pivot);
    }
    if (count > 0) {
        precise_add(sums, 1, vec_to_wide(load_last(type, x, count, (float)pivot)), pivot);
    }
    return (struct unc_norm_moments){
        vec_sum64((sums->sum[0][0] + sums->sum[0][1]) + (sums->sum[1][0] + sums->sum[1][1])),
        vec_sum64((sums->squares[0][0] + sums->squares[0][1]) +
                  (sums->squares[1][0] + sums->squares[1][1]))};
}

VEC_INLINE void float_add(struct float_sums *sums, int set, vf32 x, float pivot) {
    vf32 distance = x - pivot;
    sums->sum[set] += distance;
    sums->squares[set] = vec_fma(distance, distance, sums->squares[set]);
}

VEC_INLINE void float_step(unc_dtype type, struct float_sums *sums, const char *x, float pivot) {
#pragma GCC unroll 4
    for (int i = 0; i < UNC_NORM_STEP; i += 2 * VEC_LANES) {
        struct vec_pair pair = vec_load_pair(type, x + i * vec_size_of(type));
        float_add(sums, 0, pair.first, pivot);
        float_add(sums, 1, pair.second, pivot);
    }
}

VEC_INLINE struct unc_norm_moments float_finish(unc_dtype type, struct float_sums *sums,
                                                const char *x, int count, float pivot) {
    for (; count >= VEC_LANES; count -= VEC_LANES, x += VEC_LANES * vec_size_of(type)) {
        float_add(sums, 0, vec_load(type, x), pivot);
    }
    if (count > 0) {
        float_add(sums, 1, load_last(type, x, count, pivot), pivot);
    }
    return (struct unc_norm_moments){vec_sum(sums->sum[0] + sums->sum[1]),
                                     vec_sum(sums->squares[0] + sums->squares[1])};
}

/* Either kind. `precise` should be a constant, so that the other takes no registers. */
struct sums {
    struct precise_sums in_double;
    struct float_sums in_float;
};

VEC_INLINE void sums_step(unc_dtype type, bool precise, struct sums *sums, const char *x,
                          double pivot) {
    if (precise) {
        precise_step(type, &sums->in_double, x, pivot);
    } else {
        float_step(type, &sums->in_float, x, (float)pivot);
    }
}

VEC_INLINE struct unc_norm_moments sums_finish(unc_dtype type, bool precise, struct sums *sums,
                                               const char *x, int count, double pivot) {
    return precise ? precise_finish(type, &sums->in_double, x, count, pivot)
                   : float_finish(type, &sums->in_float, x, count, (float)pivot);
}

#endif
