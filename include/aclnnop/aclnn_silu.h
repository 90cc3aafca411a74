/* out = self * sigmoid(self). */
#ifndef UNCANNY_ACLNNOP_ACLNN_SILU_H
#define UNCANNY_ACLNNOP_ACLNN_SILU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSiluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSilu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
