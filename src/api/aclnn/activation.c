/* Exported: the activations' aclnn forms. */
#include <aclnnop/aclnn_fast_gelu.h>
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

#include "api/aclnn/call.h"
#include "ops/elementwise.h"

static aclnnStatus unary(struct unc_phase phase, const aclTensor *self, const aclTensor *out,
                         enum unc_map_function function, const aclScalar *betaOptional) {
    struct unc_call call;
    struct unc_plan *plan;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN(self), UNC_OUT(out));
    double scale = betaOptional ? UNC_SCALAR(&call, betaOptional).real : 1;
    if (!(fabs(scale) <= FLT_MAX)) {
        call.status =
            unc_fail(UNC_INVALID, "betaOptional is %g; a finite float is required", scale);
    }
    return UNC_END(
        &call,
        unc_call_adopt(&call, unc_op_activation(&plan, call.plan->slots, function, (float)scale),
                       &plan));
}

aclnnStatus aclnnReluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_RELU, NULL);
}
UNC_SECOND_PHASE(aclnnRelu)

aclnnStatus aclnnSigmoidGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_SIGMOID, NULL);
}
UNC_SECOND_PHASE(aclnnSigmoid)

aclnnStatus aclnnLogGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_LOG, NULL);
}
UNC_SECOND_PHASE(aclnnLog)

aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_GELU_TANH, NULL);
}
UNC_SECOND_PHASE(aclnnGelu)

aclnnStatus aclnnFastGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                          uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_FAST_GELU, NULL);
}
UNC_SECOND_PHASE(aclnnFastGelu)

aclnnStatus aclnnSiluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_SWISH, NULL);
}
UNC_SECOND_PHASE(aclnnSilu)

aclnnStatus aclnnSwishGetWorkspaceSize(const aclTensor *self, const aclScalar *betaOptional,
                                       aclTensor *out, uint64_t *workspaceSize,
                                       aclOpExecutor **executor) {
    return unary(UNC_PHASE, self, out, UNC_MAP_SWISH, betaOptional);
}
UNC_SECOND_PHASE(aclnnSwish)

aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor *x, int64_t approximate, aclTensor *y,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    if (x && y && approximate != 0 && approximate != 1) {
        return UNC_ACLNN(unc_fail(UNC_INVALID,
                                  "approximate is %" PRId64 "; 0 (erf) and 1 (tanh) are allowed",
                                  approximate));
    }
    struct unc_call call;
    struct unc_plan *plan;
    UNC_BEGIN(&call, UNC_IN(x), UNC_OUT(y));
    return UNC_END(&call, unc_call_adopt(&call,
                                         unc_op_activation(
                                             &plan, call.plan->slots,
                                             approximate ? UNC_MAP_GELU_TANH : UNC_MAP_GELU_ERF, 1),
                                         &plan));
}
UNC_SECOND_PHASE(aclnnGeluV2)

aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor *x, int64_t dim, const aclTensor *out,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    struct unc_plan *plan;
    UNC_BEGIN(&call, UNC_IN(x), UNC_OUT(out));
    return UNC_END(&call,
                   unc_call_adopt(&call, unc_op_swiglu(&plan, call.plan->slots, dim), &plan));
}
UNC_SECOND_PHASE(aclnnSwiGlu)

aclnnStatus aclnnSwiGluGradGetWorkspaceSize(const aclTensor *yGrad, const aclTensor *x, int64_t dim,
                                            const aclTensor *out, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    struct unc_call call;
    struct unc_plan *plan;
    UNC_BEGIN(&call, UNC_IN(yGrad), UNC_IN(x), UNC_OUT(out));
    return UNC_END(&call,
                   unc_call_adopt(&call, unc_op_swiglu_grad(&plan, call.plan->slots, dim), &plan));
}
UNC_SECOND_PHASE(aclnnSwiGluGrad)
