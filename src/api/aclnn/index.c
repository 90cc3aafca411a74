/* Exported: operators that pick positions of a dimension. */
#include <aclnnop/aclnn_gather_v2.h>
#include <aclnnop/aclnn_index_copy.h>
#include <aclnnop/aclnn_index_fill_tensor.h>
#include <aclnnop/aclnn_index_select.h>
#include <aclnnop/aclnn_upsample_nearest_2d.h>

#include "api/aclnn/integers.h"
#include "ops/index.h"

static unc_status select_positions(struct unc_plan *plan, const struct unc_ref *out,
                                   const struct unc_ref *table, int64_t dim,
                                   const struct unc_ref *index) {
    UNC_TRY(unc_require_rank(index, 0, 1));
    const struct unc_ref line = index->rank ? *index : unc_insert_axis(index, 0, 1, 0);
    return unc_op_gather(plan, out, table, dim, &line, 0);
}

aclnnStatus aclnnGatherV2GetWorkspaceSize(const aclTensor *self, int64_t dim,
                                          const aclTensor *index, aclTensor *out,
                                          uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(index), UNC_OUT(out));
    return UNC_END(&call, unc_op_gather(call.plan, &call.at[2], &call.at[0], dim, &call.at[1], 0));
}
UNC_SECOND_PHASE(aclnnGatherV2)

aclnnStatus aclnnIndexSelectGetWorkspaceSize(const aclTensor *self, int64_t dim,
                                             const aclTensor *index, aclTensor *out,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_IN(index), UNC_OUT(out));
    return UNC_END(&call, select_positions(call.plan, &call.at[2], &call.at[0], dim, &call.at[1]));
}
UNC_SECOND_PHASE(aclnnIndexSelect)

aclnnStatus aclnnInplaceIndexCopyGetWorkspaceSize(aclTensor *selfRef, int64_t dim,
                                                  const aclTensor *index, const aclTensor *source,
                                                  uint64_t *workspaceSize,
                                                  aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_OUT(selfRef), UNC_IN(index), UNC_IN(source));
    return UNC_END(&call,
                   unc_op_scatter(call.plan, &call.at[0], dim, &call.at[1], &call.at[2], false));
}
UNC_SECOND_PHASE(aclnnInplaceIndexCopy)

aclnnStatus aclnnInplaceIndexFillTensorGetWorkspaceSize(aclTensor *selfRef, int64_t dim,
                                                        const aclIntArray *index,
                                                        const aclScalar *value,
                                                        uint64_t *workspaceSize,
                                                        aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN_OUT(selfRef));
    const struct unc_integers positions = UNC_LIST(&call, index);
    const struct unc_scalar filler = UNC_SCALAR(&call, value);
    return UNC_END(&call, unc_op_fill_positions(call.plan, &call.at[0], dim, positions, filler));
}
UNC_SECOND_PHASE(aclnnInplaceIndexFillTensor)

aclnnStatus aclnnUpsampleNearest2dGetWorkspaceSize(const aclTensor *self,
                                                   const aclIntArray *outputSize, aclTensor *out,
                                                   uint64_t *workspaceSize,
                                                   aclOpExecutor **executor) {
    struct unc_call call;
    UNC_BEGIN(&call, UNC_IN(self), UNC_OUT(out));
    const struct unc_integers size = UNC_LIST(&call, outputSize);
    return UNC_END(&call, unc_op_upsample(call.plan, &call.at[1], &call.at[0], size));
}
UNC_SECOND_PHASE(aclnnUpsampleNearest2d)
