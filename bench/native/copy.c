/* Ways to copy, or only read, whole, aligned cache lines. The fastest at each size is the
 * benchmark's limit, so a slow one here would flatter every library. */
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* On Zen 4, prefetching gains 6% beyond the cache, and claiming chunks 10% over fixed shares.
 * Stores of 64 bytes, and several runs at once, gain nothing. */
enum { LINE = 64, PREFETCH_BYTES = 2048, CHUNK = 1 << 20, CHUNKS_TO_CLAIM = 8 };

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

__attribute__((target("avx"))) static void copy_ahead(char *to, const char *from, size_t size) {
    for (size_t i = 0; i < size; i += LINE) {
        __builtin_prefetch((const void *)((uintptr_t)from + i + PREFETCH_BYTES));
        stream_line(to + i, from + i);
    }
    _mm_sfence();
}
#endif

/* A word of each line brings all of it in. Zen 4 keeps more lines on their way to its second-level
 * cache than to its first. */
static inline void read_lines(const char *from, size_t size, size_t ahead) {
    for (size_t i = 0; i < size; i += LINE) {
        if (ahead) {
            __builtin_prefetch((const void *)((uintptr_t)from + i + ahead), 0, 2);
        }
        (void)*(const volatile uint64_t *)(from + i);
    }
}

static void read_plainly(char *to, const char *from, size_t size) {
    (void)to;
    read_lines(from, size, 0);
}

static void read_ahead(char *to, const char *from, size_t size) {
    (void)to;
    read_lines(from, size, 4 * PREFETCH_BYTES);
}

static const struct {
    const char *name;
    copy_function *copy;
} methods[] = {
    {"reads", read_plainly},
    {"reads, prefetch", read_ahead},
    {"memcpy", copy_libc},
#ifdef __x86_64__
    {"cached stores", copy_cached},
    {"streaming stores", copy_streaming},
    {"streaming stores, prefetch", copy_ahead},
#endif
};

int bench_copy_methods(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx")) {
        return 3; /* the portable ones */
    }
#endif
    return sizeof methods / sizeof *methods;
}

const char *bench_copy_name(int method) {
    return methods[method].name;
}

/* One thread's part in `count` copies. `claims` starts at 0, and orders nothing but itself. */
void bench_copy(int method, char *to, const char *from, size_t size, size_t count, size_t thread,
                size_t threads, atomic_size_t *claims) {
    /* Volatile, so that no repeat is dropped as redundant. */
    copy_function *volatile copy = methods[method].copy;
    size_t chunks = (size + CHUNK - 1) / CHUNK;
    if (chunks >= CHUNKS_TO_CLAIM * threads) {
        for (size_t claim; (claim = atomic_fetch_add(claims, 1)) < count * chunks;) {
            size_t start = claim % chunks * CHUNK;
            copy(to + start, from + start, size - start < CHUNK ? size - start : CHUNK);
        }
        return;
    }
    /* A fixed share stays in its core's own cache. */
    size_t start = size / LINE * thread / threads * LINE;
    size_t end = size / LINE * (thread + 1) / threads * LINE;
    for (size_t i = 0; i < count; i++) {
        copy(to + start, from + start, end - start);
    }
}
