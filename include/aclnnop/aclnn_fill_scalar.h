/* Sets every element to the value. */
#ifndef UNCANNY_ACLNNOP_ACLNN_FILL_SCALAR_H
#define UNCANNY_ACLNNOP_ACLNN_FILL_SCALAR_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplaceFillScalarGetWorkspaceSize(aclTensor *selfRef,
                                                               const aclScalar *value,
                                                               uint64_t *workspaceSize,
                                                               aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceFillScalar(void *workspace, uint64_t workspaceSize,
                                               aclOpExecutor *executor, aclrtStream stream);

#endif
