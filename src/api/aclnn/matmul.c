/* Exported: aclnn's matrix products. */
#include <aclnnop/aclnn_batch_matmul.h>
#include <aclnnop/aclnn_matmul.h>
#include <aclnnop/aclnn_mm.h>
#include <aclnnop/aclnn_mv.h>
#include <aclnnop/aclnn_trans_matmul_weight.h>
#include <aclnnop/aclnn_weight_quant_batch_matmul_v2.h>

#include "api/aclnn/call.h"
#include "base/arithmetic.h"
#include "ops/matmul.h"

enum { ANY_RANK = 0 };

/* The call's refs are the two inputs and the output. */
static unc_status plan_product(struct unc_call *call, int left_rank, int right_rank, int cube) {
    const struct unc_ref *left = &call->at[0], *right = &call->at[1];
    if (left_rank != ANY_RANK) {
        UNC_TRY(unc_require_rank(left, left_rank, left_rank));
        UNC_TRY(unc_require_rank(right, right_rank, right_rank));
    }
    UNC_TRY(unc_apply_cube_math(call->plan, cube, left, right));
    return unc_op_matmul(call->plan, &call->at[2], left, right);
}

static aclnnStatus product(struct unc_phase phase, const aclTensor *self, const aclTensor *mat2,
                           const aclTensor *out, int rank, int cube) {
    struct unc_call call;
    UNC_BEGIN_PHASE(&call, phase, UNC_IN(self), UNC_IN_WEIGHT(mat2), UNC_OUT(out));
    return UNC_END(&call, plan_product(&call, rank, rank, cube));
}

aclnnStatus aclnnMmGetWorkspaceSize(const aclTensor *self, const aclTensor *mat2, aclTensor *out,
                                    int8_t cubeMathType, uint64_t *workspaceSize,
                                    aclOpExecutor **executor) {
    return product(UNC_PHASE, self, mat2, out, 2, cubeMathType);
}
UNC_SECOND_PHASE(aclnnMm)

aclnnStatus aclnnBatchMatMulGetWorkspaceSize(const aclTensor *self, const aclTensor *mat2,
                                             aclTensor *out, int8_t cubeMathType,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    return product(UNC_PHASE, self, mat2, out, 3, cubeMathType);
}
UNC_SECOND_PHASE(aclnnBatchMatMul)

aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor *self, const aclTensor *mat2,
                                        aclTensor *out, int8_t cubeMathType,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    return product(UNC_PHASE, self, mat2, out, ANY_RANK, cubeMathType);
}
UNC_SECOND_PHASE(aclnnMatmul)

aclnnStatus aclnnMvGetWorkspaceSize(const aclTensor *self, const aclTensor *vec, aclTensor *out,
                                    int8_t cubeMathType, uint64_t *workspaceSize,
                                    aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(vec), UNC_OUT(out));
    return UNC_END(&call, plan_product(&call, 2, 1, cubeMathType));
}
UNC_SECOND_PHASE(aclnnMv)

static unc_status plan_quantised(struct unc_call *call, int group) {
    enum { X, WEIGHT, SCALE, OFFSET, QUANT_SCALE, QUANT_OFFSET, BIAS, Y };
    const struct unc_ref *at = call->at;
    for (int i = QUANT_SCALE; i <= QUANT_OFFSET; i++) {
        if (unc_is_present(&at[i])) {
            return unc_fail(UNC_UNSUPPORTED,
                            "%s is given, but a quantised output is not supported; pass null",
                            at[i].name);
        }
    }
    if (at[WEIGHT].dtype != UNC_I8 && at[WEIGHT].dtype != UNC_I4) {
        return unc_fail(UNC_DTYPE, "weight has type %s; ACL_INT8 and ACL_INT4 are allowed",
                        unc_dtype_name(at[WEIGHT].dtype));
    }
    UNC_TRY(unc_require_float(&at[X]));
    UNC_TRY(unc_require_float(&at[BIAS]));
    UNC_TRY(unc_require_same_type(&at[Y], &at[X]));
    UNC_TRY(unc_require_rank(&at[X], 2, 2));
    UNC_TRY(unc_require_rank(&at[WEIGHT], 2, 2));
    if (group < 0) {
        return unc_fail(UNC_INVALID, "antiquantGroupSize is %d; it must not be negative", group);
    }
    const struct unc_linear linear = {
        .scale = &at[SCALE], .offset = &at[OFFSET], .group = group, .bias = &at[BIAS]};
    return unc_op_linear(call->plan, &at[Y], &at[X], &at[WEIGHT], &linear);
}

aclnnStatus aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
    const aclTensor *x, const aclTensor *weight, const aclTensor *antiquantScale,
    const aclTensor *antiquantOffsetOptional, const aclTensor *quantScaleOptional,
    const aclTensor *quantOffsetOptional, const aclTensor *biasOptional, int antiquantGroupSize,
    const aclTensor *y, uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(x), UNC_IN_WEIGHT(weight), UNC_IN(antiquantScale),
              UNC_IN_OR_NULL(antiquantOffsetOptional), UNC_IN_OR_NULL(quantScaleOptional),
              UNC_IN_OR_NULL(quantOffsetOptional), UNC_IN_OR_NULL(biasOptional), UNC_OUT(y));
    return UNC_END(&call, plan_quantised(&call, antiquantGroupSize));
}
UNC_SECOND_PHASE(aclnnWeightQuantBatchMatmulV2)

/* The manual leaves out f32, which ggml passes all the same. */
static unc_status check_weight(const struct unc_ref *weight) {
    if (weight->dtype != UNC_I8 && !unc_dtype_is_float(weight->dtype)) {
        return unc_fail(UNC_DTYPE, "the weight has type %s; a float type or ACL_INT8 is required",
                        unc_dtype_name(weight->dtype));
    }
    return unc_require_rank(weight, 2, UNC_MAX_RANK);
}

/* The plan has no step: products read a weight through its strides, whatever its format says. */
aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor *mmWeightRef, uint64_t *workspaceSize,
                                                   aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(mmWeightRef));
    return UNC_END(&call, check_weight(&call.at[0]));
}
UNC_SECOND_PHASE(aclnnTransMatmulWeight)

/* A tile has 16 rows of 16 elements, or of 32 if those are bytes. */
static unc_status count_tiled(const aclIntArray *handle, unc_dtype dtype, uint64_t *count) {
    const struct unc_array *shape;
    struct unc_view view;
    UNC_TRY(unc_require(handle, "tensorShape"));
    UNC_TRY(unc_require(count, "weightTensorSize"));
    UNC_TRY(unc_int_array_find(&shape, handle, "tensorShape"));
    UNC_TRY(check_weight(&(struct unc_ref){.dtype = dtype, .rank = 2}));
    UNC_TRY(unc_view_make(&view, "tensorShape", dtype, shape->count, shape->items, NULL));
    if (view.rank < 2 || view.count == 0) {
        return unc_fail(UNC_SHAPE, "tensorShape is %s; two or more positive extents are required",
                        unc_shape_text(view.rank, view.shape).text);
    }
    int64_t *last = &view.shape[view.rank - 1];
    last[-1] = unc_round_up(last[-1], 16);
    last[0] = unc_round_up(last[0], dtype == UNC_I8 ? 32 : 16);
    struct unc_view tiled;
    UNC_TRY(unc_view_make(&tiled, "tensorShape", dtype, shape->count, view.shape, NULL));
    *count = (uint64_t)tiled.count;
    return UNC_OK;
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize) {
    return UNC_ACLNN(count_tiled(tensorShape, (unc_dtype)dataType, weightTensorSize));
}
