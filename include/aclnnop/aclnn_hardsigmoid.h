/* self / 6 + 0.5, kept between 0 and 1. */
#ifndef UNCANNY_ACLNNOP_ACLNN_HARDSIGMOID_H
#define UNCANNY_ACLNNOP_ACLNN_HARDSIGMOID_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnHardsigmoidGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnHardsigmoid(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
