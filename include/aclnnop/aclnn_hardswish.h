/* self * hardsigmoid(self). */
#ifndef UNCANNY_ACLNNOP_ACLNN_HARDSWISH_H
#define UNCANNY_ACLNNOP_ACLNN_HARDSWISH_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnHardswishGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                       uint64_t *workspaceSize,
                                                       aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnHardswish(void *workspace, uint64_t workspaceSize,
                                       aclOpExecutor *executor, aclrtStream stream);

#endif
