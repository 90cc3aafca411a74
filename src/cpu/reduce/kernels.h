/* What each instruction set supplies to the reductions: loops over blocks, of any alignment.
 * The order of a sum depends on `count` alone. */
#ifndef UNC_CPU_REDUCE_KERNELS_H
#define UNC_CPU_REDUCE_KERNELS_H

#include <stdint.h>

#include "base/dtype.h"
#include "base/isa.h"

struct unc_reduce_doubles {
    const double *at;
    int64_t stride;
};

/* The terms (x - centre) z weight, where z may be null; or with `square`, (x - centre)^2. */
struct unc_reduce_terms {
    const float *x, *z; /* dense; if x is null, the next two stand for them */
    struct unc_reduce_doubles wide_x, wide_z, centre, weight;
    bool square;
};

/* Dense lines of f32, f16 or bf16, `pitch` bytes apart. */
struct unc_reduce_lines {
    unc_dtype type;
    const char *x;
    int64_t lines, pitch, count;
};

struct unc_reduce_kernels {
    /* Add each line to a sum of its own; or each line in turn to `count` sums, which are padded to
     * whole vectors. */
    void (*sum_lines)(double *sums, const struct unc_reduce_lines *lines);
    void (*add_lines)(double *sums, const struct unc_reduce_lines *lines);

    /* From floats that lie `stride` apart, and from dense f16 or bf16. */
    void (*collect)(float *to, const float *from, int64_t stride, int count);
    void (*widen)(float *to, unc_dtype type, const void *from, int count);
    /* To f32, f16 or bf16, rounding once. */
    void (*narrow)(unc_dtype type, void *to, const double *from, int count);

    /* The sum of x, or of x times z if that is not null. */
    double (*sum)(const float *x, const float *z, int count);
    /* The greatest of sign times x, for a sign of 1 or -1; NaN if any is. */
    float (*greatest)(const float *x, float sign, int count);

    /* The same for `count` results at once, each of which takes one more element. Unless `places`
     * is null, it gets `place` wherever a result rises, or first becomes NaN. */
    void (*add_each)(double *sums, const float *x, const float *z, int count);
    void (*raise_each)(float *greatest, const float *x, float sign, int count, int64_t *places,
                       int64_t place);

    /* The first place of a value that is there, which may be NaN. */
    int (*find)(const float *x, float value, int count);

    double (*sum_terms)(const struct unc_reduce_terms *terms, int count);
    void (*add_each_term)(double *sums, const struct unc_reduce_terms *terms, int count);

    /* As `greatest` and `raise_each`, of x ^ flip. */
    int64_t (*greatest_integer)(const int64_t *x, int64_t flip, int count);
    void (*raise_each_integer)(int64_t *greatest, const int64_t *x, int64_t flip, int count,
                               int64_t *places, int64_t place);

    /* Turns the bits of doubles into their keys, and NaN into `of_nan`. */
    void (*make_keys)(int64_t *bits, int count, int64_t of_nan, bool zeros_tie);
};

/* From the bits of a double to an integer that rises with it, and back. */
static inline int64_t unc_reduce_key(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

UNC_ISA_DECLARE(struct unc_reduce_kernels, unc_reduce_kernels);

#endif
