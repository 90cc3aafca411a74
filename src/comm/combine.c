/* Plain loops, which compilers vectorise: the sockets are what takes the time. The thread is in the
 * default floating-point mode. */
#include "comm/combine.h"

#include <string.h>

enum { BLOCK_BYTES = 4096, BLOCK_FLOATS = BLOCK_BYTES / sizeof(float) };

typedef void pair_function(uint32_t combining, void *out, const void *a, const void *b,
                           size_t count);

/* `out` is `a`, `b` or apart from both. `Wrapping` is a type in which no sum or product overflows.
 */
#define DEFINE_PAIR(name, Type, Wrapping, is_nan)                                                  \
    static void name(uint32_t combining, void *out, const void *left, const void *right,           \
                     size_t count) {                                                               \
        Type *to = out;                                                                            \
        const Type *a = left, *b = right;                                                          \
        for (size_t i = 0; combining == UNC_COMBINE_SUM && i < count; i++) {                       \
            to[i] = (Type)((Wrapping)a[i] + (Wrapping)b[i]);                                       \
        }                                                                                          \
        for (size_t i = 0; combining == UNC_COMBINE_PRODUCT && i < count; i++) {                   \
            to[i] = (Type)((Wrapping)a[i] * (Wrapping)b[i]);                                       \
        }                                                                                          \
        for (size_t i = 0; combining == UNC_COMBINE_MAX && i < count; i++) {                       \
            to[i] = (a[i] > b[i]) | is_nan(a[i]) ? a[i] : b[i];                                    \
        }                                                                                          \
        for (size_t i = 0; combining == UNC_COMBINE_MIN && i < count; i++) {                       \
            to[i] = (a[i] < b[i]) | is_nan(a[i]) ? a[i] : b[i];                                    \
        }                                                                                          \
    }
#define NEVER(x) 0

DEFINE_PAIR(pair_i8, int8_t, uint8_t, NEVER)
DEFINE_PAIR(pair_u8, uint8_t, uint8_t, NEVER)
DEFINE_PAIR(pair_i16, int16_t, uint32_t, NEVER)
DEFINE_PAIR(pair_u16, uint16_t, uint32_t, NEVER)
DEFINE_PAIR(pair_i32, int32_t, uint32_t, NEVER)
DEFINE_PAIR(pair_u32, uint32_t, uint32_t, NEVER)
DEFINE_PAIR(pair_i64, int64_t, uint64_t, NEVER)
DEFINE_PAIR(pair_u64, uint64_t, uint64_t, NEVER)
DEFINE_PAIR(pair_f32, float, float, __builtin_isnan)
DEFINE_PAIR(pair_f64, double, double, __builtin_isnan)

static pair_function *const pairs[UNC_WIRE_TYPES] = {
    [UNC_WIRE_I8] = pair_i8,   [UNC_WIRE_U8] = pair_u8,   [UNC_WIRE_I16] = pair_i16,
    [UNC_WIRE_U16] = pair_u16, [UNC_WIRE_I32] = pair_i32, [UNC_WIRE_U32] = pair_u32,
    [UNC_WIRE_I64] = pair_i64, [UNC_WIRE_U64] = pair_u64, [UNC_WIRE_F32] = pair_f32,
    [UNC_WIRE_F64] = pair_f64};

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* As ?:, in a form that leaves no branch to stop a compiler. */
static uint32_t pick(bool first, uint32_t a, uint32_t b) {
    return b ^ ((a ^ b) & -(uint32_t)first);
}

enum { F32_INFINITY = 0x7f800000, F16_INFINITY = 0x7c00, F16_SHIFT = 13, BIAS_GAP = 112 << 23 };

static float from_f16(uint32_t half) {
    uint32_t size = half & 0x7fff;
    uint32_t normal = (size << F16_SHIFT) + BIAS_GAP;
    uint32_t bits = pick(size < 0x400, bits_of((float)(int32_t)size * 0x1p-24F),
                         pick(size >= F16_INFINITY, normal | F32_INFINITY, normal));
    return float_of(bits | (half & 0x8000) << 16);
}

/* Adding 0.5 rounds a small value to a multiple of 2^-24, which is a subnormal's unit. */
static uint32_t to_f16(float value) {
    uint32_t size = bits_of(value) & 0x7fffffff;
    uint32_t normal = (size - BIAS_GAP + 0xfff + (size >> F16_SHIFT & 1)) >> F16_SHIFT;
    uint32_t subnormal = bits_of(float_of(size) + 0.5F) - bits_of(0.5F);
    uint32_t finite = pick(size < bits_of(0x1p-14F), subnormal, normal);
    uint32_t special = pick(size > F32_INFINITY, F16_INFINITY | 0x200, F16_INFINITY);
    return pick(size < bits_of(0x1p16F), finite, special) | (bits_of(value) >> 16 & 0x8000);
}

/* A NaN here came from a bf16 or from arithmetic, so its low half is zero and cannot carry. */
static uint32_t to_bf16(float value) {
    uint32_t bits = bits_of(value);
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static void widen(uint32_t type, float *to, const uint16_t *from, size_t count) {
    for (size_t i = 0; type == UNC_WIRE_F16 && i < count; i++) {
        to[i] = from_f16(from[i]);
    }
    for (size_t i = 0; type == UNC_WIRE_BF16 && i < count; i++) {
        to[i] = float_of((uint32_t)from[i] << 16);
    }
}

static void narrow(uint32_t type, uint16_t *to, const float *from, size_t count) {
    for (size_t i = 0; type == UNC_WIRE_F16 && i < count; i++) {
        to[i] = (uint16_t)to_f16(from[i]);
    }
    for (size_t i = 0; type == UNC_WIRE_BF16 && i < count; i++) {
        to[i] = (uint16_t)to_bf16(from[i]);
    }
}

static void combine_halves(const struct unc_signature *is, uint16_t *out, const void *const *inputs,
                           int input_count, size_t count) {
    float total[BLOCK_FLOATS] = {0}, next[BLOCK_FLOATS] = {0};
    for (size_t at = 0; at < count; at += BLOCK_FLOATS) {
        size_t length = count - at < BLOCK_FLOATS ? count - at : BLOCK_FLOATS;
        widen(is->type, total, (const uint16_t *)inputs[0] + at, length);
        for (int i = 1; i < input_count; i++) {
            widen(is->type, next, (const uint16_t *)inputs[i] + at, length);
            pair_f32(is->combining, total, total, next, length);
        }
        narrow(is->type, out + at, total, length);
    }
}

void unc_combine(const struct unc_signature *is, void *out, const void *const *inputs,
                 int input_count, size_t count) {
    pair_function *pair = pairs[is->type];
    if (!pair) {
        combine_halves(is, out, inputs, input_count, count);
        return;
    }
    _Alignas(uint64_t) char total[BLOCK_BYTES];
    size_t size = unc_wire_size(is->type);
    for (size_t at = 0; at < count * size; at += BLOCK_BYTES) {
        size_t bytes = count * size - at < BLOCK_BYTES ? count * size - at : BLOCK_BYTES;
        const char *so_far = (const char *)inputs[0] + at;
        for (int i = 1; i < input_count; i++) {
            char *to = i + 1 < input_count ? total : (char *)out + at;
            pair(is->combining, to, so_far, (const char *)inputs[i] + at, bytes / size);
            so_far = to;
        }
    }
}
