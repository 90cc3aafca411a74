/* out = a * sigmoid(a) * b, where a and b are the halves of x along `dim`. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SWI_GLU_H
#define UNCANNY_ACLNNOP_ACLNN_SWI_GLU_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor *x, int64_t dim,
                                                    const aclTensor *out, uint64_t *workspaceSize,
                                                    aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSwiGlu(void *workspace, uint64_t workspaceSize,
                                    aclOpExecutor *executor, aclrtStream stream);

#endif
