/* The tree of a reduction. Neighbours are combined first, as on the chip, so a sum has the same
 * bits on every instruction set. */
#include <math.h>

#include "kernel/vector/isa/lanes.h"

_Static_assert(2 * VEC_LANES <= UNC_FOLD_SLACK, "the last pair of vectors stays in the array");

#if VEC_LANES == 16
#define EVERY_OTHER(n)                                                                             \
    n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14, n + 16, n + 18, n + 20, n + 22, n + 24, \
        n + 26, n + 28, n + 30
#elif VEC_LANES == 8
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#else
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6
#endif

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vi32){__VA_ARGS__})
#endif

VEC_INLINE vf32 limited(vf32 sum, float limit) {
    vf32 size = vec_abs(sum);
    vmask over = vec_lt(vec_splat(limit), size) & vec_lt(size, vec_splat(INFINITY));
    return vec_select(over, vec_copysign(vec_splat(limit), sum), sum);
}

static void fold(enum uncannyOperation operation, float *values, int count, int group,
                 float limit) {
    memset(values + count, 0, UNC_FOLD_SLACK * sizeof *values);
    for (; group > 1; group /= 2, count /= 2) {
        for (int first = 0; first < count; first += 2 * VEC_LANES) {
            vf32 low = vec_load(UNC_F32, values + first);
            vf32 high = vec_load(UNC_F32, values + first + VEC_LANES);
            vf32 left = SHUFFLE(low, high, EVERY_OTHER(0));
            vf32 right = SHUFFLE(low, high, EVERY_OTHER(1));
            vec_store(UNC_F32, values + first / 2,
                      operation == UNCANNY_MAX   ? larger_of(right, left)
                      : operation == UNCANNY_MIN ? smaller_of(right, left)
                      : limit < INFINITY         ? limited(left + right, limit)
                                                 : left + right);
        }
    }
}

const unc_folder UNC_ISA_NAME(unc_fold) = fold;
