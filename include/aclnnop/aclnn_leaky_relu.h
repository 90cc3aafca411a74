/* self if positive, and else negativeSlope * self. */
#ifndef UNCANNY_ACLNNOP_ACLNN_LEAKY_RELU_H
#define UNCANNY_ACLNNOP_ACLNN_LEAKY_RELU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnLeakyReluGetWorkspaceSize(const aclTensor *self,
                                                       const aclScalar *negativeSlope,
                                                       aclTensor *out, uint64_t *workspaceSize,
                                                       aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnLeakyRelu(void *workspace, uint64_t workspaceSize,
                                       aclOpExecutor *executor, aclrtStream stream);

#endif
