/* The gradient of SwiGLU with respect to x, given the gradient of its result. */
#ifndef UNCANNY_ACLNNOP_ACLNN_SWI_GLU_GRAD_H
#define UNCANNY_ACLNNOP_ACLNN_SWI_GLU_GRAD_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnSwiGluGradGetWorkspaceSize(const aclTensor *yGrad, const aclTensor *x,
                                                        int64_t dim, const aclTensor *out,
                                                        uint64_t *workspaceSize,
                                                        aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnSwiGluGrad(void *workspace, uint64_t workspaceSize,
                                        aclOpExecutor *executor, aclrtStream stream);

#endif
