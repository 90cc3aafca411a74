/* out = -self. */
#ifndef UNCANNY_ACLNNOP_ACLNN_NEG_H
#define UNCANNY_ACLNNOP_ACLNN_NEG_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnNegGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnNeg(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

#endif
