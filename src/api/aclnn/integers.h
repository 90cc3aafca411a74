/* An aclIntArray argument as src/ops takes it. See call.h. */
#ifndef UNC_API_ACLNN_INTEGERS_H
#define UNC_API_ACLNN_INTEGERS_H

#include "api/aclnn/call.h"
#include "ops/integers.h"

static inline struct unc_integers unc_call_list(struct unc_call *call, const aclIntArray *handle,
                                                const char *name, bool required) {
    const struct unc_array *array = unc_call_integers(call, handle, name, required);
    return (struct unc_integers){name, array->items, (int64_t)array->count};
}

#define UNC_LIST(call, argument) unc_call_list(call, argument, #argument, true)
#define UNC_LIST_OR_NULL(call, argument) unc_call_list(call, argument, #argument, false)

#endif
