/* Exported: arithmetic on two operands, and comparisons. */
#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_div.h>
#include <aclnnop/aclnn_eq_tensor.h>
#include <aclnnop/aclnn_gt_scalar.h>
#include <aclnnop/aclnn_mul.h>
#include <aclnnop/aclnn_pow.h>
#include <aclnnop/aclnn_pow_tensor_tensor.h>
#include <aclnnop/aclnn_sub.h>

#include "api/aclnn/elementwise.h"
#include "ops/elementwise.h"

aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                     const aclScalar *alpha, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(other), UNC_OUT_OR_SAME(out));
    const struct unc_scalar factor = UNC_SCALAR(&call, alpha);
    return UNC_END_MAP(&call, unc_op_add(call.plan, &call.at[2], &call.at[0], &call.at[1], factor));
}
UNC_SECOND_PHASE(aclnnAdd)

aclnnStatus aclnnInplaceAddGetWorkspaceSize(aclTensor *selfRef, const aclTensor *other,
                                            const aclScalar *alpha, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT_OR_SAME(selfRef), UNC_IN(other));
    const struct unc_scalar factor = UNC_SCALAR(&call, alpha);
    return UNC_END_MAP(&call, unc_op_add(call.plan, &call.at[0], &call.at[0], &call.at[1], factor));
}
UNC_SECOND_PHASE(aclnnInplaceAdd)

aclnnStatus aclnnInplaceAddsGetWorkspaceSize(aclTensor *selfRef, const aclScalar *other,
                                             const aclScalar *alpha, uint64_t *workspaceSize,
                                             aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(selfRef));
    const struct unc_scalar number = UNC_SCALAR(&call, other);
    const struct unc_scalar factor = UNC_SCALAR(&call, alpha);
    return UNC_END_MAP(&call,
                       unc_op_add_scalar(call.plan, &call.at[0], &call.at[0], number, factor));
}
UNC_SECOND_PHASE(aclnnInplaceAdds)

aclnnStatus aclnnSubGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                     const aclScalar *alpha, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(other), UNC_OUT_OR_SAME(out));
    const struct unc_scalar factor = UNC_SCALAR(&call, alpha);
    return UNC_END_MAP(&call, unc_op_sub(call.plan, &call.at[2], &call.at[0], &call.at[1], factor));
}
UNC_SECOND_PHASE(aclnnSub)

aclnnStatus aclnnInplaceSubGetWorkspaceSize(aclTensor *selfRef, const aclTensor *other,
                                            const aclScalar *alpha, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT_OR_SAME(selfRef), UNC_IN(other));
    const struct unc_scalar factor = UNC_SCALAR(&call, alpha);
    return UNC_END_MAP(&call, unc_op_sub(call.plan, &call.at[0], &call.at[0], &call.at[1], factor));
}
UNC_SECOND_PHASE(aclnnInplaceSub)

