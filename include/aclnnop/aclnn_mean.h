/* Averages over dim, or over all if that is empty or null, in dtype, which is the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_MEAN_H
#define UNCANNY_ACLNNOP_ACLNN_MEAN_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnMeanGetWorkspaceSize(const aclTensor *self, const aclIntArray *dim,
                                                  bool keepDim, aclDataType dtype, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnMean(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
