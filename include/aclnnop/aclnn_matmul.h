/* out = self mat2, as NumPy's matmul: leading dimensions broadcast, and either input may be a
 * vector. Each tensor may have any float type.
 *
 * cubeMathType lets a chip lower the precision of f32: 0 keeps it, 1 allows less, 2 asks for f16
 * and 3 for HF32. Uncanny keeps it in every case. */
#ifndef UNCANNY_ACLNNOP_ACLNN_MATMUL_H
#define UNCANNY_ACLNNOP_ACLNN_MATMUL_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor *self, const aclTensor *mat2,
                                                    aclTensor *out, int8_t cubeMathType,
                                                    uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnMatmul(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
