#include "norm/rows.h"

#include <math.h>

double random_signed(uint64_t *seed) {
    return (double)(random_bits(seed) >> 11) * 0x1p-52 - 1;
}

static double largest_of(aclDataType type) {
    double top = type == ACL_FLOAT16 ? 0x1p15 : 0x1p127;
    return 2 * top - ulp_at(type, top);
}

/* A value of the type with a random exponent, subnormals included, and room to double. */
static double random_magnitude(aclDataType type, uint64_t *seed) {
    int low = ilogb(ulp_at(type, 0));
    int high = ilogb(largest_of(type)) - 2;
    int exponent = low + (int)random_below(seed, high - low + 1);
    return round_to(type, ldexp(1.5 + random_signed(seed) / 2, exponent));
}

void row_fill(double *row, int64_t length, aclDataType type, enum row_kind kind, uint64_t *seed) {
    double magnitude = copysign(random_magnitude(type, seed), random_signed(seed));
    double place = ulp_at(type, magnitude);
    double centre = 0;
    double spread = 5;
    switch (kind) {
    case ROW_SHIFTED:
        spread = 2 + random_signed(seed);
        centre = ldexp(random_signed(seed), (int)random_below(seed, 8));
        break;
    case ROW_OFFSET:
        centre = magnitude;
        spread = ldexp(place, (int)random_below(seed, 6));
        break;
    case ROW_SCALED:
        spread = magnitude;
        break;
    case ROW_LARGEST:
        spread = largest_of(type) / 8;
        centre = 7 * spread;
        break;
    case ROW_SUBNORMAL:
        spread = ldexp(ulp_at(type, 0), (int)random_below(seed, 8));
        break;
    case ROW_OUTLIER:
        spread = ldexp(magnitude, -(int)random_below(seed, 24));
        break;
    case ROW_ONE_STEP:
    case ROW_CONSTANT:
        centre = random_below(seed, 8) ? magnitude : 0;
        place = ulp_at(type, centre);
        spread = 0;
        break;
    default:
        break;
    }
    for (int64_t i = 0; i < length; i++) {
        row[i] = kind == ROW_ALL_SIZES ? random_signed(seed) * random_magnitude(type, seed)
                                       : centre + spread * random_signed(seed);
    }

    double *odd = &row[random_below(seed, 2) ? random_below(seed, length) : length - 1];
    if (kind == ROW_LARGEST) {
        *odd = -*odd;
    } else if (kind == ROW_OUTLIER) {
        *odd = magnitude;
    } else if (kind == ROW_ONE_STEP) {
        *odd += place;
    } else if (kind == ROW_BROKEN) {
        const double specials[] = {NAN, -NAN, INFINITY, -INFINITY};
        row[0] = random_below(seed, 2) ? specials[random_below(seed, 4)] : row[0];
        *odd = specials[random_below(seed, 4)];
    }
}

struct row_moments row_moments(const double *row, int64_t length, double eps) {
    struct row_moments moments = {.constant = isfinite(row[0])};
    for (int64_t i = 0; i < length; i++) {
        moments.mean += row[i];
        moments.largest = fabs(row[i]) > moments.largest ? fabs(row[i]) : moments.largest;
        moments.constant &= row[i] == row[0];
    }
    moments.mean /= (double)length;
    for (int64_t i = 0; i < length; i++) {
        moments.mean_rest += row[i] - moments.mean;
    }
    moments.mean_rest /= (double)length;
    double squares = 0;
    for (int64_t i = 0; i < length; i++) {
        double distance = row[i] - moments.mean - moments.mean_rest;
        squares += distance * distance;
    }
    moments.rstd = 1 / sqrt(squares / (double)length + eps);
    return moments;
}

double row_normalised(const struct row_moments *moments, double x) {
    return moments->constant ? 0 : (x - moments->mean - moments->mean_rest) * moments->rstd;
}
