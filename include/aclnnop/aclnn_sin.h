/* The sine. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SIN_H
#define UNCANNY_ACLNNOP_ACLNN_SIN_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSinGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSin(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceSinGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                                        aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceSin(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

#endif
