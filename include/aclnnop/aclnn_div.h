/* self / other, as real numbers. */
#ifndef UNCANNY_ACLNNOP_ACLNN_DIV_H
#define UNCANNY_ACLNNOP_ACLNN_DIV_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnDivGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                                 aclTensor *out, uint64_t *workspaceSize,
                                                 aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnDiv(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceDivGetWorkspaceSize(aclTensor *selfRef, const aclTensor *other,
                                                        uint64_t *workspaceSize,
                                                        aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceDiv(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceDivsGetWorkspaceSize(aclTensor *selfRef, const aclScalar *other,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceDivs(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
