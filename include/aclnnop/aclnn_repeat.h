/* Tiles self repeats[i] times along dimension i. */
#ifndef UNCANNY_ACLNNOP_ACLNN_REPEAT_H
#define UNCANNY_ACLNNOP_ACLNN_REPEAT_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnRepeatGetWorkspaceSize(const aclTensor *self,
                                                    const aclIntArray *repeats, aclTensor *out,
                                                    uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnRepeat(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
