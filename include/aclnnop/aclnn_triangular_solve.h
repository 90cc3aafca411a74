/* Solves A xOut = self, reading one triangle of A. Batches broadcast. mOut gets a copy of A. */
#ifndef UNCANNY_ACLNNOP_ACLNN_TRIANGULAR_SOLVE_H
#define UNCANNY_ACLNNOP_ACLNN_TRIANGULAR_SOLVE_H

#include "../aclnn/aclnn_base.h"

UNCANNY_API aclnnStatus aclnnTriangularSolveGetWorkspaceSize(
    const aclTensor *self, const aclTensor *A, bool upper, bool transpose, bool unitriangular,
    aclTensor *xOut, aclTensor *mOut, uint64_t *workspaceSize, aclOpExecutor **executor);
UNCANNY_API aclnnStatus aclnnTriangularSolve(void *workspace, uint64_t workspaceSize,
                                             aclOpExecutor *executor, aclrtStream stream);

#endif
