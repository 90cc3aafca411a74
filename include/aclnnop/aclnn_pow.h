/* A number to the power of each element. */
#ifndef UNCANNY_ACLNNOP_ACLNN_POW_H
#define UNCANNY_ACLNNOP_ACLNN_POW_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnPowScalarTensorGetWorkspaceSize(const aclScalar *self,
                                                             const aclTensor *exponent,
                                                             aclTensor *out,
                                                             uint64_t *workspaceSize,
                                                             aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnPowScalarTensor(void *workspace, uint64_t workspaceSize,
                                             aclOpExecutor *executor, aclrtStream stream);

#endif
