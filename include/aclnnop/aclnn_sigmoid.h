/* out = 1 / (1 + exp(-self)). */
#ifndef UNCANNY_ACLNNOP_ACLNN_SIGMOID_H
#define UNCANNY_ACLNNOP_ACLNN_SIGMOID_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSigmoidGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                     uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSigmoid(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
