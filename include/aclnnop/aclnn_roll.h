/* Shifts x circularly along each of dims or, if that is empty, in its flat order. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ROLL_H
#define UNCANNY_ACLNNOP_ACLNN_ROLL_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnRollGetWorkspaceSize(const aclTensor *x, const aclIntArray *shifts,
                                                  const aclIntArray *dims, aclTensor *out,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnRoll(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);

#endif
