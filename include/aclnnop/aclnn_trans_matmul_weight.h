/* Prepares a weight for use as a product's second input, in format NZ. A chip rearranges its
 * bytes, so a program must not read them afterwards; Uncanny leaves them as they are. */
#ifndef UNCANNY_ACLNNOP_ACLNN_TRANS_MATMUL_WEIGHT_H
#define UNCANNY_ACLNNOP_ACLNN_TRANS_MATMUL_WEIGHT_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor *mmWeightRef,
                                                               uint64_t *workspaceSize,
                                                               aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnTransMatmulWeight(void *workspace, uint64_t workspaceSize,
                                               aclOpExecutor *executor, aclrtStream stream);

/* The elements that a weight of this shape needs once it is rearranged. */
UNCANNY_API aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape,
                                                         aclDataType dataType,
                                                         uint64_t *weightTensorSize);

#endif
