/* Elements at or below the threshold become the value. */
#ifndef UNCANNY_ACLNNOP_ACLNN_THRESHOLD_H
#define UNCANNY_ACLNNOP_ACLNN_THRESHOLD_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplaceThresholdGetWorkspaceSize(aclTensor *selfRef,
                                                              const aclScalar *threshold,
                                                              const aclScalar *value,
                                                              uint64_t *workspaceSize,
                                                              aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceThreshold(void *workspace, uint64_t workspaceSize,
                                              aclOpExecutor *executor, aclrtStream stream);

#endif
