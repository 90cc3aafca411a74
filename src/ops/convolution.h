/* Convolution in one or two dimensions. */
#ifndef UNC_OPS_CONVOLUTION_H
#define UNC_OPS_CONVOLUTION_H

#include "ops/integers.h"

/* A list has one number for all the image's axes, or one for each. */
struct unc_convolution {
    struct unc_integers stride, padding, dilation;
    struct unc_integers output_padding; /* read only if transposed */
    bool transposed;
    int64_t groups;
};

/* The image is [N,C,L] or [N,C,H,W]. The weight is [O, C / groups, ...] or, if transposed,
 * [C, O / groups, ...]. The bias is [O], or absent. Each may have any float type. */
unc_status unc_op_convolve(struct unc_plan *plan, const struct unc_ref *out,
                           const struct unc_ref *image, const struct unc_ref *weight,
                           const struct unc_ref *bias, const struct unc_convolution *settings);

#endif
