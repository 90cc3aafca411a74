/* What an operation needs of an ATB context. */
#ifndef UNC_API_ATB_CONTEXT_H
#define UNC_API_ATB_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

struct unc_atb_target {
    uint32_t stream_id; /* for operations that have none of their own */
    bool only_check;    /* this thread does the first half of a split launch */
    bool synchronize;   /* the user's environment asks for a wait after each operation */
};

/* Needs the registry's lock. */
unc_status unc_atb_target_of(const void *context, struct unc_atb_target *target);

/* A stream of the context's, which must be live. Takes the lock. */
unc_status unc_atb_stream_of(const void *context, uint32_t id, void **stream);

/* The node whose user's operation this thread is in. What that launches goes to the node's stream.
 */
struct unc_atb_caller {
    const void *context;
    uint32_t stream_id;
};

/* Gives the former one, to be put back. */
struct unc_atb_caller unc_atb_set_caller(struct unc_atb_caller caller);

#endif
