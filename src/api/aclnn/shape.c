/* Exported: operators that rearrange elements. */
#include <aclnnop/aclnn_cat.h>
#include <aclnnop/aclnn_constant_pad_nd.h>
#include <aclnnop/aclnn_permute.h>
#include <aclnnop/aclnn_reflection_pad1d.h>
#include <aclnnop/aclnn_repeat.h>
#include <aclnnop/aclnn_repeat_interleave.h>
#include <aclnnop/aclnn_roll.h>
#include <aclnnop/aclnn_slice.h>
#include <aclnnop/aclnn_tril.h>
#include <aclnnop/aclnn_triu.h>

#include "api/aclnn/integers.h"
#include "ops/shape.h"

aclnnStatus aclnnCatGetWorkspaceSize(const aclTensorList *tensors, int64_t dim, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_LIST(tensors), UNC_OUT(out));
    const int count = call.count - 1;
    return UNC_END(&call, unc_op_concat(call.plan, &call.at[count], call.at, count, dim));
}
UNC_SECOND_PHASE(aclnnCat)

aclnnStatus aclnnPermuteGetWorkspaceSize(const aclTensor *self, const aclIntArray *dims,
                                         aclTensor *out, uint64_t *workspaceSize,
                                         aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_integers order = UNC_LIST(&call, dims);
    return UNC_END(&call, unc_op_permute(call.plan, &call.at[1], &call.at[0], order));
}
UNC_SECOND_PHASE(aclnnPermute)

aclnnStatus aclnnSliceGetWorkspaceSize(const aclTensor *self, int64_t dim, int64_t start,
                                       int64_t end, int64_t step, aclTensor *out,
                                       uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    return UNC_END(&call, unc_op_slice(call.plan, &call.at[1], &call.at[0], dim, start, end, step));
}
UNC_SECOND_PHASE(aclnnSlice)

aclnnStatus aclnnRepeatGetWorkspaceSize(const aclTensor *self, const aclIntArray *repeats,
                                        aclTensor *out, uint64_t *workspaceSize,
                                        aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_integers counts = UNC_LIST(&call, repeats);
    return UNC_END(&call, unc_op_repeat(call.plan, &call.at[1], &call.at[0], counts));
}
UNC_SECOND_PHASE(aclnnRepeat)

aclnnStatus aclnnRepeatInterleaveIntWithDimGetWorkspaceSize(const aclTensor *self, int64_t repeats,
                                                            int64_t dim, int64_t outputSize,
                                                            aclTensor *out, uint64_t *workspaceSize,
                                                            aclOpExecutor **executor) {
    struct unc_call call;
    (void)outputSize;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    return UNC_END(&call, unc_op_repeat_each(call.plan, &call.at[1], &call.at[0], repeats, dim));
}
UNC_SECOND_PHASE(aclnnRepeatInterleaveIntWithDim)

aclnnStatus aclnnRollGetWorkspaceSize(const aclTensor *x, const aclIntArray *shifts,
                                      const aclIntArray *dims, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x), UNC_OUT(out));
    const struct unc_integers amounts = UNC_LIST(&call, shifts);
    const struct unc_integers axes = UNC_LIST(&call, dims);
    return UNC_END(&call, unc_op_roll(call.plan, &call.at[1], &call.at[0], amounts, axes));
}
UNC_SECOND_PHASE(aclnnRoll)

aclnnStatus aclnnConstantPadNdGetWorkspaceSize(const aclTensor *self, const aclIntArray *pad,
                                               const aclScalar *value, aclTensor *out,
                                               uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_integers sides = UNC_LIST(&call, pad);
    const struct unc_scalar filler = UNC_SCALAR(&call, value);
    return UNC_END(&call, unc_op_pad(call.plan, &call.at[1], &call.at[0], sides, filler));
}
UNC_SECOND_PHASE(aclnnConstantPadNd)

aclnnStatus aclnnReflectionPad1dGetWorkspaceSize(const aclTensor *self, const aclIntArray *padding,
                                                 aclTensor *out, uint64_t *workspaceSize,
                                                 aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_integers sides = UNC_LIST(&call, padding);
    return UNC_END(&call, unc_op_reflect(call.plan, &call.at[1], &call.at[0], sides));
}
UNC_SECOND_PHASE(aclnnReflectionPad1d)

aclnnStatus aclnnTrilGetWorkspaceSize(const aclTensor *self, int64_t diagonal, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return UNC_END(&call, unc_op_triangle(call.plan, &call.at[1], &call.at[0], false, diagonal));
}
UNC_SECOND_PHASE(aclnnTril)

aclnnStatus aclnnTriuGetWorkspaceSize(const aclTensor *self, int64_t diagonal, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return UNC_END(&call, unc_op_triangle(call.plan, &call.at[1], &call.at[0], true, diagonal));
}
UNC_SECOND_PHASE(aclnnTriu)

aclnnStatus aclnnInplaceTriuGetWorkspaceSize(aclTensor *selfRef, int64_t diagonal,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(selfRef));
    return UNC_END(&call, unc_op_triangle(call.plan, &call.at[0], &call.at[0], true, diagonal));
}
UNC_SECOND_PHASE(aclnnInplaceTriu)
