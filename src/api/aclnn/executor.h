/* The two phases of an aclnn operator. The first reads its arguments, has src/ops make a plan, and
 * hands out an executor that owns copies of everything. The second is the same for all. */
#ifndef UNC_API_ACLNN_EXECUTOR_H
#define UNC_API_ACLNN_EXECUTOR_H

#include <aclnn/acl_meta.h>

#include "api/result.h"
#include "prim/plan.h"

struct unc_tensor_argument {
    const char *name;
    const aclTensor *handle;
    enum { UNC_REQUIRED, UNC_OPTIONAL } need;
};

/* The arguments that every first phase has. */
struct unc_first_phase {
    const char *call; /* the first phase's name, which lasts */
    uint64_t *workspace_size;
    aclOpExecutor **executor;
    struct unc_tensor_argument tensors[UNC_PLAN_SLOTS]; /* inputs, then outputs */
};

struct unc_operands {
    struct unc_slot slots[UNC_PLAN_SLOTS];
    struct unc_binding bindings[UNC_PLAN_SLOTS];
};

/* Checks for nulls, and then turns the tensors into slots and bindings. */
unc_status unc_first_phase_read(const struct unc_first_phase *phase, struct unc_operands *operands);

/* Checks the known addresses and hands out the executor. Takes the plan over in any case. */
unc_status unc_first_phase_end(const struct unc_first_phase *phase,
                               const struct unc_operands *operands, struct unc_plan *plan);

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
