/* GELU in its tanh form. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GELU_H
#define UNCANNY_ACLNNOP_ACLNN_GELU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnGelu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
