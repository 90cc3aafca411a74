#include "base/half.h"

#include <string.h>

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float unc_f16_to_f32(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16;
    uint32_t magnitude = bits & 0x7fff;
    if (magnitude >= 0x7c00) {
        return from_bits(sign | 0x7f800000 | magnitude << 13);
    }
    if (magnitude >= 0x400) {
        return from_bits(sign | ((magnitude << 13) + ((127 - 15) << 23)));
    }
    float subnormal = (float)magnitude * 0x1p-24F; /* exact, and a normal f32 */
    return sign ? -subnormal : subnormal;
}

float unc_bf16_to_f32(uint16_t bits) {
    return from_bits((uint32_t)bits << 16);
}

static uint16_t narrow(double value, int fraction_bits, int bias) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = (bits >> 48) & 0x8000;
    uint64_t infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    int exponent = (int)((bits >> 52) & 0x7ff) - 1023;
    if (exponent == 1024 && fraction != 0) {
        return (uint16_t)(sign | infinity | UINT64_C(1) << (fraction_bits - 1));
    }
    if (exponent > bias) {
        return (uint16_t)(sign | infinity);
    }
    int below_normal = exponent < 1 - bias ? 1 - bias - exponent : 0;
    int dropped = 52 - fraction_bits + below_normal;
    if (dropped > 53) {
        return (uint16_t)sign;
    }
    uint64_t significand = fraction | UINT64_C(1) << 52;
    uint64_t odd = (significand >> dropped) & 1;
    uint64_t rounded = (significand + (UINT64_C(1) << (dropped - 1)) - 1 + odd) >> dropped;
    /* The leading one adds to the exponent field, and so does a carry out of the rounding. */
    uint64_t field = below_normal ? 0 : (uint64_t)(exponent + bias - 1) << fraction_bits;
    return (uint16_t)(sign | (field + rounded));
}

uint16_t unc_f64_to_f16(double value) {
    return narrow(value, 10, 15);
}

uint16_t unc_f64_to_bf16(double value) {
    return narrow(value, 7, 127);
}
