#include "runtime/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/capture.h"
#include "runtime/memory.h"
#include "runtime/plugin.h"
#include "runtime/runtime.h"
#include "runtime/stage.h"
#include "runtime/stream.h"

enum { ANY_DEVICE = -1 };

struct plan_task {
    struct unc_task task;
    struct unc_plan *plan;
    struct unc_scratch *scratch; /* its stream's */
    struct unc_binding bindings[];
};

struct captured_plan {
    struct unc_captured work;
    struct unc_plan *plan;
    const void *site;
    struct unc_binding bindings[];
};

/* A host step, which a graph shares with its queued replays. */
struct shared_step {
    atomic_int holders;
    struct unc_host_step step;
};

struct host_task {
    struct unc_task task;
    struct shared_step *shared;
};

struct captured_step {
    struct unc_captured work;
    struct shared_step *shared;
};

static bool claims_device_memory(const struct unc_slot *slot, const struct unc_binding *binding) {
    return unc_slot_has_elements(slot) && binding->data && !binding->borrowed;
}

static unc_status check_operand(const struct unc_slot *slot, const struct unc_binding *binding,
                                int device) {
    const struct unc_allocation *allocation = unc_memory_at(binding->data);
    if (!allocation || allocation->device == UNC_PINNED) {
        return unc_fail(UNC_ADDRESS, "%s is %s; a tensor needs live memory from aclrtMalloc",
                        slot->name, unc_memory_text(binding->data).text);
    }
    if (device != ANY_DEVICE && !unc_device_reaches(device, allocation->device)) {
        return unc_fail(UNC_ADDRESS,
                        "%s is on device %d, but the stream is on device %d; copy it, or call "
                        "aclrtDeviceEnablePeerAccess",
                        slot->name, allocation->device, device);
    }
    return unc_memory_check_bounds(allocation, binding->data, binding->offset + slot->view.low,
                                   binding->offset + slot->view.high, slot->name);
}

static unc_status check_memory(const struct unc_plan *plan, const struct unc_binding *bindings,
                               int device) {
    for (int i = 0; i < plan->slot_count; i++) {
        if (claims_device_memory(&plan->slots[i], &bindings[i])) {
            UNC_TRY(unc_runtime_ready());
            UNC_TRY(check_operand(&plan->slots[i], &bindings[i], device));
        }
    }
    return UNC_OK;
}

unc_status unc_launch_check(const struct unc_plan *plan, const struct unc_binding *bindings) {
    {
        UNC_HOLD_LOCK;
        UNC_TRY(check_memory(plan, bindings, ANY_DEVICE));
    }
    return unc_plan_check(plan, bindings, false);
}

static unc_status run_with(const struct unc_plan *plan, const struct unc_binding *bindings,
                           struct unc_scratch *scratch) {
    UNC_TRY(unc_scratch_reserve(scratch, plan->scratch_bytes));
    unc_status status = unc_plan_run(plan, bindings, scratch->memory, unc_backend);
    unc_scratch_trim(scratch);
    return status;
}

static unc_status run_plan(struct unc_task *task) {
    struct plan_task *work = (struct plan_task *)task;
    unc_status status = run_with(work->plan, work->bindings, work->scratch);
    unc_plan_drop(work->plan);
    return status;
}

static unc_status enqueue(const struct unc_plan *plan, const struct unc_binding *bindings,
                          struct unc_queue queue) {
    void *scratch = NULL;
    if (plan->scratch_bytes > 0) {
        UNC_TRY(unc_accelerator->borrow(queue, &scratch, plan->scratch_bytes));
    }
    unc_status status = UNC_OK;
    for (int i = 0; i < plan->step_count && status == UNC_OK; i++) {
        void *data[UNC_PRIM_OPERANDS];
        unc_step_bind(&plan->steps[i], bindings, scratch, data);
        status = unc_accelerator->run(queue, &plan->steps[i].prim, data);
    }
    unc_status returned = scratch ? unc_accelerator->give_back(queue, scratch) : UNC_OK;
    return status == UNC_OK ? returned : status;
}

static unc_status issue_plan(struct unc_task *task, struct unc_stream *stream) {
    struct plan_task *work = (struct plan_task *)task;
    unc_status status = enqueue(work->plan, work->bindings, stream->queue);
    unc_plan_drop(work->plan);
    return status;
}

