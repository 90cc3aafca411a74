/* The element-wise primitive, under the rules of prim.h. Operands are listed outputs first; s is
 * the logistic function, and c0, c1 and c2 are the constants.
 *
 * A copy takes one type of 1, 2, 4 or 8 bytes on both sides, or converts between any two types of
 * unc_dtype but i4: to a float it rounds once, to nearest even; from a float to
 * an integer it truncates and saturates, with 0 for NaN; between integers it wraps; and a bool is
 * whether the value is not zero.
 *
 * The other functions convert each input in that way to f32, or to i64 if `whole`, and their result
 * to the output's type. They take f32, f16, bf16, i8, u8, i16, i32, i64 and bool. Integers wrap
 * round, and a truth is 1 or 0. */
#ifndef UNC_PRIM_MAP_H
#define UNC_PRIM_MAP_H

#include "base/space.h"

enum unc_map_function {
    UNC_MAP_FILL,     /* y: c0's bits, as an element of in_type that is copied */
    UNC_MAP_COPY,     /* y, x */
    UNC_MAP_SEQUENCE, /* y, of one axis and any type: c0 + c1 i, in double unless `whole` */

    /* The activations: all operands have one float type. */
    UNC_MAP_RELU,        /* y, x */
    UNC_MAP_SIGMOID,     /* y, x */
    UNC_MAP_LOG,         /* y, x */
    UNC_MAP_GELU_ERF,    /* y, x */
    UNC_MAP_GELU_TANH,   /* y, x */
    UNC_MAP_FAST_GELU,   /* y, x: x s(1.702 x) */
    UNC_MAP_SWISH,       /* y, x: x s(c0 x), for any finite c0 */
    UNC_MAP_SWIGLU,      /* y, a, b: a s(a) b */
    UNC_MAP_SWIGLU_GRAD, /* da, db, dy, a, b: dy b s(a) (1 + a (1 - s(a))), and dy a s(a) */

    /* Never whole. */
    UNC_MAP_EXP,                 /* y, x */
    UNC_MAP_SIN,                 /* y, x */
    UNC_MAP_COS,                 /* y, x */
    UNC_MAP_TANH,                /* y, x */
    UNC_MAP_SQRT,                /* y, x */
    UNC_MAP_HARDSIGMOID,         /* y, x: x / 6 + 1 / 2, kept between 0 and 1 */
    UNC_MAP_HARDSWISH,           /* y, x: x times that */
    UNC_MAP_LEAKY_RELU,          /* y, x: x > 0 ? x : c0 x */
    UNC_MAP_ELU,                 /* y, x: x > 0 ? c1 x : c0 c1 (e^(c2 x) - 1) */
    UNC_MAP_SOFTPLUS,            /* y, x: c0 x > c1 ? x : ln(1 + e^(c0 x)) / c0 */
    UNC_MAP_ROUND_LINE,          /* y, x: round(c0 x + c1), with ties to even */
    UNC_MAP_DIVIDE,              /* y, a, b */
    UNC_MAP_ROUND_QUOTIENT_PLUS, /* y, a, b, c: round(a / b) + c */
    UNC_MAP_ROUND_QUOTIENT_SUM,  /* y, a, b, c: round(a / b + c) */
    UNC_MAP_DIFFERENCE_TIMES,    /* y, a, b, c: (a - c) b */

    /* Whole or not. */
    UNC_MAP_ABS,       /* y, x */
    UNC_MAP_NEGATE,    /* y, x */
    UNC_MAP_SIGN,      /* y, x */
    UNC_MAP_CLAMP,     /* y, x: min(max(x, c0), c1); NaN if any of them is */
    UNC_MAP_THRESHOLD, /* y, x: x <= c0 ? c1 : x */
    UNC_MAP_ADD,       /* y, a, b: a + c0 b */
    UNC_MAP_MULTIPLY,  /* y, a, b */
    UNC_MAP_POWER,     /* y, a, b: as C's pow; a whole power is truncated, and 0^-n is 0 */
    UNC_MAP_EQUAL,     /* y, a, b */
    UNC_MAP_LESS,      /* y, a, b */
    UNC_MAP_AND,       /* y, a, b */
    UNC_MAP_OR,        /* y, a, b */
    UNC_MAP_COUNT
};

enum { UNC_MAP_INPUTS = 3, UNC_MAP_CONSTANTS = 3 };

/* `whole` if the map is, and otherwise `real`, which only a sequence does not round to f32. */
union unc_map_constant {
    double real;
    int64_t whole;
    uint64_t bits;
};

struct unc_map {
    enum unc_map_function function;
    unc_dtype out_type, in_type;              /* of the outputs, and of the first operand after */
    unc_dtype later_type[UNC_MAP_INPUTS - 1]; /* of the rest; an activation needs none */
    bool whole;
    /* If not 0, the input with this number, from 1, is c2 throughout, and is not an operand. */
    uint8_t immediate;
    union unc_map_constant constant[UNC_MAP_CONSTANTS];
    struct unc_space space; /* simplified */
};

/* Device code is C++, and needs these as constants. */
#if defined(__CUDACC__)
#define UNC_MAP_FACT static __host__ __device__ constexpr
#elif defined(__cplusplus)
#define UNC_MAP_FACT static constexpr
#else
#define UNC_MAP_FACT static inline
#endif

UNC_MAP_FACT bool unc_map_is_activation(enum unc_map_function function) {
    return function >= UNC_MAP_RELU && function <= UNC_MAP_SWIGLU_GRAD;
}

UNC_MAP_FACT int unc_map_outputs(enum unc_map_function function) {
    return function == UNC_MAP_SWIGLU_GRAD ? 2 : 1;
}

UNC_MAP_FACT int unc_map_inputs(enum unc_map_function function) {
    switch (function) {
    case UNC_MAP_FILL:
    case UNC_MAP_SEQUENCE:
        return 0;
    case UNC_MAP_SWIGLU:
    case UNC_MAP_DIVIDE:
        return 2;
    case UNC_MAP_SWIGLU_GRAD:
    case UNC_MAP_ROUND_QUOTIENT_PLUS:
    case UNC_MAP_ROUND_QUOTIENT_SUM:
    case UNC_MAP_DIFFERENCE_TIMES:
        return 3;
    default:
        return function >= UNC_MAP_ADD ? 2 : 1;
    }
}

static inline unc_dtype unc_map_type(const struct unc_map *map, int operand) {
    return operand == 0                                           ? map->out_type
           : operand == 1 || unc_map_is_activation(map->function) ? map->in_type
                                                                  : map->later_type[operand - 2];
}

#endif
