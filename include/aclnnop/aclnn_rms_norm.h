/* rstdOut = 1 / sqrt(mean(x^2) + epsilon) over gamma's axes, and yOut = x rstdOut gamma. */
#ifndef UNCANNY_ACLNNOP_ACLNN_RMS_NORM_H
#define UNCANNY_ACLNNOP_ACLNN_RMS_NORM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor *x, const aclTensor *gamma,
                                                     double epsilon, const aclTensor *yOut,
                                                     const aclTensor *rstdOut,
                                                     uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnRmsNorm(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
