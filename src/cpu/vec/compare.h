/* vec.h's comparisons, for instruction sets whose masks are vectors. */
#ifndef UNC_CPU_VEC_COMPARE_H
#define UNC_CPU_VEC_COMPARE_H

VEC_INLINE vmask vec_lt(vf32 a, vf32 b) {
    return a < b;
}

VEC_INLINE vmask vec_le(vf32 a, vf32 b) {
    return a <= b;
}

VEC_INLINE vmask vec_eq(vf32 a, vf32 b) {
    return a == b;
}

VEC_INLINE vmask vec_lt_int(vi32 a, vi32 b) {
    return a < b;
}

#endif
