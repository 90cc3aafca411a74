/* Exported: the two forms of layer normalisation, and group normalisation. */
#include <aclnnop/aclnn_group_norm.h>
#include <aclnnop/aclnn_layer_norm.h>

#include "api/aclnn/call.h"
#include "ops/layer_norm.h"
#include "runtime/runtime.h"

/* Of a call whose tensors are x, the weight, the bias, y, the mean and rstd. */
static struct unc_norm_operands operands_of(struct unc_call *call, double eps) {
    const struct unc_ref *at = call->at;
    unc_allow_same(call->plan, &at[3], &at[0]);
    return (struct unc_norm_operands){&at[3], &at[4], &at[5], &at[0], &at[1], &at[2], eps};
}

static unc_status plan_norm(struct unc_call *call, const struct unc_array *row, double eps,
                            bool fast) {
    if (fast) {
        const struct unc_chip *chip;
        UNC_TRY(unc_runtime_chip(&chip));
        if (unc_chip_require(chip, UNC_HAS_FAST_LAYER_NORM, "aclnnFastLayerNorm") != UNC_OK) {
            return unc_fail(UNC_CHIP, "%s, and aclnnLayerNorm on every chip", unc_pending());
        }
    }
    const struct unc_norm_operands operands = operands_of(call, eps);
    return unc_op_layer_norm(call->plan, &operands, row->count, row->items, fast);
}

static aclnnStatus layer_norm(struct unc_phase phase, bool fast, const aclTensor *input,
                              const aclIntArray *normalizedShape, const aclTensor *weightOptional,
                              const aclTensor *biasOptional, double eps, const aclTensor *out,
                              const aclTensor *meanOutOptional, const aclTensor *rstdOutOptional) {
    if (input && !normalizedShape) {
        return unc_result(UNC_API_ACLNN, phase.name, unc_require(NULL, "normalizedShape"));
    }
    struct unc_call call;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN(input), UNC_IN_OR_NULL(weightOptional),
                    UNC_IN_OR_NULL(biasOptional), UNC_OUT(out), UNC_OUT_OR_NULL(meanOutOptional),
                    UNC_OUT_OR_NULL(rstdOutOptional));
    const struct unc_array *row = UNC_INTEGERS(&call, normalizedShape);
    return UNC_END(&call, plan_norm(&call, row, eps, fast));
}

aclnnStatus aclnnLayerNormGetWorkspaceSize(
    const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional,
    const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional,
    aclTensor *rstdOutOptional, uint64_t *workspaceSize, aclOpExecutor **executor) {
    return layer_norm(UNC_PHASE, false, input, normalizedShape, weightOptional, biasOptional, eps,
                      out, meanOutOptional, rstdOutOptional);
}
UNC_SECOND_PHASE(aclnnLayerNorm)

aclnnStatus aclnnFastLayerNormGetWorkspaceSize(
    const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional,
    const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional,
    aclTensor *rstdOutOptional, uint64_t *workspaceSize, aclOpExecutor **executor) {
    return layer_norm(UNC_PHASE, true, input, normalizedShape, weightOptional, biasOptional, eps,
                      out, meanOutOptional, rstdOutOptional);
}
UNC_SECOND_PHASE(aclnnFastLayerNorm)

static unc_status group_norm(struct unc_call *call, const int64_t sizes[3], int64_t groups,
                             double eps) {
    const struct unc_norm_operands operands = operands_of(call, eps);
    const struct unc_ref *x = operands.x;
    UNC_TRY(unc_require_rank(x, 2, UNC_MAX_RANK - 1));
    if (sizes[0] != x->shape[0] || sizes[1] != x->shape[1] ||
        sizes[2] != unc_count_axes(x, 2, x->rank)) {
        return unc_fail(UNC_SHAPE, "N, C and HxW are %s, which do not describe %s, of shape %s",
                        unc_shape_text(3, sizes).text, x->name, unc_shape_of(x).text);
    }
    /* ggml-cann leaves a byte for each of their elements, so its two overlap. */
    call->plan->slots[operands.mean->slot].lenient = true;
    call->plan->slots[operands.rstd->slot].lenient = true;
    return unc_op_group_norm(call->plan, &operands, groups);
}

aclnnStatus aclnnGroupNormGetWorkspaceSize(const aclTensor *self, const aclTensor *gamma,
                                           const aclTensor *beta, int64_t N, int64_t C, int64_t HxW,
                                           int64_t group, double eps, aclTensor *out,
                                           aclTensor *meanOut, aclTensor *rstdOut,
                                           uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN_OR_NULL(gamma), UNC_IN_OR_NULL(beta), UNC_OUT(out),
              UNC_OUT(meanOut), UNC_OUT(rstdOut));
    return UNC_END(&call, group_norm(&call, (const int64_t[]){N, C, HxW}, group, eps));
}
UNC_SECOND_PHASE(aclnnGroupNorm)
