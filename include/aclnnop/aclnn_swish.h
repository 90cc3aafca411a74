/* out = self * sigmoid(beta * self); an absent beta is 1. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SWISH_H
#define UNCANNY_ACLNNOP_ACLNN_SWISH_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSwishGetWorkspaceSize(const aclTensor *self,
                                                   const aclScalar *betaOptional, aclTensor *out,
                                                   uint64_t *workspaceSize,
                                                   aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSwish(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                   aclrtStream stream);

#endif
