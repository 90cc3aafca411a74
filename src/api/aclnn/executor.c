#include "api/aclnn/executor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <uncanny/uncanny.h>

#include "api/aclnn/object.h"
#include "api/format.h"
#include "base/handle.h"
#include "runtime/launch.h"

struct executor {
    const char *call;
    struct unc_plan *plan;
    bool repeatable;
    const aclTensor *tensors[UNC_PLAN_SLOTS]; /* only compared: they may be gone */
    struct unc_binding bindings[UNC_PLAN_SLOTS];
};

static unc_status read_tensor(const struct unc_tensor *tensor, struct unc_slot *slot,
                              struct unc_binding *binding) {
    UNC_TRY(unc_view_make(&slot->view, slot->name, tensor->dtype, tensor->rank, tensor->shape,
                          tensor->dense ? NULL : tensor->stride));
    UNC_TRY(unc_check_format(slot->name, tensor->format, ACL_FORMAT_ND));
    int64_t most = INT64_C(1) << 57; /* elements have at most 16 bytes */
    if (tensor->offset <= -most || tensor->offset >= most) {
        return unc_fail(UNC_SIZE, "%s has offset %" PRId64 ", which overflows; the limit is 2^57",
                        slot->name, tensor->offset);
    }
    *binding = (struct unc_binding){tensor->data, tensor->offset * unc_dtype_size(tensor->dtype),
                                    tensor->borrowed};
    return UNC_OK;
}

unc_status unc_first_phase_read(const struct unc_first_phase *phase,
                                struct unc_operands *operands) {
    int count = 0;
    for (; count < UNC_PLAN_SLOTS && phase->tensors[count].name; count++) {
        const struct unc_tensor_argument *argument = &phase->tensors[count];
        if (argument->need == UNC_REQUIRED) {
            UNC_TRY(unc_require(argument->handle, argument->name));
        }
    }
    UNC_TRY(unc_require(phase->workspace_size, "workspaceSize"));
    UNC_TRY(unc_require(phase->executor, "executor"));
    for (int i = 0; i < count; i++) {
        const struct unc_tensor_argument *argument = &phase->tensors[i];
        struct unc_slot *slot = &operands->slots[i];
        slot->name = argument->name;
        slot->present = argument->handle != NULL;
        operands->bindings[i] = (struct unc_binding){0};
        if (slot->present) {
            struct unc_tensor *tensor;
            UNC_TRY(unc_tensor_find(&tensor, argument->handle, argument->name));
            UNC_TRY(read_tensor(tensor, slot, &operands->bindings[i]));
        }
    }
    return UNC_OK;
}

static unc_status hand_out(const struct unc_first_phase *phase, const struct unc_binding *bindings,
                           struct unc_plan *plan) {
    UNC_TRY(unc_launch_check(plan, bindings));
    struct executor *executor = malloc(sizeof *executor);
    if (executor) {
        executor->call = phase->call;
        executor->plan = plan;
        executor->repeatable = false;
        for (int i = 0; i < plan->slot_count; i++) {
            executor->tensors[i] = phase->tensors[i].handle;
            executor->bindings[i] = bindings[i];
        }
    }
    aclOpExecutor *handle = executor ? unc_handle_new(UNC_KIND_EXECUTOR, executor) : NULL;
    if (!handle) {
        free(executor);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another executor");
    }
    *phase->workspace_size = 0;
    *phase->executor = handle;
    return UNC_OK;
}

unc_status unc_first_phase_end(const struct unc_first_phase *phase,
                               const struct unc_operands *operands, struct unc_plan *plan) {
    unc_status status = hand_out(phase, operands->bindings, plan);
    if (status != UNC_OK) {
        unc_plan_drop(plan);
    }
    return status;
}

static unc_status find(struct executor **executor, const aclOpExecutor *handle) {
    *executor = unc_handle_peek(UNC_KIND_EXECUTOR, handle);
    return *executor ? UNC_OK : unc_handle_refuse(UNC_KIND_EXECUTOR, handle, "executor");
}

static unc_status destroy(const aclOpExecutor *handle) {
    struct executor *executor = unc_handle_end(UNC_KIND_EXECUTOR, handle);
    if (!executor) {
        return unc_handle_refuse(UNC_KIND_EXECUTOR, handle, "executor");
    }
    unc_plan_drop(executor->plan);
    free(executor);
    return UNC_OK;
}

unc_status unc_second_phase(const char *call, aclOpExecutor *handle, aclrtStream stream,
                            const void *site) {
    struct executor *executor;
    UNC_TRY(find(&executor, handle));
    size_t length = strlen(call);
    if (strncmp(executor->call, call, length) != 0 ||
        strcmp(executor->call + length, "GetWorkspaceSize") != 0) {
        return unc_fail(UNC_INVALID, "executor is from %s; one from %sGetWorkspaceSize is required",
                        executor->call, call);
    }
    UNC_TRY(unc_launch_plan(executor->plan, executor->bindings, stream, site));
    return executor->repeatable ? UNC_OK : destroy(handle);
}

static unc_status run(aclOpExecutor *handle) {
    struct executor *executor;
    UNC_TRY(find(&executor, handle));
    UNC_TRY(unc_launch_now(executor->plan, executor->bindings));
    return executor->repeatable ? UNC_OK : destroy(handle);
}

aclnnStatus uncannyRun(aclOpExecutor *executor) {
    return UNC_ACLNN(run(executor));
}

static unc_status run_on_cuda(aclOpExecutor *handle, int gpu, void *stream, bool wait) {
    struct executor *executor;
    UNC_TRY(find(&executor, handle));
    UNC_TRY(unc_launch_on_gpu(executor->plan, executor->bindings, gpu, stream, wait));
    return executor->repeatable ? UNC_OK : destroy(handle);
}

aclnnStatus uncannyRunOnCuda(aclOpExecutor *executor, int gpu, void *stream, int wait) {
    return UNC_ACLNN(run_on_cuda(executor, gpu, stream, wait));
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor) {
    struct executor *found;
    unc_status status = find(&found, executor);
    if (status == UNC_OK) {
        found->repeatable = true;
    }
    /* The manual gives 561103 for null here, the number that a passed limit has. */
    return UNC_ACLNN(status == UNC_NULL ? UNC_LIMIT : status);
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor) {
    return UNC_ACLNN(destroy(executor));
}

static unc_status set_address(aclOpExecutor *handle, size_t index, aclTensor *tensor_handle,
                              void *address) {
    struct executor *executor;
    struct unc_tensor *tensor;
    UNC_TRY(find(&executor, handle));
    UNC_TRY(unc_tensor_find(&tensor, tensor_handle, "tensor"));
    bool named = false;
    for (size_t i = 0, present = 0; i < (size_t)executor->plan->slot_count; i++) {
        named |= executor->tensors[i] == tensor_handle && (i == index || present == index);
        present += executor->tensors[i] != NULL;
    }
    if (!named) {
        return unc_fail(UNC_INVALID,
                        "index is %zu, but tensor is not that tensor argument of %s; they count "
                        "from 0, inputs before outputs",
                        index, executor->call);
    }
    tensor->data = address;
    for (int i = 0; i < executor->plan->slot_count; i++) {
        if (executor->tensors[i] == tensor_handle) {
            executor->bindings[i].data = address;
        }
    }
    return UNC_OK;
}

aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor, void *addr) {
    return UNC_ACLNN(set_address(executor, index, tensor, addr));
}

aclnnStatus AclSetTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor, void *addr) {
    return UNC_ACLNN(set_address(executor, index, tensor, addr));
}
