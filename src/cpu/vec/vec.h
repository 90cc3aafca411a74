/* Vectors of VEC_LANES floats, for sources in an `isa` folder. The types are GNU vector types, so
 * + - * / & | ^ << >> and [] work on them, a scalar operand is broadcast, and a cast keeps the
 * bits. Everything else is declared here with its one meaning, and defined by the header of each
 * instruction set. All of it assumes the default floating-point mode. */
#ifndef UNC_CPU_VEC_VEC_H
#define UNC_CPU_VEC_VEC_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Under a sanitizer, inlining everything makes a kernel's file fifty times as slow to compile. */
#ifdef UNC_SANITIZED
#define VEC_INLINE static inline
#else
#define VEC_INLINE static inline __attribute__((always_inline))
#endif

/* Before a short loop whose count is constant once inlined. Clang unrolls those unasked, and if
 * asked does so before it knows the count. */
#ifdef __clang__
#define VEC_UNROLL
#else
#define VEC_UNROLL _Pragma("GCC unroll 16")
#endif

/* Before a short loop that is rarely run, and is not worth its length unrolled. */
#define VEC_ROLLED _Pragma("GCC unroll 1")

/* VEC_FUSED says whether vec_fma rounds once. */
#if defined(UNC_BUILD_AVX512)
#define VEC_LANES 16
#define VEC_FUSED 1
#elif defined(UNC_BUILD_AVX2)
#define VEC_LANES 8
#define VEC_FUSED 1
#elif defined(UNC_BUILD_NEON)
#define VEC_LANES 4
#define VEC_FUSED 1
#else
#define VEC_LANES UNC_PORTABLE_LANES
#define VEC_FUSED 0
#endif

enum { VEC_BYTES = 4 * VEC_LANES };

typedef float vf32 __attribute__((vector_size(4 * VEC_LANES)));
typedef int32_t vi32 __attribute__((vector_size(4 * VEC_LANES)));
typedef uint32_t vu32 __attribute__((vector_size(4 * VEC_LANES)));
typedef uint16_t vu16 __attribute__((vector_size(2 * VEC_LANES))); /* VEC_LANES lanes, half size */
typedef double vf64 __attribute__((vector_size(4 * VEC_LANES)));   /* half the lanes, full size */
typedef uint64_t vbits64 __attribute__((vector_size(4 * VEC_LANES))); /* those of a vf64 */

/* Four floats or two doubles are a register on every processor. */
typedef float vec_quad __attribute__((vector_size(16)));
typedef double vec_duo __attribute__((vector_size(16)));

/* One truth value a lane. Masks combine with & | ^, and are otherwise opaque. */
#if defined(UNC_BUILD_AVX512)
typedef uint16_t vmask;
#else
typedef vi32 vmask;
#endif

/* a * b + c. Where VEC_FUSED is 0 the product is rounded too. */
VEC_INLINE vf32 vec_fma(vf32 a, vf32 b, vf32 c);
VEC_INLINE vf64 vec_fma64(vf64 a, vf64 b, vf64 c);

/* a * b + c with an exact product everywhere, for sums that cancel. Where VEC_FUSED is 0 it is
 * slower than vec_fma, and the sum is rounded to double on its way to float. */
VEC_INLINE vf32 vec_fma_exact(vf32 a, vf32 b, vf32 c);

/* a < b ? a : b, and a > b ? a : b. So b is the result if either is NaN, or both are zeros. */
VEC_INLINE vf32 vec_min(vf32 a, vf32 b);
VEC_INLINE vf32 vec_max(vf32 a, vf32 b);

/* Correctly rounded. */
VEC_INLINE vf32 vec_sqrt(vf32 x);

/* As C's <, <= and ==: false if either is NaN. */
VEC_INLINE vmask vec_lt(vf32 a, vf32 b);
VEC_INLINE vmask vec_le(vf32 a, vf32 b);
VEC_INLINE vmask vec_eq(vf32 a, vf32 b);
VEC_INLINE vmask vec_lt_int(vi32 a, vi32 b);

VEC_INLINE vi32 vec_min_int(vi32 a, vi32 b);
VEC_INLINE vi32 vec_max_int(vi32 a, vi32 b);

/* Whether any of `bits` is set in any lane. */
VEC_INLINE bool vec_any_bits(vu32 x, uint32_t bits);

/* x * 2^exponent, rounded once. The exponent is at most 254; below -252 it may count as -252. */
VEC_INLINE vf32 vec_ldexp(vf32 x, vi32 exponent);

/* A word of a table of 8, or of 32, bit for bit. Higher bits of the index are ignored. */
VEC_INLINE vf32 vec_lookup8(const void *table, vu32 index);
#if VEC_LANES == 16
VEC_INLINE vf32 vec_lookup32(const float table[32], vu32 index);
#endif

/* Four 32-bit words from each of VEC_LANES places, of any alignment: lane i of word[j] is the j-th
 * word at base + offset[i] * unit bytes. */
