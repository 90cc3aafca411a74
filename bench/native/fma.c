/* The limit of arithmetic: independent multiply-adds of f32 on the widest vectors, with no loads.
 */
#include <stdint.h>

/* More sums than any processor has in flight, and fewer than its registers. */
enum { SUMS = 12 };

/* The empty statements keep each sum in a register of its own. */
#define MULTIPLY_ADDS(lanes, constraint)                                                           \
    typedef float vector __attribute__((vector_size(4 * (lanes))));                                \
    vector sums[SUMS] = {0}, factor = {0};                                                         \
    __asm__ volatile("" : constraint(factor));                                                     \
    for (; count > 0; count -= (int64_t)SUMS * (lanes)) {                                          \
        _Pragma("GCC unroll 12") for (int i = 0; i < SUMS; i++) {                                  \
            vector sum = sums[i] * factor + factor;                                                \
            __asm__ volatile("" : constraint(sum));                                                \
            sums[i] = sum;                                                                         \
        }                                                                                          \
    }

#ifdef __x86_64__
__attribute__((target("avx512f"))) static void by_sixteen(int64_t count) {
    MULTIPLY_ADDS(16, "+v")
}

__attribute__((target("avx2,fma"))) static void by_eight(int64_t count) {
    MULTIPLY_ADDS(8, "+x")
}

void bench_multiply_add(int64_t count) {
    if (__builtin_cpu_supports("avx512f")) {
        by_sixteen(count);
    } else if (__builtin_cpu_supports("fma")) {
        by_eight(count);
    } else {
        MULTIPLY_ADDS(4, "+x")
    }
}
#else
void bench_multiply_add(int64_t count) {
    MULTIPLY_ADDS(4, "+w")
}
#endif
