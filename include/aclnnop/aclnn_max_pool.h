/* The greatest of each window of [N,C,H,W] or [C,H,W] images. autoPad is 0. */
#ifndef UNCANNY_ACLNNOP_ACLNN_MAX_POOL_H
#define UNCANNY_ACLNNOP_ACLNN_MAX_POOL_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnMaxPoolGetWorkspaceSize(
    const aclTensor *self, const aclIntArray *kernelShape, const aclIntArray *strides,
    int64_t autoPad, const aclIntArray *pads, const aclIntArray *dilations, int64_t ceilMode,
    aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnMaxPool(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
