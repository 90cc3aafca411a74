/* The primitives: all that a back end implements. A primitive holds shapes and no addresses; it
 * runs on an array of pointers, one for each operand, to that operand's element 0.
 *
 * A back end trusts what it is given. No space is empty. Pointers are aligned to their element and
 * nothing more, and no byte outside an operand's elements may be read or written. An output never
 * overlaps itself or another operand, except that it may be exactly an input (for a norm: Y may be
 * X), so an element's inputs are all read before any of its outputs is written. */
#ifndef UNC_PRIM_PRIM_H
#define UNC_PRIM_PRIM_H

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

/* A norm's operands. A null pointer is an absent weight, bias, mean or rstd. */
enum { UNC_NORM_Y, UNC_NORM_X, UNC_NORM_WEIGHT, UNC_NORM_BIAS, UNC_NORM_MEAN, UNC_NORM_RSTD };

/* Layer normalisation. Operands 0 and 1 of both spaces are Y and X. */
struct unc_norm {
    unc_dtype type;                 /* of X and Y: f32, f16 or bf16 */
    unc_dtype weight_type;          /* of the weight and the bias: `type` or f32 */
    unc_dtype mean_type, rstd_type; /* each `type` or f32 */
    double eps;                     /* finite, and not negative */
    struct unc_space rows; /* picks a row; simplified. Operands 2 and 3 are the mean and rstd */
    struct unc_space row;  /* walks a row; merged. Operands 2 and 3 are the weight and bias */
};

enum { UNC_PRIM_OPERANDS = 6 };

struct unc_prim {
    enum { UNC_PRIM_MAP, UNC_PRIM_NORM } kind;
    union {
        struct unc_map map;
        struct unc_norm norm;
    };
};

#endif
