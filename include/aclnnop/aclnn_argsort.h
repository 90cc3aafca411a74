/* The positions that sort a dimension, as ACL_INT32 or ACL_INT64. Ties keep their order, and NaN is
 * the greatest. */
#ifndef UNCANNY_ACLNNOP_ACLNN_ARGSORT_H
#define UNCANNY_ACLNNOP_ACLNN_ARGSORT_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnArgsortGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                     bool descending, aclTensor *out,
                                                     uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnArgsort(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor, aclrtStream stream);

#endif
