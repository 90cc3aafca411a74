/* The library's record of an atb::Operation, which is the user's own if it has no parameters. A
 * graph holds its nodes' records, so it can tell that one was destroyed. */
#ifndef UNC_API_ATB_OPERATION_H
#define UNC_API_ATB_OPERATION_H

#include <pthread.h>

#include "api/atb/registry.h"
#include "api/atb/run.h"

struct unc_atb_operation {
    struct unc_atb_object object;
    atomic_int holders;
    atomic_int owners; /* nodes of live graphs, the last of which destroys it */

    /* Written under the registry's lock, and compared without it with what a run was set up for. */
    struct unc_atb_param *_Atomic param;
    _Atomic uint32_t stream_id;
    atomic_bool destroyed;

    pthread_mutex_t lock; /* guards the rest, through a whole Setup or Execute */
    struct unc_atb_run run;
    struct uncannyAtbTensor *given; /* room for a pack's tensors, side by side */
    bool ready;                     /* the latest Setup succeeded */
};

/* Holds the operation, and its parameters as unc_atb_param_of does. Needs the registry's lock. */
unc_status unc_atb_operation_find(struct unc_atb_operation **operation,
                                  struct unc_atb_param **param, const void *address);
void unc_atb_operation_drop(struct unc_atb_operation *operation); /* null is allowed */

/* Its parameters, held; null for a user's own operation, or a destroyed one. */
struct unc_atb_param *unc_atb_param_of(struct unc_atb_operation *operation);

#endif
