/* Exported: functions of one tensor, but for the activations. */
#include <aclnnop/aclnn_abs.h>
#include <aclnnop/aclnn_clamp.h>
#include <aclnnop/aclnn_cos.h>
#include <aclnnop/aclnn_elu.h>
#include <aclnnop/aclnn_exp.h>
#include <aclnnop/aclnn_hardsigmoid.h>
#include <aclnnop/aclnn_hardswish.h>
#include <aclnnop/aclnn_leaky_relu.h>
#include <aclnnop/aclnn_neg.h>
#include <aclnnop/aclnn_sign.h>
#include <aclnnop/aclnn_sin.h>
#include <aclnnop/aclnn_softplus.h>
#include <aclnnop/aclnn_sqrt.h>
#include <aclnnop/aclnn_tanh.h>
#include <aclnnop/aclnn_threshold.h>

#include "api/aclnn/elementwise.h"
#include "ops/elementwise.h"

/* A function's constants, in its order. */
struct constants {
    const aclScalar *handle[UNC_MAP_CONSTANTS];
    const char *name[UNC_MAP_CONSTANTS]; /* null for one that is not given */
};

/* The call's first tensor is the input, and its last the output. */
static aclnnStatus finish(struct unc_call *call, enum unc_map_function function,
                          struct constants constants) {
    struct unc_expression expression = {.function = function, .input = {&call->at[0]}};
    for (int i = 0; i < UNC_MAP_CONSTANTS; i++) {
        if (constants.name[i]) {
            expression.name[i] = constants.name[i];
            expression.constant[i] =
                unc_call_scalar(call, constants.handle[i], constants.name[i], true);
        }
    }
    return UNC_END_MAP(call, unc_op_map(call->plan, &call->at[call->count - 1], &expression));
}

static aclnnStatus with_constants(struct unc_phase phase, enum unc_map_function function,
                                  const aclTensor *self, aclTensor *out,
                                  struct constants constants) {
    struct unc_call call;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return finish(&call, function, constants);
}

static aclnnStatus unary(struct unc_phase phase, enum unc_map_function function,
                         const aclTensor *self, aclTensor *out) {
    return with_constants(phase, function, self, out, (struct constants){0});
}

static aclnnStatus in_place(struct unc_phase phase, enum unc_map_function function,
                            aclTensor *selfRef, struct constants constants) {
    struct unc_call call;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN_OUT(selfRef));
    return finish(&call, function, constants);
}

aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_ABS, self, out);
}
UNC_SECOND_PHASE(aclnnAbs)

aclnnStatus aclnnNegGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_NEGATE, self, out);
}
UNC_SECOND_PHASE(aclnnNeg)

aclnnStatus aclnnSignGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_SIGN, self, out);
}
UNC_SECOND_PHASE(aclnnSign)

aclnnStatus aclnnSqrtGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_SQRT, self, out);
}
UNC_SECOND_PHASE(aclnnSqrt)

aclnnStatus aclnnExpGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_EXP, self, out);
}
UNC_SECOND_PHASE(aclnnExp)

aclnnStatus aclnnInplaceExpGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    return in_place(UNC_PHASE, UNC_MAP_EXP, selfRef, (struct constants){0});
}
UNC_SECOND_PHASE(aclnnInplaceExp)

aclnnStatus aclnnSinGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_SIN, self, out);
}
UNC_SECOND_PHASE(aclnnSin)

aclnnStatus aclnnInplaceSinGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    return in_place(UNC_PHASE, UNC_MAP_SIN, selfRef, (struct constants){0});
}
UNC_SECOND_PHASE(aclnnInplaceSin)

aclnnStatus aclnnCosGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_COS, self, out);
}
UNC_SECOND_PHASE(aclnnCos)

aclnnStatus aclnnInplaceCosGetWorkspaceSize(aclTensor *selfRef, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    return in_place(UNC_PHASE, UNC_MAP_COS, selfRef, (struct constants){0});
}
UNC_SECOND_PHASE(aclnnInplaceCos)

