/* out = max(self, 0). */
#ifndef UNCANNY_ACLNNOP_ACLNN_RELU_H
#define UNCANNY_ACLNNOP_ACLNN_RELU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnReluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnRelu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
