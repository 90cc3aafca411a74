/* Exported: the activations' aclnn forms. */
#include <aclnnop/aclnn_fast_gelu.h>
#include <aclnnop/aclnn_geglu.h>
#include <aclnnop/aclnn_gelu.h>
#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_log.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_sigmoid.h>
#include <aclnnop/aclnn_silu.h>
#include <aclnnop/aclnn_swi_glu.h>
#include <aclnnop/aclnn_swi_glu_grad.h>
#include <aclnnop/aclnn_swish.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "api/aclnn/elementwise.h"
#include "ops/activation.h"

static aclnnStatus activate(struct unc_phase phase, enum unc_map_function function,
                            const aclTensor *self, aclTensor *out) {
    struct unc_call call;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return UNC_END_MAP(&call, unc_op_activate(call.plan, &call.at[1], function, &call.at[0], 1));
}

static aclnnStatus promote(struct unc_phase phase, enum unc_map_function function,
                           const aclTensor *self, aclTensor *out) {
    struct unc_call call;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return UNC_END_MAP(&call, unc_op_activate_any(call.plan, &call.at[1], function, &call.at[0]));
}

aclnnStatus aclnnReluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return activate(UNC_PHASE, UNC_MAP_RELU, self, out);
}
UNC_SECOND_PHASE(aclnnRelu)

aclnnStatus aclnnSigmoidGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    return promote(UNC_PHASE, UNC_MAP_SIGMOID, self, out);
}
UNC_SECOND_PHASE(aclnnSigmoid)

aclnnStatus aclnnLogGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return promote(UNC_PHASE, UNC_MAP_LOG, self, out);
}
UNC_SECOND_PHASE(aclnnLog)

aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return activate(UNC_PHASE, UNC_MAP_GELU_TANH, self, out);
}
UNC_SECOND_PHASE(aclnnGelu)

aclnnStatus aclnnFastGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                          uint64_t *workspaceSize, aclOpExecutor **executor) {
    return activate(UNC_PHASE, UNC_MAP_FAST_GELU, self, out);
}
UNC_SECOND_PHASE(aclnnFastGelu)

aclnnStatus aclnnSiluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return activate(UNC_PHASE, UNC_MAP_SWISH, self, out);
}
UNC_SECOND_PHASE(aclnnSilu)

static unc_status swish(struct unc_call *call, double beta) {
    if (!(fabs(beta) <= FLT_MAX)) {
        return unc_fail(UNC_INVALID, "betaOptional is %g; a finite float is required", beta);
    }
    return unc_op_activate(call->plan, &call->at[1], UNC_MAP_SWISH, &call->at[0], (float)beta);
}

aclnnStatus aclnnSwishGetWorkspaceSize(const aclTensor *self, const aclScalar *betaOptional,
                                       aclTensor *out, uint64_t *workspaceSize,
                                       aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    const struct unc_scalar beta = UNC_SCALAR_OR_NULL(&call, betaOptional);
    return UNC_END_MAP(&call, swish(&call, betaOptional ? beta.real : 1));
}
UNC_SECOND_PHASE(aclnnSwish)

static enum unc_map_function choose_gelu(struct unc_call *call, int64_t approximate) {
    if (call->status == UNC_OK && approximate != 0 && approximate != 1) {
        call->status =
            unc_fail(UNC_INVALID, "approximate is %" PRId64 "; 0 (erf) and 1 (tanh) are allowed",
                     approximate);
    }
    return approximate ? UNC_MAP_GELU_TANH : UNC_MAP_GELU_ERF;
}

aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor *x, int64_t approximate, aclTensor *y,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x), UNC_OUT_OR_SAME(y));
    const enum unc_map_function gelu = choose_gelu(&call, approximate);
    return UNC_END_MAP(&call, unc_op_activate(call.plan, &call.at[1], gelu, &call.at[0], 1));
}
UNC_SECOND_PHASE(aclnnGeluV2)

aclnnStatus aclnnGeGluV3GetWorkspaceSize(const aclTensor *self, int64_t dim, int64_t approximate,
                                         bool activateLeft, aclTensor *out, aclTensor *outGelu,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out), UNC_OUT(outGelu));
    const enum unc_map_function gelu = choose_gelu(&call, approximate);
    return UNC_END_MAP(&call, unc_op_ge_glu(call.plan, &call.at[1], &call.at[2], gelu, &call.at[0],
                                            dim, activateLeft));
}
UNC_SECOND_PHASE(aclnnGeGluV3)

aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor *x, int64_t dim, const aclTensor *out,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x), UNC_OUT(out));
    return UNC_END_MAP(&call, unc_op_swi_glu(call.plan, &call.at[1], &call.at[0], dim));
}
UNC_SECOND_PHASE(aclnnSwiGlu)

static unc_status swi_glu_grad(struct unc_call *call, int64_t dim) {
    const struct unc_ref *x = &call->at[1];
    const struct unc_ref *out = &call->at[2];
    UNC_TRY(unc_op_swi_glu_grad(call->plan, out, &call->at[0], x, dim));
    unc_allow_same(call->plan, out, x);
    /* The two halves of out differ, so it must move along the split axis. */
    unc_call_allow_repeats(call, UNC_OK);
    call->plan->repeats &= ~(1U << (dim < 0 ? dim + x->rank : dim));
    return UNC_OK;
}

aclnnStatus aclnnSwiGluGradGetWorkspaceSize(const aclTensor *yGrad, const aclTensor *x, int64_t dim,
                                            const aclTensor *out, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(yGrad), UNC_IN(x), UNC_OUT(out));
    return UNC_END(&call, swi_glu_grad(&call, dim));
}
UNC_SECOND_PHASE(aclnnSwiGluGrad)
