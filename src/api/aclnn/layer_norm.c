/* Exported: the two forms of layer normalisation. */
#include <aclnnop/aclnn_layer_norm.h>

#include "api/aclnn/call.h"
#include "ops/layer_norm.h"
#include "runtime/runtime.h"

static unc_status plan_norm(struct unc_call *call, const struct unc_layer_norm *settings) {
    if (settings->fast) {
        const struct unc_chip *chip;
        UNC_TRY(unc_runtime_chip(&chip));
        if (unc_chip_require(chip, UNC_HAS_FAST_LAYER_NORM, "aclnnFastLayerNorm") != UNC_OK) {
            return unc_fail(UNC_CHIP, "%s, and aclnnLayerNorm on every chip", unc_pending());
        }
    }
    struct unc_plan *plan;
    return unc_call_adopt(call, unc_op_layer_norm(&plan, call->plan->slots, settings), &plan);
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
    const struct unc_layer_norm settings = {row->items, row->count, eps, fast};
    return UNC_END(&call, plan_norm(&call, &settings));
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
