/* Joins tensors along a dimension, converting each to the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_CAT_H
#define UNCANNY_ACLNNOP_ACLNN_CAT_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnCatGetWorkspaceSize(const aclTensorList *tensors, int64_t dim,
                                                 aclTensor *out, uint64_t *workspaceSize,
                                                 aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnCat(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

#endif
