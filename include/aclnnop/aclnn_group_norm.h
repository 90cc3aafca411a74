/* Normalises each of `group` groups of the channels of self, which is [N, C, ...] with HxW
 * elements in a channel; then scales by gamma and adds beta, either of which may be null. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GROUP_NORM_H
#define UNCANNY_ACLNNOP_ACLNN_GROUP_NORM_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnGroupNormGetWorkspaceSize(
    const aclTensor *self, const aclTensor *gamma, const aclTensor *beta, int64_t N, int64_t C,
    int64_t HxW, int64_t group, double eps, aclTensor *out, aclTensor *meanOut, aclTensor *rstdOut,
    uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnGroupNorm(void *workspace, uint64_t workspaceSize,
                                       aclOpExecutor *executor, aclrtStream stream);

#endif
