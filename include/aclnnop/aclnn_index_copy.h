/* selfRef[index[i]] = source[i] along a dimension. An index outside it fails the next synchronise.
 */
#ifndef UNCANNY_ACLNNOP_ACLNN_INDEX_COPY_H
#define UNCANNY_ACLNNOP_ACLNN_INDEX_COPY_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnInplaceIndexCopyGetWorkspaceSize(aclTensor *selfRef, int64_t dim,
                                                              const aclTensor *index,
                                                              const aclTensor *source,
                                                              uint64_t *workspaceSize,
                                                              aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnInplaceIndexCopy(void *workspace, uint64_t workspaceSize,
                                              aclOpExecutor *executor, aclrtStream stream);

#endif
