/* Ways to copy whole, aligned cache lines. The fastest at each size is the benchmark's limit, so
 * a slow one here would flatter every library. */
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { LINE = 64 };

typedef void copy_function(char *to, const char *from, size_t size);

static void copy_libc(char *to, const char *from, size_t size) {
    memcpy(to, from, size);
}

#ifdef __x86_64__
__attribute__((target("avx"))) static void copy_cached(char *to, const char *from, size_t size) {
    for (size_t i = 0; i < size; i += LINE) {
        _mm256_store_ps((float *)(to + i), _mm256_load_ps((const float *)(from + i)));
        _mm256_store_ps((float *)(to + i + 32), _mm256_load_ps((const float *)(from + i + 32)));
        /* Keeps the compiler from turning the loop into memcpy. */
        __asm__ volatile("" ::: "memory");
    }
}

__attribute__((target("avx"))) static inline void stream_line(char *to, const char *from) {
    _mm256_stream_ps((float *)to, _mm256_load_ps((const float *)from));
    _mm256_stream_ps((float *)(to + 32), _mm256_load_ps((const float *)(from + 32)));
}

__attribute__((target("avx"))) static void copy_streaming(char *to, const char *from, size_t size) {
    for (size_t i = 0; i < size; i += LINE) {
        stream_line(to + i, from + i);
    }
    _mm_sfence();
}

/* Two distant runs at once keep more reads in flight than one does. */
__attribute__((target("avx"))) static void copy_halves(char *to, const char *from, size_t size) {
    size_t half = size / 2 / LINE * LINE;
    for (size_t i = 0; i < half; i += LINE) {
        stream_line(to + i, from + i);
        stream_line(to + half + i, from + half + i);
    }
    copy_streaming(to + 2 * half, from + 2 * half, size - 2 * half);
}
#endif

static const struct {
    const char *name;
    copy_function *copy;
} methods[] = {
    {"memcpy", copy_libc},
#ifdef __x86_64__
    {"cached stores", copy_cached},
    {"streaming stores", copy_streaming},
    {"streaming stores, two runs", copy_halves},
#endif
};

int bench_copy_methods(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx")) {
        return 1;
    }
#endif
    return sizeof methods / sizeof *methods;
}

const char *bench_copy_name(int method) {
    return methods[method].name;
}

void bench_copy(int method, char *to, const char *from, size_t size, int64_t count) {
    /* Volatile, so that no repeat is dropped as redundant. */
    copy_function *volatile copy = methods[method].copy;
    for (int64_t i = 0; i < count; i++) {
        copy(to, from, size);
    }
}
