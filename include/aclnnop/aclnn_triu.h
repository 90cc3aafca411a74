/* Keeps the elements where column - row >= diagonal, and stores zeros in the rest. */
#ifndef UNCANNY_ACLNNOP_ACLNN_TRIU_H
#define UNCANNY_ACLNNOP_ACLNN_TRIU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnTriuGetWorkspaceSize(const aclTensor *self, int64_t diagonal,
                                                  aclTensor *out, uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnTriu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceTriuGetWorkspaceSize(aclTensor *selfRef, int64_t diagonal,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceTriu(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
