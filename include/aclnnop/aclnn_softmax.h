/* out = exp(self) / sum(exp(self)) along `dim`. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SOFTMAX_H
#define UNCANNY_ACLNNOP_ACLNN_SOFTMAX_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                     aclTensor *out, uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSoftmax(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
