/* ATB's ReshapeAndCacheOperation. Its inputs are the new keys and values, their caches, and a slot
 * for each token; with the values bypassed, there is one of each. */
#include "api/atb/family.h"
#include "ops/index.h"

enum { V_BYPASS = 1 };

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbReshapeAndCache *user = given;
    UNC_TRY(unc_atb_check_mode("compressType", user->compressType, "COMPRESS_TYPE_",
                               "UNDEFINED KVHEAD KVHEAD_ROPE", 1));
    UNC_TRY(unc_atb_check_mode("kvCacheCfg", user->kvCacheCfg, "K_CACHE_V_",
                               "CACHE BYPASS CACHE_NZ", UNC_ATB_FIRST(2)));
    int caches = user->kvCacheCfg == V_BYPASS ? 1 : 2;
    param->inputs = 2 * caches + 1;
    param->outputs = caches;
    param->updated = UNC_ATB_FIRST(caches) << caches;
    return UNC_OK;
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_atb_tensors *tensors,
                        struct uncannyAtbDesc *outputs) {
    const struct unc_ref *caches = &tensors->in[param->outputs];
    const struct unc_ref *slots = &tensors->in[param->inputs - 1];
    UNC_TRY(unc_require_type(slots, UNC_I32));
    UNC_TRY(unc_require_rank(slots, 1, 1));
    for (int i = 0; i < param->outputs; i++) {
        const struct unc_ref *tokens = &tensors->in[i];
        UNC_TRY(unc_require_same_type(&caches[i], tokens));
        UNC_TRY(unc_require_rank(tokens, 3, 3));
        UNC_TRY(unc_require_rank(&caches[i], 4, 4));
        UNC_TRY(unc_require_shape(slots, 1, tokens->shape));
        /* As many slots in both, so that one which is out of range changes neither. */
        const int64_t shape[] = {caches[0].shape[0], caches[0].shape[1], tokens->shape[1],
                                 tokens->shape[2]};
        UNC_TRY(unc_require_shape(&caches[i], 4, shape));
        unc_atb_describe(&outputs[i], &caches[i]);
    }
    return UNC_OK;
}

static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    for (int i = 0; i < param->outputs; i++) {
        const struct unc_ref *cache = &tensors->out[i];
        int64_t shape[] = {0, cache->shape[2], cache->shape[3]};
        UNC_TRY(unc_extent(&shape[0], cache->shape[0], cache->shape[1], 0, cache->name));
        const struct unc_ref rows = unc_atb_relabel(cache, 3, shape);
        UNC_TRY(
            unc_op_scatter(plan, &rows, 0, &tensors->in[param->inputs - 1], &tensors->in[i], true));
    }
    return UNC_OK;
}

const struct unc_atb_family unc_atb_reshape_and_cache = {.name = "ReshapeAndCacheOperation",
                                                         .size = sizeof(struct unc_atb_param),
                                                         .read = read_param,
                                                         .infer = infer,
                                                         .plan = make_plan};
