/* Sets every element to zero. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ZERO_H
#define UNCANNY_ACLNNOP_ACLNN_ZERO_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplaceZeroGetWorkspaceSize(aclTensor *selfRef,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceZero(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
