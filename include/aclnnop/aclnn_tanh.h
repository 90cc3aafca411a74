/* The hyperbolic tangent. */
#ifndef UNCANNY_ACLNNOP_ACLNN_TANH_H
#define UNCANNY_ACLNNOP_ACLNN_TANH_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnTanhGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnTanh(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
