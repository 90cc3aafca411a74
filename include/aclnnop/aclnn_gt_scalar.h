/* 1 where self is greater than other, and 0 elsewhere, in the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GT_SCALAR_H
#define UNCANNY_ACLNNOP_ACLNN_GT_SCALAR_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnGtScalarGetWorkspaceSize(const aclTensor *self, const aclScalar *other,
                                                      aclTensor *out, uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnGtScalar(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

#endif
