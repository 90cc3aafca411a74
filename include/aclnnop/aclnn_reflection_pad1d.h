/* Pads the last of 2 or 3 dimensions with its mirror image, without repeating the edge. */
#ifndef UNCANNY_ACLNNOP_ACLNN_REFLECTION_PAD1D_H
#define UNCANNY_ACLNNOP_ACLNN_REFLECTION_PAD1D_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnReflectionPad1dGetWorkspaceSize(const aclTensor *self,
                                                             const aclIntArray *padding,
                                                             aclTensor *out,
                                                             uint64_t *workspaceSize,
                                                             aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnReflectionPad1d(void *workspace, uint64_t workspaceSize,
                                             aclOpExecutor *executor, aclrtStream stream);

#endif
