/* Each element to the power of another. */
#ifndef UNCANNY_ACLNNOP_ACLNN_POW_TENSOR_TENSOR_H
#define UNCANNY_ACLNNOP_ACLNN_POW_TENSOR_TENSOR_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplacePowTensorTensorGetWorkspaceSize(aclTensor *self,
                                                                    const aclTensor *exponent,
                                                                    uint64_t *workspaceSize,
                                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplacePowTensorTensor(void *workspace, uint64_t workspaceSize,
                                                    aclOpExecutor *executor, aclrtStream stream);

#endif
