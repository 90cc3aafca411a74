/* self + alpha * other. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ADD_H
#define UNCANNY_ACLNNOP_ACLNN_ADD_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                                 const aclScalar *alpha, aclTensor *out,
                                                 uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnAdd(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                 aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceAddGetWorkspaceSize(aclTensor *selfRef, const aclTensor *other,
                                                        const aclScalar *alpha,
                                                        uint64_t *workspaceSize,
                                                        aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceAdd(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

UNCANNY_API aclnnStatus aclnnInplaceAddsGetWorkspaceSize(aclTensor *selfRef, const aclScalar *other,
                                                         const aclScalar *alpha,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceAdds(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
