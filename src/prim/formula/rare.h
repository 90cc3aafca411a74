/* Swish with a scale outside the range of formula_swish_in. That is rare enough to go one element
 * at a time, in double. */
#ifndef UNC_PRIM_FORMULA_RARE_H
#define UNC_PRIM_FORMULA_RARE_H

#include <math.h>
#include <stdbool.h>

#include "prim/formula/constants.h"
#include "prim/formula/scalar.h"

FORMULA_SCALAR bool formula_is_rare_scale(double scale) {
    return fabs(scale) < FORMULA_LEAST_SCALE || fabs(scale) > FORMULA_MOST_SCALE;
}

FORMULA_SCALAR double formula_rare_swish(double x, double scale) {
    double divisor = scale == 0 ? 2 : 1 + exp(-scale * x);
    return divisor == INFINITY ? copysign(0.0, x) : x / divisor;
}

#endif
