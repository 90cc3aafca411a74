/* The functions of prim/map.h on 64-bit integers. Arithmetic is unsigned, so that it wraps. */
#ifndef UNC_PRIM_FORMULA_WHOLE_H
#define UNC_PRIM_FORMULA_WHOLE_H

#include "prim/formula/scalar.h"
#include "prim/map.h"

FORMULA_SCALAR int64_t formula_whole_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) {
        return 0;
    }
    uint64_t power = 1;
    uint64_t square = (uint64_t)base;
    for (uint64_t left = (uint64_t)(exponent < 0 ? exponent & 1 : exponent); left; left /= 2) {
        power *= left % 2 ? square : 1;
        square *= square;
    }
    return (int64_t)power;
}

/* `k` holds the constants. Inputs that the function lacks may be anything. */
FORMULA_SCALAR int64_t formula_whole(enum unc_map_function function, const int64_t *k, int64_t a,
                                     int64_t b) {
    const int64_t negated = (int64_t)(0 - (uint64_t)a);
    switch (function) {
    case UNC_MAP_ABS:
        return a < 0 ? negated : a;
    case UNC_MAP_NEGATE:
        return negated;
    case UNC_MAP_SIGN:
        return (a > 0) - (a < 0);
    case UNC_MAP_CLAMP:
        a = a > k[0] ? a : k[0];
        return a < k[1] ? a : k[1];
    case UNC_MAP_THRESHOLD:
        return a <= k[0] ? k[1] : a;
    case UNC_MAP_ADD:
        return (int64_t)((uint64_t)a + (uint64_t)k[0] * (uint64_t)b);
    case UNC_MAP_MULTIPLY:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case UNC_MAP_POWER:
        return formula_whole_power(a, b);
    case UNC_MAP_EQUAL:
        return a == b;
    case UNC_MAP_LESS:
        return a < b;
    case UNC_MAP_AND:
        return (a != 0) & (b != 0);
    default:
        return (a | b) != 0;
    }
}

#endif
