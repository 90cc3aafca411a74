/* Exported: softmax, RMS norm and rotary position embedding. */
#include <aclnnop/aclnn_add_rms_norm.h>
#include <aclnnop/aclnn_rms_norm.h>
#include <aclnnop/aclnn_rotary_position_embedding.h>
#include <aclnnop/aclnn_softmax.h>
#include <aclnnop/aclnn_softmax_cross_entropy_with_logits.h>
#include <inttypes.h>

#include "api/aclnn/call.h"
#include "ops/elementwise.h"
#include "ops/row.h"

static unc_status softmax(struct unc_call *call, int64_t dim) {
    const struct unc_ref *x = &call->at[0];
    int axis;
    UNC_TRY(unc_find_axis(&axis, x, dim, "dim"));
    return unc_op_softmax(call->plan, &call->at[1], x, axis, axis + (x->rank > 0));
}

aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor *self, int64_t dim, aclTensor *out,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT_OR_SAME(out));
    return UNC_END(&call, softmax(&call, dim));
}
UNC_SECOND_PHASE(aclnnSoftmax)

aclnnStatus aclnnSoftmaxCrossEntropyWithLogitsGetWorkspaceSize(const aclTensor *features,
                                                               const aclTensor *labels,
                                                               aclTensor *loss, aclTensor *backprop,
                                                               uint64_t *workspaceSize,
                                                               aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(features), UNC_IN(labels), UNC_OUT(loss), UNC_OUT_OR_SAME(backprop));
    return UNC_END(
        &call, unc_op_cross_entropy(call.plan, &call.at[2], &call.at[3], &call.at[0], &call.at[1]));
}
UNC_SECOND_PHASE(aclnnSoftmaxCrossEntropyWithLogits)

static unc_status rms_norm(struct unc_plan *plan, const struct unc_ref *x,
                           const struct unc_ref *gamma, const struct unc_ref *y,
                           const struct unc_ref *rstd, double epsilon) {
    UNC_TRY(unc_require_float(x));
    UNC_TRY(unc_require_same_type(y, x));
    UNC_TRY(unc_require_type(rstd, UNC_F32));
    unc_allow_same(plan, y, x);
    return unc_op_rms_norm(plan, y, rstd, x, gamma, epsilon, false);
}

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor *x, const aclTensor *gamma, double epsilon,
                                         const aclTensor *yOut, const aclTensor *rstdOut,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x), UNC_IN(gamma), UNC_OUT(yOut), UNC_OUT_OR_NULL(rstdOut));
    return UNC_END(
        &call, rms_norm(call.plan, &call.at[0], &call.at[1], &call.at[2], &call.at[3], epsilon));
}
UNC_SECOND_PHASE(aclnnRmsNorm)

/* The sum is complete before the norm begins, so yOut may be any of the three others. If it is
 * xOut, as when ggml normalises in place, the norm is what is left. */
static unc_status add_rms_norm(struct unc_call *call, double epsilon) {
    const struct unc_ref *x1 = &call->at[0], *x2 = &call->at[1], *y = &call->at[3];
    const struct unc_ref *sum = &call->at[5];
    UNC_TRY(unc_require_float(x1));
    UNC_TRY(unc_require_same_type(x2, x1));
    UNC_TRY(unc_require_same_type(sum, x1));
    UNC_TRY(unc_require_shape(x2, x1->rank, x1->shape));
    UNC_TRY(unc_require_shape(sum, x1->rank, x1->shape));
    for (int i = 0; i < 2; i++) {
        unc_allow_same(call->plan, sum, &call->at[i]);
        unc_allow_same(call->plan, y, &call->at[i]);
    }
    UNC_TRY(unc_op_add(call->plan, sum, x1, x2, unc_integer(1)));
    return rms_norm(call->plan, sum, &call->at[2], y, &call->at[4], epsilon);
}

aclnnStatus aclnnAddRmsNormGetWorkspaceSize(const aclTensor *x1, const aclTensor *x2,
                                            const aclTensor *gamma, double epsilon,
                                            const aclTensor *yOut, const aclTensor *rstdOut,
                                            const aclTensor *xOut, uint64_t *workspaceSize,
                                            aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x1), UNC_IN(x2), UNC_IN(gamma), UNC_OUT(yOut), UNC_OUT_OR_NULL(rstdOut),
              UNC_OUT(xOut));
    return UNC_END(&call, add_rms_norm(&call, epsilon));
}
UNC_SECOND_PHASE(aclnnAddRmsNorm)

static unc_status rope(struct unc_call *call, int64_t mode) {
    const struct unc_ref *x = &call->at[0], *out = &call->at[3];
    if (mode != 0 && mode != 1) {
        return unc_fail(UNC_INVALID,
                        "mode is %" PRId64 "; 0 (halves) and 1 (neighbours) are supported", mode);
    }
    UNC_TRY(unc_require_float(x));
    UNC_TRY(unc_require_same_type(out, x));
    unc_allow_same(call->plan, out, x);
    return unc_op_rope(call->plan, out, x, &call->at[1], &call->at[2],
                       mode ? UNC_ROTATE_PAIRS : UNC_ROTATE_HALVES);
}

aclnnStatus aclnnRotaryPositionEmbeddingGetWorkspaceSize(const aclTensor *x, const aclTensor *cos,
                                                         const aclTensor *sin, int64_t mode,
                                                         const aclTensor *out,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x), UNC_IN(cos), UNC_IN(sin), UNC_OUT(out));
    return UNC_END(&call, rope(&call, mode));
}
UNC_SECOND_PHASE(aclnnRotaryPositionEmbedding)
