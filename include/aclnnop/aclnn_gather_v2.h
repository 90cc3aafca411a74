/* Picks whole slices: the shape of index takes the place of a dimension of self. An index outside
 * that dimension fails the next synchronise. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GATHER_V2_H
#define UNCANNY_ACLNNOP_ACLNN_GATHER_V2_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnGatherV2GetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                      const aclTensor *index, aclTensor *out,
                                                      uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnGatherV2(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

#endif
