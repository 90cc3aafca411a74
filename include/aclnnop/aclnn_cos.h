/* The cosine. */
#ifndef UNCANNY_ACLNNOP_ACLNN_COS_H
#define UNCANNY_ACLNNOP_ACLNN_COS_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnCosGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnCos(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceCosGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                                        aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceCos(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

#endif
