/* Dimension i of out is dimension dims[i] of self. */
#ifndef UNCANNY_ACLNNOP_ACLNN_PERMUTE_H
#define UNCANNY_ACLNNOP_ACLNN_PERMUTE_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnPermuteGetWorkspaceSize(const aclTensor *self, const aclIntArray *dims,
                                                     aclTensor *out, uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnPermute(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
