/* Averages the windows of [N,C,H,W] or [C,H,W] images. A divisorOverride of 0 means none. */
#ifndef UNCANNY_ACLNNOP_ACLNN_AVGPOOL2D_H
#define UNCANNY_ACLNNOP_ACLNN_AVGPOOL2D_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnAvgPool2dGetWorkspaceSize(
    const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *strides,
    const aclIntArray *paddings, bool ceilMode, bool countIncludePad, int64_t divisorOverride,
    int8_t cubeMathType, aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnAvgPool2d(void *workspace, uint64_t workspaceSize,
                                       aclOpExecutor *executor, aclrtStream stream);

#endif
