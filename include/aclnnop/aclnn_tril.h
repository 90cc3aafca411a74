/* Keeps the elements where column - row <= diagonal, and stores zeros in the rest. */
#ifndef UNCANNY_ACLNNOP_ACLNN_TRIL_H
#define UNCANNY_ACLNNOP_ACLNN_TRIL_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnTrilGetWorkspaceSize(const aclTensor *self, int64_t diagonal,
                                                  aclTensor *out, uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnTril(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
