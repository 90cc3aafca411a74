/* Exported: the two forms of layer normalisation. */
#include <aclnnop/aclnn_layer_norm.h>

#include "api/aclnn/executor.h"
#include "api/aclnn/object.h"
#include "ops/layer_norm.h"
#include "runtime/runtime.h"

static unc_status plan_norm(const char *call, bool fast, const aclTensor *input,
                            const aclIntArray *normalizedShape, const aclTensor *weight,
                            const aclTensor *bias, double eps, const aclTensor *out,
                            const aclTensor *mean, const aclTensor *rstd, uint64_t *workspaceSize,
                            aclOpExecutor **executor) {
    const struct unc_first_phase phase = {
        call,
        workspaceSize,
        executor,
        {
            [UNC_LN_X] = {"input", input, UNC_REQUIRED},
            [UNC_LN_WEIGHT] = {"weightOptional", weight, UNC_OPTIONAL},
            [UNC_LN_BIAS] = {"biasOptional", bias, UNC_OPTIONAL},
            [UNC_LN_Y] = {"out", out, UNC_REQUIRED},
            [UNC_LN_MEAN] = {"meanOutOptional", mean, UNC_OPTIONAL},
            [UNC_LN_RSTD] = {"rstdOutOptional", rstd, UNC_OPTIONAL},
        }};
    struct unc_operands operands;
    const struct unc_array *row;
    UNC_TRY(unc_require(input, "input"));
    UNC_TRY(unc_require(normalizedShape, "normalizedShape"));
    UNC_TRY(unc_first_phase_read(&phase, &operands));
    UNC_TRY(unc_int_array_find(&row, normalizedShape, "normalizedShape"));
    if (fast) {
        const struct unc_chip *chip;
        UNC_TRY(unc_runtime_chip(&chip));
        if (unc_chip_require(chip, UNC_HAS_FAST_LAYER_NORM, "aclnnFastLayerNorm") != UNC_OK) {
            return unc_fail(UNC_CHIP, "%s, and aclnnLayerNorm on every chip", unc_pending());
        }
    }
    struct unc_plan *plan;
    const struct unc_layer_norm settings = {row->items, row->count, eps, fast};
    UNC_TRY(unc_op_layer_norm(&plan, operands.slots, &settings));
    return unc_first_phase_end(&phase, &operands, plan);
}

aclnnStatus aclnnLayerNormGetWorkspaceSize(
    const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional,
    const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional,
    aclTensor *rstdOutOptional, uint64_t *workspaceSize, aclOpExecutor **executor) {
    return UNC_ACLNN(plan_norm(__func__, false, input, normalizedShape, weightOptional,
                               biasOptional, eps, out, meanOutOptional, rstdOutOptional,
                               workspaceSize, executor));
}
UNC_SECOND_PHASE(aclnnLayerNorm)

aclnnStatus aclnnFastLayerNormGetWorkspaceSize(
    const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional,
    const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional,
    aclTensor *rstdOutOptional, uint64_t *workspaceSize, aclOpExecutor **executor) {
    return UNC_ACLNN(plan_norm(__func__, true, input, normalizedShape, weightOptional, biasOptional,
                               eps, out, meanOutOptional, rstdOutOptional, workspaceSize,
                               executor));
}
UNC_SECOND_PHASE(aclnnFastLayerNorm)
