/* scale * self if self is positive, and else scale * alpha * (exp(inputScale * self) - 1). */
#ifndef UNCANNY_ACLNNOP_ACLNN_ELU_H
#define UNCANNY_ACLNNOP_ACLNN_ELU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnEluGetWorkspaceSize(const aclTensor *self, const aclScalar *alpha,
                                                 const aclScalar *scale,
                                                 const aclScalar *inputScale, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnElu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

#endif
