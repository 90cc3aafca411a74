/* GELU: `approximate` is 0 for the erf form, 1 for the tanh form. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GELU_V2_H
#define UNCANNY_ACLNNOP_ACLNN_GELU_V2_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor *x, int64_t approximate,
                                                    aclTensor *y, uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnGeluV2(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
