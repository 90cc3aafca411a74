/* Putting work on a stream. On a failure nothing has been queued or written. */
#ifndef UNC_RUNTIME_LAUNCH_H
#define UNC_RUNTIME_LAUNCH_H

#include <stddef.h>

#include "prim/plan.h"

/* Checks the addresses that are already known, as phase one does. A null one is passed over. */
unc_status unc_launch_check(const struct unc_plan *plan, const struct unc_binding *bindings);

/* The workspace that an operator asks for: none, unless checking. */
uint64_t unc_workspace_size(void);

/* A second phase. The workspace is looked at only while checking, and only if some is needed. */
struct unc_request {
    const char *name; /* lasts for ever; null is that of the call */
    const void *site;
    void *workspace;
    uint64_t workspace_size, workspace_needed;
};

/* Refuses and reports a workspace that is missing (UNC_NULL, UNC_ADDRESS) or short (UNC_SIZE). */
unc_status unc_launch_check_workspace(const struct unc_request *request);

/* Checks that and the addresses, and queues the plan. */
unc_status unc_launch_operator(struct unc_plan *plan, const struct unc_binding *bindings,
                               void *stream, const struct unc_request *request);

/* The same with no workspace. `site` is the user's call, for later messages. */
unc_status unc_launch_plan(struct unc_plan *plan, const struct unc_binding *bindings, void *stream,
                           const void *site);

/* Checks the addresses, which are all borrowed, and runs the plan here and now. */
unc_status unc_launch_now(struct unc_plan *plan, const struct unc_binding *bindings);

/* The same for borrowed memory of a GPU: enqueues the plan on a CUDA stream of the user's. */
unc_status unc_launch_on_gpu(const struct unc_plan *plan, const struct unc_binding *bindings,
                             int gpu, void *stream, bool wait);

/* Host code that runs in stream order, such as an Ascend C kernel. */
struct unc_host_step {
    const char *name; /* a literal */
    int64_t blocks;
    const void *site;
    /* Runs with a seat of the pool. A failure, with the pending sentence of the thread that called
     * this, is kept for the stream's next synchronise, which adds the task's number and site. */
    unc_status (*run)(void *argument);
    void (*release)(void *argument); /* after the last `run`; only if the launch succeeded */
    void *argument;
};

unc_status unc_launch_host_step(const struct unc_host_step *step, void *stream);

#endif
