/* Resizes [N,C,H,W] images: position i of out is floor(i * old extent / new extent) of self. */
#ifndef UNCANNY_ACLNNOP_ACLNN_UPSAMPLE_NEAREST_2D_H
#define UNCANNY_ACLNNOP_ACLNN_UPSAMPLE_NEAREST_2D_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnUpsampleNearest2dGetWorkspaceSize(const aclTensor *self,
                                                               const aclIntArray *outputSize,
                                                               aclTensor *out,
                                                               uint64_t *workspaceSize,
                                                               aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnUpsampleNearest2d(void *workspace, uint64_t workspaceSize,
                                               aclOpExecutor *executor, aclrtStream stream);

#endif
