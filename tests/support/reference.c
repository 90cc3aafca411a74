#include "support/reference.h"

#include <math.h>
#include <string.h>

struct format {
    int fraction_bits;
    int bias;
};

static struct format format_of(aclDataType type) {
    return type == ACL_FLOAT16 ? (struct format){10, 15}
                               : (struct format){type == ACL_BF16 ? 7 : 23, 127};
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* The exponent that the format would store, kept within its finite range. */
static int exponent_in(struct format format, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    return exponent > format.bias       ? format.bias
           : exponent < 1 - format.bias ? 1 - format.bias
                                        : exponent;
}

size_t element_size(aclDataType type) {
    return type == ACL_FLOAT ? 4 : 2;
}

double ulp_at(aclDataType type, double value) {
    struct format format = format_of(type);
    return power_of_two(exponent_in(format, value) - format.fraction_bits);
}

double round_to(aclDataType type, double value) {
    double ulp = ulp_at(type, value);
    double rounded = rint(value / ulp) * ulp;
    return fabs(rounded) >= power_of_two(format_of(type).bias + 1) ? value * INFINITY : rounded;
}

double element_get(aclDataType type, const void *array, int64_t index) {
    if (type == ACL_FLOAT) {
        return ((const float *)array)[index];
    }
    struct format format = format_of(type);
    int bits = ((const uint16_t *)array)[index];
    int one = 1 << format.fraction_bits;
    int field = (bits & 0x7fff) / one;
    int fraction = bits % one;
    double magnitude = field == 0 ? fraction * ulp_at(type, 0)
                       : field <= 2 * format.bias
                           ? (one + fraction) * power_of_two(field - 1) * ulp_at(type, 0)
                           : (fraction ? NAN : INFINITY);
    return bits & 0x8000 ? -magnitude : magnitude;
}

void element_set(aclDataType type, void *array, int64_t index, double value) {
    if (type == ACL_FLOAT) {
        ((float *)array)[index] = (float)value;
        return;
    }
    struct format format = format_of(type);
    double magnitude = fabs(round_to(type, value));
    int bits = isnan(value) ? 0x7fff : (2 * format.bias + 1) << format.fraction_bits;
    if (isfinite(magnitude)) {
        /* The leading one of a normal number carries into the exponent field. */
        bits = ((exponent_in(format, magnitude) + format.bias - 1) << format.fraction_bits) +
               (int)(magnitude / ulp_at(type, magnitude));
    }
    ((uint16_t *)array)[index] = (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

double ulp_error_at(aclDataType type, double found, double exact, double unit) {
    if (isnan(found) || isnan(exact)) {
        return isnan(found) && isnan(exact) ? 0 : INFINITY;
    }
    if (isinf(found)) {
        double beyond = copysign(power_of_two(format_of(type).bias + 1), found);
        if (exact / beyond >= 1) {
            return 0;
        }
        found = beyond;
    }
    /* A unit may lie beyond the type's range, and its ULP goes on growing there. */
    struct format unbounded = format_of(type);
    unbounded.bias = 1023;
    double ulp =
        power_of_two(exponent_in(unbounded, fmax(fabs(unit), 1e-200)) - unbounded.fraction_bits);
    return fabs(found - exact) / fmax(ulp, ulp_at(type, exact));
}

double ulp_error(aclDataType type, double found, double exact) {
    return ulp_error_at(type, found, exact, 0);
}

double ulp_bound(aclDataType type) {
    return type == ACL_FLOAT ? 3.5 : 1;
}

double reference_relu(double x) {
    return x <= 0 ? 0 : x;
}

double reference_sigmoid(double x) {
    return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x));
}

double reference_log(double x) {
    return log(x);
}

/* x times a gate that vanishes faster than x grows. */
static double gated(double x, double gate) {
    return gate == 0 ? copysign(0, x) : x * gate;
}

double reference_gelu_erf(double x) {
    return gated(x, erfc(-x / sqrt(2)) / 2);
}

double reference_gelu_tanh(double x) {
    return gated(x, reference_sigmoid(2 * sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

double reference_fast_gelu(double x) {
    return reference_swish(x, 1.702);
}

double reference_swish(double x, double scale) {
    return gated(x, scale == 0 ? 0.5 : reference_sigmoid(scale * x));
}

double reference_swiglu(double a, double b) {
    /* Far down, the gate is not zero: it is only too small for a double. */
    return isinf(b) && isfinite(a) ? a * b : reference_swish(a, 1) * b;
}

struct swiglu_gradient reference_swiglu_gradient(double dy, double a, double b) {
    struct swiglu_gradient gradient = {.db = reference_swiglu(a, dy)};
    double near = isfinite(a) && fabs(a) > 600 ? copysign(600, a) : a; /* as in reference_swiglu */
    double first = reference_sigmoid(near);
    double second = isinf(a) ? copysign(0, a) : near * first * reference_sigmoid(-near);
    gradient.da = dy * b * (a == -INFINITY ? second : first + second);
    gradient.da_term = fabs(dy * b) * fmax(first, fabs(second));
    return gradient;
}
