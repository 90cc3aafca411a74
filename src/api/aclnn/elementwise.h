/* What the first phases of the element-wise operators share. */
#ifndef UNC_API_ACLNN_ELEMENTWISE_H
#define UNC_API_ACLNN_ELEMENTWISE_H

#include "api/aclnn/call.h"

#define UNC_IN_OUT_OR_SAME(argument) UNC_TENSOR(argument, UNC_UPDATE | UNC_MAY_BE_INPUT)

/* Along an axis where no tensor moves, every result is the same and is written once, so an output
 * may stand still there. Axes are matched from the last. Gives `planned` back. */
static inline unc_status unc_call_allow_repeats(struct unc_call *call, unc_status planned) {
    int rank = 0;
    for (int i = 0; i < call->count; i++) {
        rank = call->plan->slots[i].access & UNC_WRITE ? call->at[i].rank : rank;
    }
    unsigned moving = 0;
    for (const struct unc_ref *ref = call->at; ref < call->at + call->count; ref++) {
        for (int back = 1; back <= rank && back <= ref->rank; back++) {
            moving |= (unsigned)(ref->stride[ref->rank - back] != 0) << (rank - back);
        }
    }
    call->plan->repeats = ~moving & ((1U << rank) - 1);
    return planned;
}

#define UNC_END_MAP(call, planned) UNC_END(call, unc_call_allow_repeats(call, planned))

#endif
