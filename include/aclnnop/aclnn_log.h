/* The natural logarithm. */
#ifndef UNCANNY_ACLNNOP_ACLNN_LOG_H
#define UNCANNY_ACLNNOP_ACLNN_LOG_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnLogGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnLog(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

#endif
