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

#include "api/aclnn/executor.h"
#include "api/aclnn/object.h"
#include "ops/elementwise.h"

static unc_status plan_unary(const struct unc_first_phase *phase, enum unc_map_function function,
                             const aclScalar *beta) {
    struct unc_operands operands;
    struct unc_plan *plan;
    double scale = 1;
    UNC_TRY(unc_first_phase_read(phase, &operands));
    UNC_TRY(beta ? unc_scalar_read(&scale, beta, "betaOptional") : UNC_OK);
    if (!(fabs(scale) <= FLT_MAX)) {
        return unc_fail(UNC_INVALID, "betaOptional is %g; a finite float is required", scale);
    }
    UNC_TRY(unc_op_activation(&plan, operands.slots, function, (float)scale));
    return unc_first_phase_end(phase, &operands, plan);
}

static unc_status plan_gated(const struct unc_first_phase *phase, int64_t dim,
                             unc_status (*op)(struct unc_plan **, const struct unc_slot *,
                                              int64_t)) {
    struct unc_operands operands;
    struct unc_plan *plan;
    UNC_TRY(unc_first_phase_read(phase, &operands));
    UNC_TRY(op(&plan, operands.slots, dim));
    return unc_first_phase_end(phase, &operands, plan);
}

aclnnStatus aclnnReluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_RELU, NULL));
}
UNC_SECOND_PHASE(aclnnRelu)

aclnnStatus aclnnSigmoidGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_SIGMOID, NULL));
}
UNC_SECOND_PHASE(aclnnSigmoid)

aclnnStatus aclnnLogGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_LOG, NULL));
}
UNC_SECOND_PHASE(aclnnLog)

aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_GELU_TANH, NULL));
}
UNC_SECOND_PHASE(aclnnGelu)

aclnnStatus aclnnFastGeluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                          uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_FAST_GELU, NULL));
}
UNC_SECOND_PHASE(aclnnFastGelu)

aclnnStatus aclnnSiluGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_SWISH, NULL));
}
UNC_SECOND_PHASE(aclnnSilu)

aclnnStatus aclnnSwishGetWorkspaceSize(const aclTensor *self, const aclScalar *betaOptional,
                                       aclTensor *out, uint64_t *workspaceSize,
                                       aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"self", self, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, UNC_MAP_SWISH, betaOptional));
}
UNC_SECOND_PHASE(aclnnSwish)

aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor *x, int64_t approximate, aclTensor *y,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    if (x && y && approximate != 0 && approximate != 1) {
        return UNC_ACLNN(unc_fail(UNC_INVALID,
                                  "approximate is %" PRId64 "; 0 (erf) and 1 (tanh) are allowed",
                                  approximate));
    }
    const struct unc_first_phase phase = {
        __func__, workspaceSize, executor, {{"x", x, UNC_REQUIRED}, {"y", y, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_unary(&phase, approximate ? UNC_MAP_GELU_TANH : UNC_MAP_GELU_ERF, NULL));
}
UNC_SECOND_PHASE(aclnnGeluV2)

aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor *x, int64_t dim, const aclTensor *out,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__, workspaceSize, executor, {{"x", x, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_gated(&phase, dim, unc_op_swiglu));
}
UNC_SECOND_PHASE(aclnnSwiGlu)

aclnnStatus aclnnSwiGluGradGetWorkspaceSize(const aclTensor *yGrad, const aclTensor *x, int64_t dim,
                                            const aclTensor *out, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        __func__,
        workspaceSize,
        executor,
        {{"yGrad", yGrad, UNC_REQUIRED}, {"x", x, UNC_REQUIRED}, {"out", out, UNC_REQUIRED}}};
    return UNC_ACLNN(plan_gated(&phase, dim, unc_op_swiglu_grad));
}
UNC_SECOND_PHASE(aclnnSwiGluGrad)
