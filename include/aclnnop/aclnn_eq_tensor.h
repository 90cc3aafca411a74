/* 1 where self equals other, and 0 elsewhere, in the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_EQ_TENSOR_H
#define UNCANNY_ACLNNOP_ACLNN_EQ_TENSOR_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnEqTensorGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                                      aclTensor *out, uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnEqTensor(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

#endif