aclnnStatus aclnnTanhGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_TANH, self, out);
}
UNC_SECOND_PHASE(aclnnTanh)

aclnnStatus aclnnHardsigmoidGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_HARDSIGMOID, self, out);
}
UNC_SECOND_PHASE(aclnnHardsigmoid)

aclnnStatus aclnnHardswishGetWorkspaceSize(const aclTensor *self, aclTensor *out,
                                           uint64_t *workspaceSize, aclOpExecutor **executor) {
    return unary(UNC_PHASE, UNC_MAP_HARDSWISH, self, out);
}
UNC_SECOND_PHASE(aclnnHardswish)

aclnnStatus aclnnLeakyReluGetWorkspaceSize(const aclTensor *self, const aclScalar *negativeSlope,
                                           aclTensor *out, uint64_t *workspaceSize,
                                           aclOpExecutor **executor) {
    const struct constants constants = {{negativeSlope}, {"negativeSlope"}};
    return with_constants(UNC_PHASE, UNC_MAP_LEAKY_RELU, self, out, constants);
}
UNC_SECOND_PHASE(aclnnLeakyRelu)

aclnnStatus aclnnEluGetWorkspaceSize(const aclTensor *self, const aclScalar *alpha,
                                     const aclScalar *scale, const aclScalar *inputScale,
                                     aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    const struct constants constants = {{alpha, scale, inputScale},
                                        {"alpha", "scale", "inputScale"}};
    return with_constants(UNC_PHASE, UNC_MAP_ELU, self, out, constants);
}
UNC_SECOND_PHASE(aclnnElu)

aclnnStatus aclnnSoftplusGetWorkspaceSize(const aclTensor *self, const aclScalar *beta,
                                          const aclScalar *threshold, aclTensor *out,
                                          uint64_t *workspaceSize, aclOpExecutor **executor) {
    const struct constants constants = {{beta, threshold}, {"beta", "threshold"}};
    return with_constants(UNC_PHASE, UNC_MAP_SOFTPLUS, self, out, constants);
}
UNC_SECOND_PHASE(aclnnSoftplus)

aclnnStatus aclnnClampGetWorkspaceSize(const aclTensor *self, const aclScalar *min,
                                       const aclScalar *max, aclTensor *out,
                                       uint64_t *workspaceSize, aclOpExecutor **executor) {
    /* With neither bound, the first is reported as missing. */
    const struct constants constants = {{min, max},
                                        {min || !max ? "min" : NULL, max ? "max" : NULL}};
    return with_constants(UNC_PHASE, UNC_MAP_CLAMP, self, out, constants);
}
UNC_SECOND_PHASE(aclnnClamp)

aclnnStatus aclnnClampMinGetWorkspaceSize(const aclTensor *self, const aclScalar *min,
                                          aclTensor *out, uint64_t *workspaceSize,
                                          aclOpExecutor **executor) {
    const struct constants constants = {{min}, {"min"}};
    return with_constants(UNC_PHASE, UNC_MAP_CLAMP, self, out, constants);
}
UNC_SECOND_PHASE(aclnnClampMin)

aclnnStatus aclnnInplaceClampMaxGetWorkspaceSize(aclTensor *selfRef, const aclScalar *max,
                                                 uint64_t *workspaceSize,
                                                 aclOpExecutor **executor) {
    const struct constants constants = {{NULL, max}, {NULL, "max"}};
    return in_place(UNC_PHASE, UNC_MAP_CLAMP, selfRef, constants);
}
UNC_SECOND_PHASE(aclnnInplaceClampMax)

aclnnStatus aclnnInplaceThresholdGetWorkspaceSize(aclTensor *selfRef, const aclScalar *threshold,
                                                  const aclScalar *value, uint64_t *workspaceSize,
                                                  aclOpExecutor **executor) {
    const struct constants constants = {{threshold, value}, {"threshold", "value"}};
    return in_place(UNC_PHASE, UNC_MAP_THRESHOLD, selfRef, constants);
}
UNC_SECOND_PHASE(aclnnInplaceThreshold)
