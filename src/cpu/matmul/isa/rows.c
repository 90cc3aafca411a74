/* Rows of x, in the forms that kernels read.
 *
 * A run becomes integers of at most WORD_LIMIT times a power of two. Its largest element gets at
 * least half that, so none moves by more than 2^-14 of the largest, and small integers stay exact.
 */
#include "cpu/matmul/isa/dot.h"

/* 127 * 256: such a word is two signed bytes, 256 * high + low. */
#define WORD_LIMIT 32512.0F

enum { PIECE = 512, RUN_VECTORS = UNC_RUN / VEC_LANES };

/* Biased exponents of a run's largest element. Beyond them, its power of two times a weight's scale
 * could leave the range of floats although no term does. */
enum { LEAST_EXPONENT = 127 - 48, GREATEST_EXPONENT = 127 + 48 };

VEC_INLINE int32_t largest_lane(vi32 x) {
#if defined(UNC_BUILD_AVX512)
    return _mm512_reduce_max_epi32((__m512i)x);
#else
    int32_t largest = x[0];
    for (int lane = 1; lane < VEC_LANES; lane++) {
        largest = x[lane] > largest ? x[lane] : largest;
    }
    return largest;
#endif
}

union word {
    float real;
    int32_t bits;
};

VEC_INLINE bool round_run(const float *x, int16_t *words, float *power) {
    vi32 sizes = {0};
    VEC_UNROLL
    for (int i = 0; i < RUN_VECTORS; i++) {
        sizes = vec_max_int(sizes, (vi32)vec_abs(load_floats(x + i * VEC_LANES)));
    }
    union word largest = {.bits = largest_lane(sizes)};
    largest.real = largest.bits ? largest.real * (32768 / WORD_LIMIT) : 1;
    int exponent = largest.bits >> 23;
    if (exponent < LEAST_EXPONENT || exponent > GREATEST_EXPONENT) {
        return false;
    }
    *power = (union word){.bits = (exponent - 14) << 23}.real;
    vf32 inverse = vec_splat((union word){.bits = (254 + 14 - exponent) << 23}.real);
    VEC_UNROLL
    for (int i = 0; i < RUN_VECTORS; i++) {
        /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. */
        vf32 shifted = vec_fma(load_floats(x + i * VEC_LANES), inverse, vec_splat(0x1.8p23F));
        vu16 bits = vec_truncate((vu32)shifted & 0xffff);
        memcpy(words + i * VEC_LANES, &bits, sizeof bits);
    }
    return true;
}

/* For each vector of 4-bit weights: the four vectors that dot_nibbles takes, and then what must be
 * added to its result to take the 8 off each nibble. */
static void split_digits(const int16_t *restrict words, int64_t count, int8_t *restrict to) {
    for (int64_t done = 0; done < count; done += 2 * VEC_BYTES) {
        for (int64_t i = 0; i < VEC_BYTES; i++) {
            int16_t even = words[done + 2 * i], odd = words[done + 2 * i + 1];
            to[i] = (int8_t)((int16_t)(even + 128) >> 8);
            to[VEC_BYTES + i] = (int8_t)((int16_t)(odd + 128) >> 8);
            to[2 * VEC_BYTES + i] = (int8_t)even;
            to[3 * VEC_BYTES + i] = (int8_t)odd;
        }
        vi32 digits[UNC_DIGIT_VECTORS] = {0}, zeros = {0};
        memcpy(digits, to, 4 * VEC_BYTES);
        dot_nibbles(false, 1, &zeros, digits);
        store_floats(to + 4 * VEC_BYTES, (vf32)-zeros);
        to += UNC_DIGIT_VECTORS * VEC_BYTES;
    }
}

bool prepare_row(const struct unc_matmul *product, enum unc_row_form form, const void *row,
                 char *to) {
    const struct unc_matrix *x = &product->x;
    int64_t depth = product->depth;
    if (form == UNC_ROW_FLOATS) {
        read_line(x->type, row, 0, x->across, depth, (float *)to);
        return true;
    }
    struct unc_row_layout layout = unc_row_layout(form, depth);
    int16_t *words = (int16_t *)to;
    float *powers = (float *)(to + layout.powers);
    memset(words + depth, 0, (size_t)(layout.digits - 2 * depth));
    for (int64_t start = 0; start < depth; start += PIECE) {
        _Alignas(64) float piece[PIECE];
        int64_t count = unc_min(depth - start, PIECE);
        read_line(x->type, row, start * x->across, x->across, count, piece);
        for (int64_t i = 0; i < count; i += UNC_RUN) {
            if (!round_run(piece + i, words + start + i, powers++)) {
                return false;
            }
        }
    }
    if (form == UNC_ROW_DIGITS) {
        split_digits(words, layout.padded, (int8_t *)to + layout.digits);
    }
    return true;
}
