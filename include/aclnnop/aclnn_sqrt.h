/* The square root. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SQRT_H
#define UNCANNY_ACLNNOP_ACLNN_SQRT_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSqrtGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSqrt(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
