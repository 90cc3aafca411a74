/* out = self * sigmoid(1.702 * self). */
#ifndef UNCANNY_ACLNNOP_ACLNN_FAST_GELU_H
#define UNCANNY_ACLNNOP_ACLNN_FAST_GELU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnFastGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                      uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnFastGelu(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

#endif
