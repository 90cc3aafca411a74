/* out[B,M,N] = self[B,M,K] mat2[B,K,N], where a B of 1 is repeated. Types and cubeMathType are as
 * in aclnn_matmul.h. */
#ifndef UNCANNY_ACLNNOP_ACLNN_BATCH_MATMUL_H
#define UNCANNY_ACLNNOP_ACLNN_BATCH_MATMUL_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnBatchMatMulGetWorkspaceSize(const aclTensor *self,
                                                         const aclTensor *mat2, aclTensor *out,
                                                         int8_t cubeMathType,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnBatchMatMul(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
