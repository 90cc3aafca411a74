/* The first phase of an aclnn operator. It reads the arguments, has src/ops fill a plan, and hands
 * out an executor. A call keeps its first failure, and the operator is not asked after one:
 *
 *     struct unc_call call;
 *     UNC_BEGIN(&call, UNC_IN(self), UNC_IN(other), UNC_OUT_OR_SAME(out));
 *     struct unc_scalar factor = UNC_SCALAR(&call, alpha);
 *     return UNC_END(&call, unc_op_add(call.plan, &call.at[2], &call.at[0], &call.at[1], factor));
 */
#ifndef UNC_API_ACLNN_CALL_H
#define UNC_API_ACLNN_CALL_H

#include "api/aclnn/executor.h"
#include "api/aclnn/object.h"
#include "ops/ref.h"

/* These go with an unc_access. */
enum {
    UNC_MAY_BE_NULL = 4,
    UNC_MAY_BE_INPUT = 8, /* the very same tensor as any input */
    UNC_IS_WEIGHT = 16,   /* may be ACL_INT4, or marked NZ with flat storage */
    UNC_IS_LIST = 32      /* an aclTensorList, whose members each get a ref */
};

struct unc_argument {
    const char *name;
    const void *handle;
    unsigned use;
};

#define UNC_TENSOR(argument, use)                                                                  \
    { #argument, (argument), (use) }
#define UNC_IN(argument) UNC_TENSOR(argument, UNC_READ)
#define UNC_IN_OR_NULL(argument) UNC_TENSOR(argument, UNC_READ | UNC_MAY_BE_NULL)
#define UNC_IN_LIST(argument) UNC_TENSOR(argument, UNC_READ | UNC_IS_LIST)
#define UNC_IN_WEIGHT(argument) UNC_TENSOR(argument, UNC_READ | UNC_IS_WEIGHT)
#define UNC_IN_OUT(argument) UNC_TENSOR(argument, UNC_UPDATE)
#define UNC_OUT(argument) UNC_TENSOR(argument, UNC_WRITE)
#define UNC_OUT_OR_NULL(argument) UNC_TENSOR(argument, UNC_WRITE | UNC_MAY_BE_NULL)
#define UNC_OUT_OR_SAME(argument) UNC_TENSOR(argument, UNC_WRITE | UNC_MAY_BE_INPUT)

/* What every first phase is given. */
struct unc_phase {
    const char *name; /* a literal */
    const void *site;
    uint64_t *workspace_size;
    aclOpExecutor **executor;
};

/* For a function with the vendor's names for those parameters. */
#define UNC_PHASE ((struct unc_phase){__func__, UNC_SITE, workspaceSize, executor})

struct unc_call {
    struct unc_phase phase;
    unc_status status;
    struct unc_plan *plan;
    struct unc_executor *made;
    int count;                         /* of refs */
    struct unc_ref at[UNC_PLAN_SLOTS]; /* in the order of the arguments */
};

/* The arguments are the tensors in the operator's order, and end with a null name. */
void unc_call_begin(struct unc_call *call, struct unc_phase phase,
                    const struct unc_argument *arguments);

#define UNC_BEGIN_PHASE(call, phase, ...)                                                          \
    unc_call_begin(call, phase, (const struct unc_argument[]){__VA_ARGS__, {0}})
#define UNC_BEGIN(call, ...) UNC_BEGIN_PHASE(call, UNC_PHASE, __VA_ARGS__)

/* After a failure these give an absent scalar or an empty array. So do they for an allowed null. */
struct unc_scalar unc_call_scalar(struct unc_call *call, const aclScalar *handle, const char *name,
                                  bool required);
const struct unc_array *unc_call_integers(struct unc_call *call, const aclIntArray *handle,
                                          const char *name, bool required);

#define UNC_SCALAR(call, argument) unc_call_scalar(call, argument, #argument, true)
#define UNC_SCALAR_OR_NULL(call, argument) unc_call_scalar(call, argument, #argument, false)
#define UNC_INTEGERS(call, argument) unc_call_integers(call, argument, #argument, true)
#define UNC_INTEGERS_OR_NULL(call, argument) unc_call_integers(call, argument, #argument, false)

/* Checks the known addresses and hands out the executor, or publishes the failure. */
aclnnStatus unc_call_end(struct unc_call *call, unc_status planned);

#define UNC_END(call, planned)                                                                     \
    unc_call_end(call, (call)->status == UNC_OK ? (planned) : (call)->status)

#endif
