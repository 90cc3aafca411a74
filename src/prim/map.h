/* The element-wise primitive. The rules of prim.h hold. */
#ifndef UNC_PRIM_MAP_H
#define UNC_PRIM_MAP_H

#include "base/space.h"

/* Operands are listed outputs first; s is the logistic function.
 *
 * A fill takes any type of 1, 2, 4 or 8 bytes. A copy takes such a type on both sides, or converts
 * between any two of f32, f16, bf16, i32 and i64: floats round once to nearest even; float to
 * integer truncates and saturates, with 0 for NaN; i64 to i32 wraps. The rest take one float type.
 */
enum unc_map_function {
    UNC_MAP_FILL,        /* y: every byte is `byte` */
    UNC_MAP_COPY,        /* y, x */
    UNC_MAP_RELU,        /* y, x */
    UNC_MAP_SIGMOID,     /* y, x */
    UNC_MAP_LOG,         /* y, x */
    UNC_MAP_GELU_ERF,    /* y, x */
    UNC_MAP_GELU_TANH,   /* y, x */
    UNC_MAP_FAST_GELU,   /* y, x: x s(1.702 x) */
    UNC_MAP_SWISH,       /* y, x: x s(scale x), for any finite scale */
    UNC_MAP_SWIGLU,      /* y, a, b: a s(a) b */
    UNC_MAP_SWIGLU_GRAD, /* da, db, dy, a, b: dy b s(a) (1 + a (1 - s(a))), and dy a s(a) */
    UNC_MAP_COUNT
};

struct unc_map {
    enum unc_map_function function;
    unc_dtype out_type, in_type;
    float scale;
    uint8_t byte;
    struct unc_space space; /* simplified */
};

#endif
