/* Executors: a plan and its addresses, between an aclnn operator's two phases. An executor owns
 * copies of everything. The second phase is the same for all operators. */
#ifndef UNC_API_ACLNN_EXECUTOR_H
#define UNC_API_ACLNN_EXECUTOR_H

#include <aclnn/acl_meta.h>

#include "api/result.h"
#include "prim/plan.h"
#include "runtime/launch.h"

/* One block from malloc. */
struct unc_executor {
    struct unc_plan *plan;
    bool repeatable;
    uint64_t workspace_size;   /* as phase one reported */
    const aclTensor **tensors; /* of each slot; only compared, as they may be gone */
    struct unc_binding bindings[];
};

/* Null, with the pending sentence set, if there is no memory. */
struct unc_executor *unc_executor_new(int slot_count);

unc_status unc_second_phase(aclOpExecutor *executor, aclrtStream stream,
                            struct unc_request request);

#define UNC_SECOND_PHASE(name)                                                                     \
    aclnnStatus name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,             \
                     aclrtStream stream) {                                                         \
        return UNC_ACLNN(unc_second_phase(                                                         \
            executor, stream,                                                                      \
            (struct unc_request){__func__, UNC_SITE, workspace, workspaceSize, 0}));               \
    }

#endif
