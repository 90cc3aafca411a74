/* Unfolds the windows of [N,C,H,W] or [C,H,W] images to [N, C * KH * KW, positions]. */
#ifndef UNCANNY_ACLNNOP_ACLNN_IM2COL_H
#define UNCANNY_ACLNNOP_ACLNN_IM2COL_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnIm2colGetWorkspaceSize(
    const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *dilation,
    const aclIntArray *padding, const aclIntArray *stride, aclTensor *out, uint64_t *workspaceSize,
    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnIm2col(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
