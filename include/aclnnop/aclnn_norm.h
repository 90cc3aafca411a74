/* The vector norm of any order, over dim, or over all if that is empty or null. */
#ifndef UNCANNY_ACLNNOP_ACLNN_NORM_H
#define UNCANNY_ACLNNOP_ACLNN_NORM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnNormGetWorkspaceSize(const aclTensor *self, const aclScalar *pScalar,
                                                  const aclIntArray *dim, bool keepdim,
                                                  aclTensor *out, uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
