/* The inclusive running sum along a dimension, in dtype, which is the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_CUMSUM_H
#define UNCANNY_ACLNNOP_ACLNN_CUMSUM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnCumsumGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                    aclDataType dtype, aclTensor *out,
                                                    uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnCumsum(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
