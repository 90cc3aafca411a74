/* out = |self|. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ABS_H
#define UNCANNY_ACLNNOP_ACLNN_ABS_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnAbs(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

#endif
