/* Pads with a value. pad holds the amounts before and after each dimension, from the last on; a
 * negative one crops. */
#ifndef UNCANNY_ACLNNOP_ACLNN_CONSTANT_PAD_ND_H
#define UNCANNY_ACLNNOP_ACLNN_CONSTANT_PAD_ND_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnConstantPadNdGetWorkspaceSize(const aclTensor *self,
                                                           const aclIntArray *pad,
                                                           const aclScalar *value, aclTensor *out,
                                                           uint64_t *workspaceSize,
                                                           aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnConstantPadNd(void *workspace, uint64_t workspaceSize,
                                           aclOpExecutor *executor, aclrtStream stream);

#endif
