/* The first position of the greatest element, or of a NaN, as ACL_INT32 or ACL_INT64. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ARGMAX_H
#define UNCANNY_ACLNNOP_ACLNN_ARGMAX_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnArgMaxGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                    bool keepdim, aclTensor *out,
                                                    uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnArgMax(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
