/* out = self[start:end:step] along a dimension, as in Python. The step is positive. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SLICE_H
#define UNCANNY_ACLNNOP_ACLNN_SLICE_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSliceGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                   int64_t start, int64_t end, int64_t step,
                                                   aclTensor *out, uint64_t *workspaceSize,
                                                   aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSlice(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                   aclrtStream stream);

#endif
