/* min(max(self, min), max). aclnnClamp takes null for one of the bounds. */
#ifndef UNCANNY_ACLNNOP_ACLNN_CLAMP_H
#define UNCANNY_ACLNNOP_ACLNN_CLAMP_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnClampGetWorkspaceSize(const aclTensor *self, const aclScalar *min,
                                                   const aclScalar *max, aclTensor *out,
                                                   uint64_t *workspaceSize,
                                                   aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnClamp(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                   aclrtStream stream);

UNCANNY_API aclnnStatus aclnnClampMinGetWorkspaceSize(const aclTensor *self, const aclScalar *min,
                                                      aclTensor *out, uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnClampMin(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceClampMaxGetWorkspaceSize(aclTensor *selfRef,
                                                             const aclScalar *max,
                                                             uint64_t *workspaceSize,
                                                             aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceClampMax(void *workspace, uint64_t workspaceSize,
                                             aclOpExecutor *executor, aclrtStream stream);

#endif
