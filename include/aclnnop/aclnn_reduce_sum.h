/* Sums over dims, or over all if that is empty or null, in dtype, which is the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_REDUCE_SUM_H
#define UNCANNY_ACLNNOP_ACLNN_REDUCE_SUM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnReduceSumGetWorkspaceSize(const aclTensor *self,
                                                       const aclIntArray *dims, bool keepDims,
                                                       aclDataType dtype, aclTensor *out,
                                                       uint64_t *workspaceSize,
                                                       aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnReduceSum(void *workspace, uint64_t workspaceSize,
                                       aclOpExecutor *executor, aclrtStream stream);

#endif
