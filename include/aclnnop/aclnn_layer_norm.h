/* out = (input - mean) / sqrt(variance + eps) * weight + bias, over the last axes. */
#ifndef UNCANNY_ACLNNOP_ACLNN_LAYER_NORM_H
#define UNCANNY_ACLNNOP_ACLNN_LAYER_NORM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnLayerNormGetWorkspaceSize(
    const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional,
    const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional,
    aclTensor *rstdOutOptional, uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnLayerNorm(void *workspace, uint64_t workspaceSize,
                                       aclOpExecutor *executor, aclrtStream stream);

/* The same results, on Atlas A2 and A3 chips only. */
UNCANNY_API aclnnStatus aclnnFastLayerNormGetWorkspaceSize(
    const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional,
    const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional,
    aclTensor *rstdOutOptional, uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnFastLayerNorm(void *workspace, uint64_t workspaceSize,
                                           aclOpExecutor *executor, aclrtStream stream);

#endif
