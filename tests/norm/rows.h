/* Rows that are hard to normalise, and what normalising a row should give. */
#ifndef TEST_NORM_ROWS_H
#define TEST_NORM_ROWS_H

#include <stdbool.h>

#include "support/random.h"
#include "support/reference.h"

enum row_kind {
    ROW_ORDINARY,
    ROW_SHIFTED, /* the mean is a few deviations from zero, or up to a hundred */
    ROW_OFFSET,  /* the elements differ in their last bits only */
    ROW_SCALED,  /* by any power of two in the type's range */
    ROW_LARGEST, /* differences overflow the type */
    ROW_SUBNORMAL,
    ROW_OUTLIER,   /* one element is most of the variance */
    ROW_ONE_STEP,  /* constant, but for one element that is one place off */
    ROW_ALL_SIZES, /* every element has an exponent of its own */
    ROW_CONSTANT,
    ROW_FINITE_KINDS,
    ROW_BROKEN = ROW_FINITE_KINDS, /* holds NaN or infinities */
    ROW_KINDS
};

/* The values are finite in `type`, but for ROW_BROKEN, and need rounding to it. */
void row_fill(double *row, int64_t length, aclDataType type, enum row_kind kind, uint64_t *seed);

/* In [-1, 1). */
double random_signed(uint64_t *seed);

/* The mean is in two parts, since one double cannot hold that of a long and nearly constant row. */
struct row_moments {
    double mean, mean_rest, rstd, largest;
    bool constant;
};

struct row_moments row_moments(const double *row, int64_t length, double eps);

/* An element before its weight and bias. */
double row_normalised(const struct row_moments *moments, double x);

#endif