static unc_status run_staged_plan(struct unc_task *task) {
    struct plan_task *work = (struct plan_task *)task;
    struct unc_stage stage;
    unc_stage_begin(&stage);
    for (int i = 0; i < work->plan->slot_count; i++) {
        struct unc_allocation allocation;
        ptrdiff_t shift;
        if (unc_slot_has_elements(&work->plan->slots[i]) &&
            unc_stage_find(&stage, work->bindings[i].data, &allocation, &shift)) {
            work->bindings[i].data += shift;
        }
    }
    unc_status status =
        stage.status == UNC_OK ? run_with(work->plan, work->bindings, work->scratch) : UNC_OK;
    unc_plan_drop(work->plan);
    return unc_stage_end(&stage, status);
}

static bool has_gpu_form(const struct unc_plan *plan) {
    for (int i = 0; i < plan->step_count; i++) {
        if (!unc_accelerator->supports(&plan->steps[i].prim)) {
            return false;
        }
    }
    return true;
}

/* Locked. */
static struct unc_task gpu_task(const struct unc_plan *plan, const struct unc_binding *bindings,
                                const void *site) {
    bool borrows = false;
    for (int i = 0; i < plan->slot_count; i++) {
        borrows |= unc_slot_has_elements(&plan->slots[i]) && bindings[i].borrowed;
    }
    if (!borrows && has_gpu_form(plan)) {
        return (struct unc_task){.issue = issue_plan, .site = site};
    }
    static bool said[2];
    if (!said[borrows]) {
        said[borrows] = true;
        fprintf(stderr,
                "uncanny: the operator queued from %s %s, so it runs on the CPU, on copies of its "
                "device memory; this is said once\n",
                unc_site_text(site).text, borrows ? "borrows host memory" : "has no GPU form");
    }
    return (struct unc_task){.run = run_staged_plan, .site = site};
}

static unc_status queue_plan(struct unc_plan *plan, const struct unc_binding *bindings,
                             struct unc_stream *stream, const void *site) {
    size_t size = plan->slot_count * sizeof *bindings;
    struct plan_task *work = unc_task_new(stream, sizeof *work + size);
    if (!work) {
        return UNC_NO_MEMORY;
    }
    *work = (struct plan_task){{.run = run_plan, .site = site}, plan, &stream->scratch};
    if (unc_settings.cuda) {
        work->task = gpu_task(plan, bindings, site);
    }
    memcpy(work->bindings, bindings, size);
    unc_plan_hold(plan);
    unc_stream_push(stream, &work->task, unc_settings.cuda ? INT64_MAX : plan->bytes);
    return UNC_OK;
}

static unc_status replay_plan(struct unc_captured *work, struct unc_stream *stream) {
    const struct captured_plan *captured = (struct captured_plan *)work;
    return queue_plan(captured->plan, captured->bindings, stream, captured->site);
}

static void release_plan(struct unc_captured *work) {
    unc_plan_drop(((struct captured_plan *)work)->plan);
}

static unc_status capture_plan(struct unc_plan *plan, const struct unc_binding *bindings,
                               struct unc_graph *graph, const void *site) {
    struct captured_plan *captured = unc_capture_add(
        graph, sizeof *captured + plan->slot_count * sizeof *bindings, plan->slot_count);
    if (!captured) {
        return UNC_NO_MEMORY;
    }
    *captured = (struct captured_plan){{.queue = replay_plan, .release = release_plan}, plan, site};
    unc_plan_hold(plan);
    for (int i = 0; i < plan->slot_count; i++) {
        captured->bindings[i] = bindings[i];
        unc_capture_keep(graph, bindings[i].data);
    }
    return UNC_OK;
}

unc_status unc_launch_plan(struct unc_plan *plan, const struct unc_binding *bindings, void *handle,
                           const void *site) {
    UNC_HOLD_LOCK;
    struct unc_stream *stream;
    UNC_TRY(unc_stream_find_or_capturing(&stream, handle));
    UNC_TRY(check_memory(plan, bindings, stream->device));
    UNC_TRY(unc_plan_check(plan, bindings, true));
    return stream->capture ? capture_plan(plan, bindings, stream->capture, site)
                           : queue_plan(plan, bindings, stream, site);
}

