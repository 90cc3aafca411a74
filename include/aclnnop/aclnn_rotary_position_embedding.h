/* out = x cos + turned(x) sin. Turning makes (-b, a) of the last axis's halves (a, b) in mode 0,
 * and of each pair of neighbours in mode 1. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ROTARY_POSITION_EMBEDDING_H
#define UNCANNY_ACLNNOP_ACLNN_ROTARY_POSITION_EMBEDDING_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnRotaryPositionEmbeddingGetWorkspaceSize(
    const aclTensor *x, const aclTensor *cos, const aclTensor *sin, int64_t mode,
    const aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnRotaryPositionEmbedding(void *workspace, uint64_t workspaceSize,
                                                     aclOpExecutor *executor, aclrtStream stream);

#endif
