/* Converts to dtype, which is the type of out. */
#ifndef UNCANNY_ACLNNOP_ACLNN_CAST_H
#define UNCANNY_ACLNNOP_ACLNN_CAST_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor *self, aclDataType dtype,
                                                  aclTensor *out, uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnCast(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
