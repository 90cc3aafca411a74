/* What one instruction set's attention kernels share. */
#ifndef UNC_CPU_ATTENTION_ISA_KERNELS_H
#define UNC_CPU_ATTENTION_ISA_KERNELS_H

#include <float.h>

#include "base/arithmetic.h"
#include "cpu/attention/attention.h"
#include "cpu/row/isa/lanes.h"
#include "prim/formula/decay.h"

#if defined(UNC_BUILD_AVX512) || defined(UNC_BUILD_NEON)
enum { VEC_REGISTERS = 32 };
#else
enum { VEC_REGISTERS = 16 };
#endif

enum { BUNDLE_ROWS = VEC_REGISTERS == 32 ? 4 : 3 };

/* A row's top before it has seen a key. It is finite, so that differences from it are never NaN. */
#define NO_TOP (-FLT_MAX)

/* Which keys of a block some rows see. Bit j is key `start` + j. */
struct sight {
    int64_t start;
    uint64_t of_row[UNC_TILE_ROWS];
    uint64_t any, all;
    bool biased; /* whether a row sees a key with a bias other than zero */
};

/* Some keys of a block, in order. The addresses go on to a multiple of 8, repeating the last. */
struct keys {
    int count;
    uint8_t bit[UNC_BLOCK_KEYS];
    const char *key[UNC_BLOCK_KEYS], *value[UNC_BLOCK_KEYS];
};

void UNC_ISA_NAME(unc_attention_look)(const struct unc_rows *rows, int64_t start,
                                      struct sight *sight);

/* `bits` must not be empty. */
void UNC_ISA_NAME(unc_attention_list)(const struct unc_rows *rows, int64_t start, uint64_t bits,
                                      struct keys *keys);

/* Adds a row's bias to its scores for the listed keys, which lie `stride` floats apart. */
void UNC_ISA_NAME(unc_attention_add_bias)(const struct unc_rows *rows, int index, int64_t start,
                                          const struct keys *keys, float *scores, int stride);

void UNC_ISA_NAME(unc_attention_tile)(const struct unc_rows *rows, float *scratch);
void UNC_ISA_NAME(unc_attention_gather)(const struct unc_rows *rows,
                                        struct unc_tally *const *tallies);

VEC_INLINE void prefetch_bytes(const char *from, int64_t ahead, int64_t bytes) {
    enum { CACHE_LINE = 64 };
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) {
        vec_prefetch(from, ahead + at);
    }
}

/* A row that has seen no key has a sum of 0, and values of 0. */
VEC_INLINE vf32 average_of(vf32 values, float sum) {
    return values / (sum == 0 ? 1 : sum);
}

static inline float lse_of(float top, float sum) {
    return (float)(top + log((double)sum));
}

#endif