struct vec_quads {
    vf32 word[4];
};
VEC_INLINE struct vec_quads vec_load_quads(const void *base, const uint32_t *offset, int64_t unit);

/* True in lanes [0, count), for a count from 0 to VEC_LANES. */
VEC_INLINE vmask vec_first(int count);
VEC_INLINE bool vec_any(vmask mask);
VEC_INLINE bool vec_all(vmask mask);

/* A bit for each lane, with lane 0 lowest. */
VEC_INLINE uint32_t vec_bits(vmask mask);

/* mask ? yes : no, bit for bit. */
VEC_INLINE vf32 vec_select(vmask mask, vf32 yes, vf32 no);

/* The first and the second half of the lanes as doubles; and both rounded back to floats. */
VEC_INLINE vf64 vec_low_to_f64(vf32 x);
VEC_INLINE vf64 vec_high_to_f64(vf32 x);
VEC_INLINE vf32 vec_from_f64(vf64 low, vf64 high);

/* Exact, and to nearest even. NaN stays NaN, with any payload. */
VEC_INLINE vf32 vec_from_f16(vu16 bits);
VEC_INLINE vu16 vec_to_f16(vf32 x);

/* Widens with zeros; and narrows lanes that are all below 2^16. */
VEC_INLINE vu32 vec_extend(vu16 bits);
VEC_INLINE vu16 vec_truncate(vu32 bits);

/* Lanes [0, count) from or to memory of any alignment, for a count from 0 to VEC_LANES. No other
 * byte is touched, and the other lanes load as zero. */
VEC_INLINE vu32 vec_load_first32(const void *from, int count);
VEC_INLINE vu16 vec_load_first16(const void *from, int count);
VEC_INLINE void vec_store_first32(void *to, vu32 bits, int count);
VEC_INLINE void vec_store_first16(void *to, vu16 bits, int count);

/* Stores past the cache where the processor can, to an address aligned to the size stored. Another
 * thread may rely on them only after this one's vec_stream_fence. */
VEC_INLINE void vec_stream32(void *to, vu32 bits);
VEC_INLINE void vec_stream16(void *to, vu16 bits);
VEC_INLINE void vec_stream_fence(void);

/* Bit for bit, so -0 stays -0. */
VEC_INLINE vf32 vec_splat(float value) {
    return value - (vf32){0};
}

VEC_INLINE vf64 vec_splat64(double value) {
    return value - (vf64){0};
}

VEC_INLINE vf32 vec_abs(vf32 x) {
    return (vf32)((vu32)x & 0x7fffffffU);
}

/* The magnitude of the first with the sign bit of the second. */
VEC_INLINE vf32 vec_copysign(vf32 magnitude, vf32 sign) {
    return (vf32)(((vu32)magnitude & 0x7fffffffU) | ((vu32)sign & 0x80000000U));
}

/* To nearest even. */
VEC_INLINE vf32 vec_from_int(vi32 x) {
    return __builtin_convertvector(x, vf32);
}

/* Toward zero, for values that fit. */
VEC_INLINE vi32 vec_to_int(vf32 x) {
    return __builtin_convertvector(x, vi32);
}

/* Starts to load the line that lies `ahead` bytes on, which need not be the caller's or exist. It
 * goes to the second-level cache, which on Zen 4 keeps more loads in flight than the first. */
VEC_INLINE void vec_prefetch(const void *from, int64_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)ahead), 0, 2);
}

/* The rest serves the headers of the instruction sets. */

/* On x86, Clang 14 compares what it knows to be widened f16 one lane at a time. */
#ifdef __clang__
#define VEC_HIDE_ORIGIN(x) __asm__("" : "+v"(x))
#else
#define VEC_HIDE_ORIGIN(x) (void)(x)
#endif

VEC_INLINE vec_quad vec_quad_at(const void *base, int64_t bytes) {
    vec_quad quad;
    memcpy(&quad, (const char *)base + bytes, sizeof quad);
    return quad;
}

/* The first product is inexact only if the second is zero or infinite anyway. */
VEC_INLINE vf32 vec_ldexp_by_products(vf32 x, vi32 exponent) {
    vi32 lowest = (vi32){0} - 126;
    vi32 second = vec_min_int(vec_max_int(exponent, lowest), 1 - lowest);
    vi32 first = vec_max_int(exponent - second, lowest);
    return x * (vf32)((first + 127) << 23) * (vf32)((second + 127) << 23);
}

#if defined(UNC_BUILD_AVX512)
#include "cpu/vec/avx512.h"
#elif defined(UNC_BUILD_AVX2)
#include "cpu/vec/avx2.h"
#elif defined(UNC_BUILD_NEON)
#include "cpu/vec/neon.h"
#else
#include "cpu/vec/portable.h"
#endif

#include "cpu/vec/reduce.h"
#include "cpu/vec/typed.h"

#endif