static unc_status check_borrowed(const struct unc_plan *plan, const struct unc_binding *bindings) {
    for (int i = 0; i < plan->slot_count; i++) {
        if (claims_device_memory(&plan->slots[i], &bindings[i])) {
            return unc_fail(UNC_ADDRESS,
                            "%s is not from uncannyBorrowTensor; device memory needs the "
                            "operator's own second phase, on a stream",
                            plan->slots[i].name);
        }
    }
    return unc_plan_check(plan, bindings, true);
}

unc_status unc_launch_now(const struct unc_plan *plan, const struct unc_binding *bindings) {
    UNC_TRY(check_borrowed(plan, bindings));
    UNC_TRY(unc_runtime_start_engine());
    unc_pool_enter();
    struct unc_scratch scratch = {0};
    unc_status status = run_with(plan, bindings, &scratch);
    unc_pool_leave();
    unc_scratch_release(&scratch);
    return status;
}

static unc_status check_gpu(int gpu) {
    UNC_HOLD_LOCK;
    int gpus;
    uint64_t memory;
    UNC_TRY(unc_plugin_start(&gpus, &memory));
    return gpu >= 0 && gpu < gpus
               ? UNC_OK
               : unc_fail(UNC_INVALID, "gpu is %d; the GPUs are 0 to %d", gpu, gpus - 1);
}

unc_status unc_launch_on_gpu(const struct unc_plan *plan, const struct unc_binding *bindings,
                             int gpu, void *stream, bool wait) {
    UNC_TRY(check_borrowed(plan, bindings));
    UNC_TRY(check_gpu(gpu));
    if (!has_gpu_form(plan)) {
        return unc_fail(UNC_UNSUPPORTED,
                        "the operator has no GPU form for these tensors; move them to the CPU");
    }
    const struct unc_queue queue = {gpu, stream};
    UNC_TRY(enqueue(plan, bindings, queue));
    return wait ? unc_accelerator->wait(queue, NULL) : UNC_OK;
}

/* The last holder's drop pairs with the earlier ones, so their runs come before the release. */
static void drop_step(struct shared_step *shared) {
    if (atomic_fetch_sub_explicit(&shared->holders, 1, memory_order_acq_rel) == 1) {
        shared->step.release(shared->step.argument);
        free(shared);
    }
}

static unc_status run_host_step(struct unc_task *task) {
    struct shared_step *shared = ((struct host_task *)task)->shared;
    unc_status status = shared->step.run(shared->step.argument);
    drop_step(shared);
    return status;
}

static unc_status queue_step(struct shared_step *shared, struct unc_stream *stream) {
    struct host_task *work = unc_task_new(stream, sizeof *work);
    if (!work) {
        return UNC_NO_MEMORY;
    }
    *work = (struct host_task){{.run = run_host_step, .site = shared->step.site}, shared};
    atomic_fetch_add_explicit(&shared->holders, 1, memory_order_relaxed);
    unc_stream_push(stream, &work->task, INT64_MAX); /* its cost is unknown */
    return UNC_OK;
}

static unc_status replay_step(struct unc_captured *work, struct unc_stream *stream) {
    return queue_step(((struct captured_step *)work)->shared, stream);
}

static void release_step(struct unc_captured *work) {
    drop_step(((struct captured_step *)work)->shared);
}

static unc_status capture_step(struct shared_step *shared, struct unc_graph *graph) {
    struct captured_step *captured = unc_capture_add(graph, sizeof *captured, 0);
    if (!captured) {
        return UNC_NO_MEMORY;
    }
    *captured = (struct captured_step){{.queue = replay_step, .release = release_step}, shared};
    atomic_store_explicit(&shared->holders, 1, memory_order_relaxed);
    return UNC_OK;
}

unc_status unc_launch_host_step(const struct unc_host_step *step, void *handle) {
    UNC_HOLD_LOCK;
    struct unc_stream *stream;
    UNC_TRY(unc_stream_find_or_capturing(&stream, handle));
    struct shared_step *shared = calloc(1, sizeof *shared);
    if (!shared) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another task");
    }
    shared->step = *step;
    unc_status status =
        stream->capture ? capture_step(shared, stream->capture) : queue_step(shared, stream);
    if (status != UNC_OK) {
        free(shared);
    }
    return status;
}
