/* Splits self in halves along dim. outGelu is the GELU of one half, and out is that times the
 * other. `approximate` is 0 for the erf form, 1 for the tanh form. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GEGLU_H
#define UNCANNY_ACLNNOP_ACLNN_GEGLU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnGeGluV3GetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                     int64_t approximate, bool activateLeft,
                                                     aclTensor *out, aclTensor *outGelu,
                                                     uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnGeGluV3(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
