/* Fills the listed positions of a dimension, which may repeat or count from the end. */
#ifndef UNCANNY_ACLNNOP_ACLNN_INDEX_FILL_TENSOR_H
#define UNCANNY_ACLNNOP_ACLNN_INDEX_FILL_TENSOR_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplaceIndexFillTensorGetWorkspaceSize(aclTensor *selfRef, int64_t dim,
                                                                    const aclIntArray *index,
                                                                    const aclScalar *value,
                                                                    uint64_t *workspaceSize,
                                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceIndexFillTensor(void *workspace, uint64_t workspaceSize,
                                                    aclOpExecutor *executor, aclrtStream stream);

#endif
