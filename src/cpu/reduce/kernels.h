/* What each instruction set supplies to the reductions: loops over dense floats, of any alignment.
 * The order of a sum depends on `count` alone. */
#ifndef UNC_CPU_REDUCE_KERNELS_H
#define UNC_CPU_REDUCE_KERNELS_H

#include <stdint.h>

#include "base/dtype.h"
#include "base/isa.h"

struct unc_reduce_kernels {
    /* From floats that lie `stride` apart, and from dense f16 or bf16. */
    void (*collect)(float *to, const float *from, int64_t stride, int count);
    void (*widen)(float *to, unc_dtype type, const void *from, int count);
    /* To any float type, rounding once. */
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
};

UNC_ISA_DECLARE(struct unc_reduce_kernels, unc_reduce_kernels);

#endif
