/* out[M,N] = self[M,K] mat2[K,N]. Types and cubeMathType are as in aclnn_matmul.h. */
#ifndef UNCANNY_ACLNNOP_ACLNN_MM_H
#define UNCANNY_ACLNNOP_ACLNN_MM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnMmGetWorkspaceSize(const aclTensor *self, const aclTensor *mat2,
                                                aclTensor *out, int8_t cubeMathType,
                                                uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnMm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                aclrtStream stream);

#endif