aclnnStatus aclnnInplaceSubsGetWorkspaceSize(aclTensor *selfRef, const aclScalar *other,
                                             const aclScalar *alpha, uint64_t *workspaceSize,
                                             aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(selfRef));
    const struct unc_scalar number = UNC_SCALAR(&call, other);
    const struct unc_scalar factor = UNC_SCALAR(&call, alpha);
    return UNC_END_MAP(&call,
                       unc_op_sub_scalar(call.plan, &call.at[0], &call.at[0], number, factor));
}
UNC_SECOND_PHASE(aclnnInplaceSubs)

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor *self, const aclTensor *other, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(other), UNC_OUT_OR_SAME(out));
    return UNC_END_MAP(
        &call, unc_op_binary(call.plan, &call.at[2], UNC_MAP_MULTIPLY, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnMul)

aclnnStatus aclnnInplaceMulGetWorkspaceSize(aclTensor *selfRef, const aclTensor *other,
                                            uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT_OR_SAME(selfRef), UNC_IN(other));
    return UNC_END_MAP(
        &call, unc_op_binary(call.plan, &call.at[0], UNC_MAP_MULTIPLY, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnInplaceMul)

aclnnStatus aclnnMulsGetWorkspaceSize(const aclTensor *self, const aclScalar *other, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    const struct unc_scalar number = UNC_SCALAR(&call, other);
    return UNC_END_MAP(
        &call, unc_op_binary_scalar(call.plan, &call.at[1], UNC_MAP_MULTIPLY, &call.at[0], number));
}
UNC_SECOND_PHASE(aclnnMuls)

aclnnStatus aclnnInplaceMulsGetWorkspaceSize(aclTensor *selfRef, const aclScalar *other,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(selfRef));
    const struct unc_scalar number = UNC_SCALAR(&call, other);
    return UNC_END_MAP(
        &call, unc_op_binary_scalar(call.plan, &call.at[0], UNC_MAP_MULTIPLY, &call.at[0], number));
}
UNC_SECOND_PHASE(aclnnInplaceMuls)

aclnnStatus aclnnDivGetWorkspaceSize(const aclTensor *self, const aclTensor *other, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(other), UNC_OUT_OR_SAME(out));
    return UNC_END_MAP(
        &call, unc_op_binary(call.plan, &call.at[2], UNC_MAP_DIVIDE, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnDiv)

aclnnStatus aclnnInplaceDivGetWorkspaceSize(aclTensor *selfRef, const aclTensor *other,
                                            uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT_OR_SAME(selfRef), UNC_IN(other));
    return UNC_END_MAP(
        &call, unc_op_binary(call.plan, &call.at[0], UNC_MAP_DIVIDE, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnInplaceDiv)

aclnnStatus aclnnInplaceDivsGetWorkspaceSize(aclTensor *selfRef, const aclScalar *other,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(selfRef));
    const struct unc_scalar number = UNC_SCALAR(&call, other);
    return UNC_END_MAP(
        &call, unc_op_binary_scalar(call.plan, &call.at[0], UNC_MAP_DIVIDE, &call.at[0], number));
}
UNC_SECOND_PHASE(aclnnInplaceDivs)

aclnnStatus aclnnPowScalarTensorGetWorkspaceSize(const aclScalar *self, const aclTensor *exponent,
                                                 aclTensor *out, uint64_t *workspaceSize,
                                                 aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(exponent), UNC_OUT_OR_SAME(out));
    const struct unc_scalar base = UNC_SCALAR(&call, self);
    const struct unc_expression expression = {
        UNC_MAP_POWER, {NULL, &call.at[0]}, {[2] = base}, {[2] = "self"}};
    return UNC_END_MAP(&call, unc_op_map(call.plan, &call.at[1], &expression));
}
UNC_SECOND_PHASE(aclnnPowScalarTensor)

aclnnStatus aclnnInplacePowTensorTensorGetWorkspaceSize(aclTensor *self, const aclTensor *exponent,
                                                        uint64_t *workspaceSize,
                                                        aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT_OR_SAME(self), UNC_IN(exponent));
    return UNC_END_MAP(
        &call, unc_op_binary(call.plan, &call.at[0], UNC_MAP_POWER, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnInplacePowTensorTensor)

aclnnStatus aclnnEqTensorGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                          aclTensor *out, uint64_t *workspaceSize,
                                          aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(other), UNC_OUT_OR_SAME(out));
    return UNC_END_MAP(
        &call, unc_op_binary(call.plan, &call.at[2], UNC_MAP_EQUAL, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnEqTensor)

aclnnStatus aclnnGtScalarGetWorkspaceSize(const aclTensor *self, const aclScalar *other,
                                          aclTensor *out, uint64_t *workspaceSize,
                                          aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    const struct unc_scalar number = UNC_SCALAR(&call, other);
    const struct unc_expression expression = {
        UNC_MAP_LESS, {NULL, &call.at[0]}, {[2] = number}, {[2] = "other"}};
    return UNC_END_MAP(&call, unc_op_map(call.plan, &call.at[1], &expression));
}
UNC_SECOND_PHASE(aclnnGtScalar)
