/* What the kernels of rows and of attention need beyond vec.h. */
#ifndef UNC_CPU_ROW_ISA_LANES_H
#define UNC_CPU_ROW_ISA_LANES_H

#include "base/isa.h"
#include "cpu/vec/vec.h"

/* Picks lanes from two vectors laid end to end. `pick(n)` lists the four indices that fill the
 * result's lanes from n on. */
#if VEC_LANES == 16
#define VEC_INDICES(pick) pick(0), pick(4), pick(8), pick(12)
#elif VEC_LANES == 8
#define VEC_INDICES(pick) pick(0), pick(4)
#else
#define VEC_INDICES(pick) pick(0)
#endif
#ifdef __clang__
#define VEC_SHUFFLE(a, b, pick) __builtin_shufflevector(a, b, VEC_INDICES(pick))
#else
#define VEC_SHUFFLE(a, b, pick) __builtin_shuffle(a, b, (vi32){VEC_INDICES(pick)})
#endif

#define VEC_NEIGHBOURS(n) (n) + 1, (n), (n) + 3, (n) + 2
#define VEC_EVEN_SIGNS(n) 0x80000000U, 0, 0x80000000U, 0

/* (a, b, c, d, ...) becomes (-b, a, -d, c, ...). */
VEC_INLINE vf32 vec_turn_pairs(vf32 x) {
    return (vf32)((vu32)VEC_SHUFFLE(x, x, VEC_NEIGHBOURS) ^ (vu32){VEC_INDICES(VEC_EVEN_SIGNS)});
}

#define VEC_EVEN_LANES(n) (n), (n) + 2, VEC_LANES + (n), VEC_LANES + (n) + 2
#define VEC_ODD_LANES(n) VEC_EVEN_LANES((n) + 1)

/* Within each four lanes: (a0 + a1, a2 + a3, b0 + b1, b2 + b3). */
VEC_INLINE vf32 vec_fold_lanes(vf32 a, vf32 b) {
    return VEC_SHUFFLE(a, b, VEC_EVEN_LANES) + VEC_SHUFFLE(a, b, VEC_ODD_LANES);
}

#define VEC_EVEN_QUADS(n) 2 * (n), 2 * (n) + 1, 2 * (n) + 2, 2 * (n) + 3
#define VEC_ODD_QUADS(n) VEC_EVEN_QUADS((n) + 2)

/* The sums of neighbouring groups of four lanes: those of a, and then those of b. */
VEC_INLINE vf32 vec_fold_quads(vf32 a, vf32 b) {
    return VEC_SHUFFLE(a, b, VEC_EVEN_QUADS) + VEC_SHUFFLE(a, b, VEC_ODD_QUADS);
}

/* Meant for lanes with no NaN. */
VEC_INLINE float vec_largest(vf32 x) {
    for (int width = VEC_LANES; width > 4; width /= 2) {
        x = vec_max(VEC_SHUFFLE(x, x, VEC_EVEN_QUADS), VEC_SHUFFLE(x, x, VEC_ODD_QUADS));
    }
    x = vec_max(VEC_SHUFFLE(x, x, VEC_EVEN_LANES), VEC_SHUFFLE(x, x, VEC_ODD_LANES));
    return x[0] > x[1] ? x[0] : x[1];
}

/* vec_load_part and vec_store_part for a type that is not a constant. They are calls, which keeps
 * the ends of loops from outweighing the loops. */
vf32 UNC_ISA_NAME(unc_load_part)(unc_dtype type, const char *from, int64_t count);
void UNC_ISA_NAME(unc_store_part)(unc_dtype type, char *to, vf32 x, int64_t count);

/* Elements from `at` on: `count` of them, or a vector's worth if that is less. */
VEC_INLINE vf32 vec_read(unc_dtype type, const char *base, int64_t at, int64_t count) {
    const char *from = base + at * vec_size_of(type);
    return count >= VEC_LANES ? vec_load(type, from)
                              : UNC_ISA_NAME(unc_load_part)(type, from, count);
}

VEC_INLINE void vec_write(unc_dtype type, char *base, int64_t at, int64_t count, vf32 x) {
    char *to = base + at * vec_size_of(type);
    if (count >= VEC_LANES) {
        vec_store(type, to, x);
    } else {
        UNC_ISA_NAME(unc_store_part)(type, to, x, count);
    }
}

#endif
