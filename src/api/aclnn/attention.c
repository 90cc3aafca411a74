/* Exported: fused attention. */
#include <aclnnop/aclnn_fused_infer_attention_score_v2.h>
#include <inttypes.h>

#include "api/aclnn/call.h"
#include "base/handle.h"
#include "ops/fused_attention.h"

/* The tensor arguments that follow the two lists. */
enum { BIAS, MASK, TABLE = 9, OUT = 18, LSE, AFTER_LISTS };

static struct unc_lengths lengths_of(struct unc_call *call, const aclIntArray *handle,
                                     const char *name) {
    const struct unc_array *array = unc_call_integers(call, handle, name, false);
    return (struct unc_lengths){name, array->count, array->items};
}

static unc_status attend(struct unc_call *call, struct unc_fused_attention *given,
                         const aclTensorList *key, const aclIntArray *prefix_length,
                         int64_t precision) {
    const struct unc_ref *rest = &call->at[call->count - AFTER_LISTS];
    for (int i = MASK + 1; i < OUT; i++) {
        if (i != TABLE && unc_is_present(&rest[i])) {
            return unc_fail(UNC_UNSUPPORTED, "%s is not supported; it must be null", rest[i].name);
        }
    }
    if (prefix_length) {
        return unc_fail(UNC_UNSUPPORTED,
                        "actualSharedPrefixLenOptional is not supported; it must be null");
    }
    /* All four give the most precise result, with zeros for a query that sees nothing. */
    if (precision < 0 || precision > 3) {
        return unc_fail(UNC_INVALID, "innerPrecise is %" PRId64 "; 0 to 3 are allowed", precision);
    }
    UNC_TRY(unc_require(given->layout, "inputLayout"));
    const struct unc_array *keys = unc_handle_peek(UNC_KIND_TENSOR_LIST, key);
    int members = (int)keys->count, values = call->count - AFTER_LISTS - 1 - members;
    if (members == 0 || values != members) {
        return unc_fail(
            UNC_SHAPE,
            "key has %d members and value %d; they need the same number, and one at least", members,
            values);
    }
    given->query = &call->at[0];
    given->keys = &call->at[1];
    given->values = &call->at[1 + members];
    given->members = members;
    given->bias = &rest[BIAS];
    given->mask = &rest[MASK];
    given->table = &rest[TABLE];
    given->out = &rest[OUT];
    given->lse = &rest[LSE];
    return unc_op_fused_attention(call->plan, given);
}

aclnnStatus aclnnFusedInferAttentionScoreV2GetWorkspaceSize(
    const aclTensor *query, const aclTensorList *key, const aclTensorList *value,
    const aclTensor *pseShiftOptional, const aclTensor *attenMaskOptional,
    const aclIntArray *actualSeqLengthsOptional, const aclIntArray *actualSeqLengthsKvOptional,
    const aclTensor *deqScale1Optional, const aclTensor *quantScale1Optional,
    const aclTensor *deqScale2Optional, const aclTensor *quantScale2Optional,
    const aclTensor *quantOffset2Optional, const aclTensor *antiquantScaleOptional,
    const aclTensor *antiquantOffsetOptional, const aclTensor *blockTableOptional,
    const aclTensor *queryPaddingSizeOptional, const aclTensor *kvPaddingSizeOptional,
    const aclTensor *keyAntiquantScaleOptional, const aclTensor *keyAntiquantOffsetOptional,
    const aclTensor *valueAntiquantScaleOptional, const aclTensor *valueAntiquantOffsetOptional,
    const aclTensor *keySharedPrefixOptional, const aclTensor *valueSharedPrefixOptional,
    const aclIntArray *actualSharedPrefixLenOptional, int64_t numHeads, double scaleValue,
    int64_t preTokens, int64_t nextTokens, char *inputLayout, int64_t numKeyValueHeads,
    int64_t sparseMode, int64_t innerPrecise, int64_t blockSize, int64_t antiquantMode,
    bool softmaxLseFlag, int64_t keyAntiquantMode, int64_t valueAntiquantMode,
    const aclTensor *attentionOut, const aclTensor *softmaxLse, uint64_t *workspaceSize,
    aclOpExecutor **executor) {
    (void)antiquantMode, (void)keyAntiquantMode, (void)valueAntiquantMode; /* of refused tensors */
    /* Without the flag, callers pass a placeholder. */
    softmaxLse = softmaxLseFlag ? softmaxLse : NULL;
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(query), UNC_IN_LIST(key), UNC_IN_LIST(value),
              UNC_IN_OR_NULL(pseShiftOptional), UNC_IN_OR_NULL(attenMaskOptional),
              UNC_IN_OR_NULL(deqScale1Optional), UNC_IN_OR_NULL(quantScale1Optional),
              UNC_IN_OR_NULL(deqScale2Optional), UNC_IN_OR_NULL(quantScale2Optional),
              UNC_IN_OR_NULL(quantOffset2Optional), UNC_IN_OR_NULL(antiquantScaleOptional),
              UNC_IN_OR_NULL(antiquantOffsetOptional), UNC_IN_OR_NULL(blockTableOptional),
              UNC_IN_OR_NULL(queryPaddingSizeOptional), UNC_IN_OR_NULL(kvPaddingSizeOptional),
              UNC_IN_OR_NULL(keyAntiquantScaleOptional), UNC_IN_OR_NULL(keyAntiquantOffsetOptional),
              UNC_IN_OR_NULL(valueAntiquantScaleOptional),
              UNC_IN_OR_NULL(valueAntiquantOffsetOptional), UNC_IN_OR_NULL(keySharedPrefixOptional),
              UNC_IN_OR_NULL(valueSharedPrefixOptional), UNC_OUT(attentionOut),
              UNC_TENSOR(softmaxLse, softmaxLseFlag ? UNC_WRITE : UNC_WRITE | UNC_MAY_BE_NULL));
    struct unc_fused_attention given = {.layout = inputLayout,
                                        .heads = numHeads,
                                        .key_heads = numKeyValueHeads,
                                        .page_size = blockSize,
                                        .scale = scaleValue,
                                        .mode = sparseMode,
                                        .before = preTokens,
                                        .after = nextTokens};
    given.query_lengths = lengths_of(&call, actualSeqLengthsOptional, "actualSeqLengthsOptional");
    given.key_lengths = lengths_of(&call, actualSeqLengthsKvOptional, "actualSeqLengthsKvOptional");
    return UNC_END(&call, attend(&call, &given, key, actualSharedPrefixLenOptional, innerPrecise));
}
UNC_SECOND_PHASE(aclnnFusedInferAttentionScoreV2)
