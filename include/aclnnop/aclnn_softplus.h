/* log(1 + exp(beta * self)) / beta, or self itself where beta * self exceeds the threshold. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SOFTPLUS_H
#define UNCANNY_ACLNNOP_ACLNN_SOFTPLUS_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSoftplusGetWorkspaceSize(const aclTensor *self, const aclScalar *beta,
                                                      const aclScalar *threshold, aclTensor *out,
                                                      uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSoftplus(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

#endif
