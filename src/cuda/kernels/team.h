// Folds over a team of neighbouring threads.
#ifndef UNC_CUDA_KERNELS_TEAM_H
#define UNC_CUDA_KERNELS_TEAM_H

#include "cuda/kernels/common.h"

// Of a team of up to a warp, whose size is a power of two. Each member gets the same bits, and the
// whole warp must call it.
template <class Value, class Join>
DEVICE_INLINE Value fold_lanes(Value value, int team, Join join) {
    for (int distance = 1; distance < team; distance *= 2) {
        value = join(value, static_cast<Value>(__shfl_xor_sync(~0U, value, distance)));
    }
    return value;
}

// Likewise for a team of up to a warp or of the whole block, all of which must call it.
template <class Value, class Join> DEVICE_INLINE Value fold_team(Value value, int team, Join join) {
    __shared__ Value of_warp[block_threads / warp];
    value = fold_lanes(value, team < warp ? team : warp, join);
    if (team > warp) {
        __syncthreads(); // the last fold's readers are done
        if (threadIdx.x % warp == 0) {
            of_warp[threadIdx.x / warp] = value;
        }
        __syncthreads();
        value = of_warp[0];
        for (int i = 1; i < block_threads / warp; i++) {
            value = join(value, of_warp[i]);
        }
    }
    return value;
}

struct Plus {
    template <class Value> __device__ Value operator()(Value a, Value b) const { return a + b; }
};

// Passes over NaN.
struct Larger {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

#endif
