/* Copies src into selfRef, broadcasting and converting it. */
#ifndef UNCANNY_ACLNNOP_ACLNN_COPY_H
#define UNCANNY_ACLNNOP_ACLNN_COPY_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor *selfRef, const aclTensor *src,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceCopy(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
