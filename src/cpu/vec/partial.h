/* vec.h's partial loads and stores, for instruction sets with no masks worth using. */
#ifndef UNC_CPU_VEC_PARTIAL_H
#define UNC_CPU_VEC_PARTIAL_H

/* Copies an even number of bytes, at most VEC_BYTES, in pieces of constant size: no call. */
VEC_INLINE void vec_copy_few(void *to, const void *from, int bytes) {
    int done = 0;
    VEC_UNROLL
    for (int piece = VEC_BYTES; piece >= 2; piece /= 2) {
        if (bytes & piece) {
            memcpy((char *)to + done, (const char *)from + done, (size_t)piece);
            done += piece;
        }
    }
}

/* With room to spare, as the compiler cannot tell that a count is in range. */
union vec_spill {
    vu32 wide;
    vu16 narrow;
    char room[2 * VEC_BYTES];
};

VEC_INLINE vu32 vec_load_first32(const void *from, int count) {
#ifdef UNC_BUILD_AVX2
    /* Its masked loads are quick; its masked stores, on Zen, are not. */
    return (vu32)_mm256_maskload_ps(from, (__m256i)vec_first(count));
#else
    union vec_spill spill = {.room = {0}};
    vec_copy_few(spill.room, from, 4 * count);
    return spill.wide;
#endif
}

VEC_INLINE vu16 vec_load_first16(const void *from, int count) {
    union vec_spill spill = {.room = {0}};
    vec_copy_few(spill.room, from, 2 * count);
    return spill.narrow;
}

VEC_INLINE void vec_store_first32(void *to, vu32 bits, int count) {
    union vec_spill spill = {.wide = bits};
    vec_copy_few(to, spill.room, 4 * count);
}

VEC_INLINE void vec_store_first16(void *to, vu16 bits, int count) {
    union vec_spill spill = {.narrow = bits};
    vec_copy_few(to, spill.room, 2 * count);
}

#endif
