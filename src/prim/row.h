/* Functions of whole rows, each row on its own. A row's elements lie side by side in every operand
 * but STATISTIC and MEAN, which have one element for each row and may be absent. Y may be exactly
 * X. */
#ifndef UNC_PRIM_ROW_H
#define UNC_PRIM_ROW_H

#include "base/space.h"

enum {
    UNC_ROW_Y,
    UNC_ROW_X,
    UNC_ROW_STATISTIC,
    UNC_ROW_A,
    UNC_ROW_B,
    UNC_ROW_GRADIENT, /* has the type of X; Y may be exactly this too */
    UNC_ROW_MEAN,     /* f32 */
    UNC_ROW_OPERANDS
};

/* The coefficients of UNC_ROW_AFFINE. */
enum {
    UNC_AFFINE_CENTRE,
    UNC_AFFINE_SLOPE,
    UNC_AFFINE_SHIFT,
    UNC_AFFINE_GAIN,
    UNC_AFFINE_COEFFICIENTS
};

enum unc_row_function {
    /* y = exp(x) / sum(exp(x)). A row with a NaN or +inf, or with nothing but -inf, gives NaN. */
    UNC_ROW_SOFTMAX,
    /* y = log(softmax(x)), with NaN for the same rows. */
    UNC_ROW_LOG_SOFTMAX,
    /* y = x (gradient - sum(gradient x)). */
    UNC_ROW_SOFTMAX_GRADIENT,
    /* y = r (g - mean(g) - n mean(g n)), where g = gradient a and n = (x - mean) r. Here r is the
     * statistic, which is f32 and is read. */
    UNC_ROW_LAYER_NORM_GRADIENT,
    /* y = (x - centre) slope + shift + gradient gain, in f64. The gradient may be absent. The
     * statistic is read, and is the first of the row's coefficients, which are adjacent f64. */
    UNC_ROW_AFFINE,
    /* y = softmax(x) - a, and the statistic is -sum(a log(softmax(x))). Y may also be exactly A. */
    UNC_ROW_CROSS_ENTROPY,
    /* The statistic is 1 / sqrt(mean(x^2) + eps), and y = x statistic (a + lift). */
    UNC_ROW_RMS_NORM,
    /* y = x a + turned(x) b, for an even length. Turning makes (-second, first) of the row's two
     * halves, or of each pair of neighbours. */
    UNC_ROW_ROTATE_HALVES,
    UNC_ROW_ROTATE_PAIRS
};

enum { UNC_ROW_FUNCTIONS = UNC_ROW_ROTATE_PAIRS + 1, UNC_LONGEST_STRIDED_ROW = 4096 };

struct unc_row {
    enum unc_row_function function;
    unc_dtype type;           /* of X and Y: f32, f16 or bf16 */
    unc_dtype side_type;      /* of A and B: `type` or f32 */
    unc_dtype statistic_type; /* likewise */
    float lift;               /* 1, or -0 to add nothing */
    double eps;               /* finite, and not negative */
    int64_t length;

    /* Between the elements of a row of X and of Y. It is 1, except that a softmax or its logarithm
     * may have rows of up to UNC_LONGEST_STRIDED_ROW that lie side by side instead. */
    int64_t stride;
    struct unc_space rows; /* picks a row of each operand; simplified */
};

#endif
