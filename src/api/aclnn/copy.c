/* Exported: casts, copies, fills and ranges. */
#include <aclnnop/aclnn_arange.h>
#include <aclnnop/aclnn_cast.h>
#include <aclnnop/aclnn_copy.h>
#include <aclnnop/aclnn_fill_scalar.h>
#include <aclnnop/aclnn_zero.h>

#include "api/aclnn/elementwise.h"
#include "ops/copy.h"
#include "ops/range.h"

static unc_status cast(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *self,
                       aclDataType dtype) {
    if (out->dtype != (unc_dtype)dtype) {
        return unc_fail(UNC_DTYPE, "out has type %s, but dtype is %s; they must be the same",
                        unc_dtype_name(out->dtype), unc_dtype_name((unc_dtype)dtype));
    }
    UNC_TRY(unc_require_broadcast(out, &self, 1, true));
    return unc_op_copy(plan, out, self);
}

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor *self, aclDataType dtype, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return UNC_END_MAP(&call, cast(call.plan, &call.at[1], &call.at[0], dtype));
}
UNC_SECOND_PHASE(aclnnCast)

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor *selfRef, const aclTensor *src,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_OUT_OR_SAME(selfRef), UNC_IN(src));
    return UNC_END_MAP(&call, unc_op_copy(call.plan, &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnInplaceCopy)

aclnnStatus aclnnInplaceFillScalarGetWorkspaceSize(aclTensor *selfRef, const aclScalar *value,
                                                   uint64_t *workspaceSize,
                                                   aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_OUT(selfRef));
    const struct unc_scalar number = UNC_SCALAR(&call, value);
    return UNC_END_MAP(&call, unc_op_fill(call.plan, &call.at[0], number));
}
UNC_SECOND_PHASE(aclnnInplaceFillScalar)

aclnnStatus aclnnInplaceZeroGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                             aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_OUT(selfRef));
    return UNC_END_MAP(&call, unc_op_fill(call.plan, &call.at[0], unc_integer(0)));
}
UNC_SECOND_PHASE(aclnnInplaceZero)

aclnnStatus aclnnArangeGetWorkspaceSize(const aclScalar *start, const aclScalar *end,
                                        const aclScalar *step, aclTensor *out,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_OUT(out));
    const struct unc_scalar first = UNC_SCALAR(&call, start);
    const struct unc_scalar limit = UNC_SCALAR(&call, end);
    const struct unc_scalar pace = UNC_SCALAR(&call, step);
    return UNC_END(&call, unc_op_arange(call.plan, &call.at[0], first, limit, pace));
}
UNC_SECOND_PHASE(aclnnArange)
