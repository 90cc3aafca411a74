/* xOut = x1 + x2; yOut and rstdOut are what aclnnRmsNorm gives for xOut. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ADD_RMS_NORM_H
#define UNCANNY_ACLNNOP_ACLNN_ADD_RMS_NORM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnAddRmsNormGetWorkspaceSize(
    const aclTensor *x1, const aclTensor *x2, const aclTensor *gamma, double epsilon,
    const aclTensor *yOut, const aclTensor *rstdOut, const aclTensor *xOut, uint64_t *workspaceSize,
    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnAddRmsNorm(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

#endif
