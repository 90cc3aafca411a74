/* out[M] = self[M,K] vec[K]. Types and cubeMathType are as in aclnn_matmul.h. */
#ifndef UNCANNY_ACLNNOP_ACLNN_MV_H
#define UNCANNY_ACLNNOP_ACLNN_MV_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnMvGetWorkspaceSize(const aclTensor *self, const aclTensor *vec,
                                                aclTensor *out, int8_t cubeMathType,
                                                uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnMv(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                aclrtStream stream);

#endif
