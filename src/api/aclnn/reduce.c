/* Exported: reductions, running sums, sorting and the triangular solve. */
#include <aclnnop/aclnn_argmax.h>
#include <aclnnop/aclnn_argsort.h>
#include <aclnnop/aclnn_cumsum.h>
#include <aclnnop/aclnn_mean.h>
#include <aclnnop/aclnn_norm.h>
#include <aclnnop/aclnn_reduce_sum.h>
#include <aclnnop/aclnn_triangular_solve.h>

#include "api/aclnn/integers.h"
#include "ops/reduce.h"

/* The result is the call's second tensor. */
static void require_dtype(struct unc_call *call, aclDataType dtype) {
    if (call->status == UNC_OK && unc_require_type(&call->at[1], (unc_dtype)dtype) != UNC_OK) {
        call->status = unc_fail(UNC_DTYPE, "%s, the value of dtype", unc_pending());
    }
}

aclnnStatus aclnnReduceSumGetWorkspaceSize(const aclTensor *self, const aclIntArray *dims,
                                           bool keepDims, aclDataType dtype, aclTensor *out,
                                           uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_fold_axes axes = {UNC_LIST_OR_NULL(&call, dims), keepDims};
    require_dtype(&call, dtype);
    return UNC_END(&call, unc_op_sum(call.plan, &call.at[1], &call.at[0], axes));
}
UNC_SECOND_PHASE(aclnnReduceSum)

aclnnStatus aclnnMeanGetWorkspaceSize(const aclTensor *self, const aclIntArray *dim, bool keepDim,
                                      aclDataType dtype, aclTensor *out, uint64_t *workspaceSize,
                                      aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_fold_axes axes = {UNC_LIST_OR_NULL(&call, dim), keepDim};
    require_dtype(&call, dtype);
    return UNC_END(&call, unc_op_mean(call.plan, &call.at[1], &call.at[0], axes));
}
UNC_SECOND_PHASE(aclnnMean)

aclnnStatus aclnnNormGetWorkspaceSize(const aclTensor *self, const aclScalar *pScalar,
                                      const aclIntArray *dim, bool keepdim, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const double order = UNC_SCALAR(&call, pScalar).real;
    const struct unc_fold_axes axes = {UNC_LIST_OR_NULL(&call, dim), keepdim};
    return UNC_END(&call, unc_op_vector_norm(call.plan, &call.at[1], &call.at[0], axes, order));
}
UNC_SECOND_PHASE(aclnnNorm)

aclnnStatus aclnnCumsumGetWorkspaceSize(const aclTensor *self, int64_t dim, aclDataType dtype,
                                        aclTensor *out, uint64_t *workspaceSize,
                                        aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    require_dtype(&call, dtype);
    return UNC_END(&call, unc_op_running_sum(call.plan, &call.at[1], &call.at[0], dim));
}
UNC_SECOND_PHASE(aclnnCumsum)

aclnnStatus aclnnArgMaxGetWorkspaceSize(const aclTensor *self, int64_t dim, bool keepdim,
                                        aclTensor *out, uint64_t *workspaceSize,
                                        aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    return UNC_END(&call, unc_op_argmax(call.plan, &call.at[1], &call.at[0], dim, keepdim));
}
UNC_SECOND_PHASE(aclnnArgMax)

aclnnStatus aclnnArgsortGetWorkspaceSize(const aclTensor *self, int64_t dim, bool descending,
                                         aclTensor *out, uint64_t *workspaceSize,
                                         aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    return UNC_END(&call,
                   unc_op_sort(call.plan, NULL, &call.at[1], &call.at[0], dim, descending, -1));
}
UNC_SECOND_PHASE(aclnnArgsort)

aclnnStatus aclnnTriangularSolveGetWorkspaceSize(const aclTensor *self, const aclTensor *A,
                                                 bool upper, bool transpose, bool unitriangular,
                                                 aclTensor *xOut, aclTensor *mOut,
                                                 uint64_t *workspaceSize,
                                                 aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(A), UNC_OUT(xOut), UNC_OUT(mOut));
    if (call.status == UNC_OK) {
        unc_allow_same(call.plan, &call.at[2], &call.at[0]);
    }
    const struct unc_triangle triangle = {upper, transpose, unitriangular};
    return UNC_END(&call, unc_op_solve(call.plan, &call.at[2], &call.at[3], &call.at[1],
                                       &call.at[0], triangle));
}
UNC_SECOND_PHASE(aclnnTriangularSolve)
