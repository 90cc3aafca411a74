/* -1, 0 or 1; NaN stays NaN. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SIGN_H
#define UNCANNY_ACLNNOP_ACLNN_SIGN_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSignGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSign(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
