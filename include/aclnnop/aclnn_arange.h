/* start, start + step, and so on, up to but not including end. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ARANGE_H
#define UNCANNY_ACLNNOP_ACLNN_ARANGE_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnArangeGetWorkspaceSize(const aclScalar *start, const aclScalar *end,
                                                    const aclScalar *step, aclTensor *out,
                                                    uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnArange(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
