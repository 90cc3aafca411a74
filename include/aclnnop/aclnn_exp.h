/* The exponential. */
#ifndef UNCANNY_ACLNNOP_ACLNN_EXP_H
#define UNCANNY_ACLNNOP_ACLNN_EXP_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnExpGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnExp(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceExpGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                                        aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceExp(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

#endif
