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

/* Adds the fewer than UNC_NORM_STEP elements that are left, and then all to a row of a batch. */
VEC_INLINE void precise_finish(unc_dtype type, struct precise_sums *sums, const char *x, int count,
                               double pivot, struct unc_norm_batch *batch, int64_t row) {
    for (; count >= VEC_LANES; count -= VEC_LANES, x += VEC_LANES * vec_size_of(type)) {
        precise_add(sums, 0, vec_load_wide(type, x), pivot);
    }
    if (count > 0) {
        vf32 last =
            vec_select(vec_first(count), vec_load_part(type, x, count), vec_splat((float)pivot));
        precise_add(sums, 1, vec_to_wide(last), pivot);
    }
    batch->sum[row] +=
        vec_sum64((sums->sum[0][0] + sums->sum[0][1]) + (sums->sum[1][0] + sums->sum[1][1]));
    batch->squares[row] += vec_sum64((sums->squares[0][0] + sums->squares[0][1]) +
                                     (sums->squares[1][0] + sums->squares[1][1]));
}

VEC_INLINE void float_add(struct float_sums *sums, int set, vf32 x) {
    sums->sum[set] += x;
    sums->squares[set] = vec_fma(x, x, sums->squares[set]);
}

VEC_INLINE void float_step(unc_dtype type, struct float_sums *sums, const char *x) {
#pragma GCC unroll 4
    for (int i = 0; i < UNC_NORM_STEP; i += 2 * VEC_LANES) {
        struct vec_pair pair = vec_load_pair(type, x + i * vec_size_of(type));
        float_add(sums, 0, pair.first);
        float_add(sums, 1, pair.second);
    }
}

VEC_INLINE void float_finish(unc_dtype type, struct float_sums *sums, const char *x, int count,
                             struct unc_norm_batch *batch, int64_t row) {
    for (; count >= VEC_LANES; count -= VEC_LANES, x += VEC_LANES * vec_size_of(type)) {
        float_add(sums, 0, vec_load(type, x));
    }
    if (count > 0) {
        float_add(sums, 1, vec_load_part(type, x, count));
    }
    batch->sum[row] += vec_sum(sums->sum[0] + sums->sum[1]);
    batch->squares[row] += vec_sum(sums->squares[0] + sums->squares[1]);
}

#endif
