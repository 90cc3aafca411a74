/* Picks the listed positions of a dimension. An index outside it fails the next synchronise. */
#ifndef UNCANNY_ACLNNOP_ACLNN_INDEX_SELECT_H
#define UNCANNY_ACLNNOP_ACLNN_INDEX_SELECT_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnIndexSelectGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                                         const aclTensor *index, aclTensor *out,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnIndexSelect(void *workspace, uint64_t workspaceSize,
                                         aclOpExecutor *executor, aclrtStream stream);

#endif
