/* Executors: a plan and its addresses, between an aclnn operator's two phases. An executor owns
 * copies of everything. The second phase is the same for all operators. */
#ifndef UNC_API_ACLNN_EXECUTOR_H
#define UNC_API_ACLNN_EXECUTOR_H

#include <aclnn/acl_meta.h>

#include "api/result.h"
#include "prim/plan.h"

/* One block from malloc. */
struct unc_executor {
    struct unc_plan *plan;
    bool repeatable;
    const aclTensor **tensors; /* of each slot; only compared, as they may be gone */
    struct unc_binding bindings[];
};

/* Null, with the pending sentence set, if there is no memory. */
struct unc_executor *unc_executor_new(int slot_count);

unc_status unc_second_phase(const char *call, aclOpExecutor *executor, aclrtStream stream,
                            const void *site);

/* No operator needs a workspace, so whatever the user passes is left alone. */
#define UNC_SECOND_PHASE(name)                                                                     \
    aclnnStatus name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,             \
                     aclrtStream stream) {                                                         \
        (void)workspace, (void)workspaceSize;                                                      \
        return UNC_ACLNN(unc_second_phase(__func__, executor, stream, UNC_SITE));                  \
    }

#endif
