#include "api/aclnn/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/aclnn/manual.h"
#include "api/format.h"
#include "base/arithmetic.h"
#include "base/handle.h"
#include "runtime/launch.h"

enum { MEMBER_NAME_BYTES = 32 };

/* The slot of a tensor of nibbles is the bytes that hold them. */
static unc_status view_nibbles(const struct unc_tensor *tensor, struct unc_slot *slot,
                               struct unc_view *nibbles) {
    UNC_TRY(unc_view_make(nibbles, slot->name, UNC_U8, tensor->rank, tensor->shape,
                          tensor->dense ? NULL : tensor->stride));
    struct unc_view bytes = *nibbles;
    int odd = 0;
    for (int axis = 0; axis < bytes.rank; axis++) {
        if (bytes.stride[axis] == 1) {
            bytes.shape[axis] = unc_divide_up(bytes.shape[axis], 2);
            odd++;
        } else {
            odd += bytes.stride[axis] % 2 ? 2 : 0;
            bytes.stride[axis] /= 2;
        }
    }
    if (odd > 1 || tensor->offset % 2) {
        return unc_fail(UNC_SHAPE,
                        "%s has type ACL_INT4, strides %s and offset %" PRId64
                        "; all must be even, but for one stride of 1",
                        slot->name, unc_shape_text(bytes.rank, nibbles->stride).text,
                        tensor->offset);
    }
    return unc_view_make(&slot->view, slot->name, UNC_U8, bytes.rank, bytes.shape, bytes.stride);
}

static unc_status check_format(const struct unc_tensor *tensor, const char *name, bool weight) {
    if (!weight || tensor->format != ACL_FORMAT_FRACTAL_NZ) {
        return unc_check_format(name, tensor->format, ACL_FORMAT_ND);
    }
    return tensor->flat ? UNC_OK
                        : unc_fail(UNC_UNSUPPORTED,
                                   "%s is in NZ tiles that the program made, which are not "
                                   "supported; pass it as ND, or through aclnnTransMatmulWeight",
                                   name);
}

static unc_status read_tensor(struct unc_call *call, const struct unc_argument *argument) {
    int index = call->count++;
    struct unc_slot *slot = &call->plan->slots[index];
    memset(slot, 0, offsetof(struct unc_slot, view));
    slot->name = argument->name;
    slot->access = argument->use & UNC_UPDATE;
    slot->present = argument->handle || !(argument->use & UNC_MAY_BE_NULL);
    call->made->tensors[index] = argument->handle;
    call->made->bindings[index] = (struct unc_binding){0};
    if (!slot->present) {
        unc_slot_ref(&call->at[index], call->plan, index);
        return UNC_OK;
    }

    struct unc_tensor *tensor;
    struct unc_view nibbles;
    UNC_TRY(unc_tensor_find(&tensor, argument->handle, slot->name));
    bool weight = argument->use & UNC_IS_WEIGHT;
    bool packed = weight && tensor->dtype == UNC_I4;
    UNC_TRY(packed ? view_nibbles(tensor, slot, &nibbles)
                   : unc_view_make(&slot->view, slot->name, tensor->dtype, tensor->rank,
                                   tensor->shape, tensor->dense ? NULL : tensor->stride));
    UNC_TRY(check_format(tensor, slot->name, weight));
    int64_t most = INT64_C(1) << 57; /* elements have at most 16 bytes */
    if (tensor->offset <= -most || tensor->offset >= most) {
        return unc_fail(UNC_SIZE, "%s has offset %" PRId64 ", which overflows; the limit is 2^57",
                        slot->name, tensor->offset);
    }
    int64_t offset = packed ? tensor->offset / 2 : tensor->offset * unc_dtype_size(tensor->dtype);
    call->made->bindings[index] = (struct unc_binding){tensor->data, offset, tensor->borrowed};

    struct unc_ref *ref = &call->at[index];
    unc_slot_ref(ref, call->plan, index);
    if (packed) {
        ref->dtype = UNC_I4;
        memcpy(ref->shape, nibbles.shape, sizeof ref->shape);
        memcpy(ref->stride, nibbles.stride, sizeof ref->stride);
    }
    return UNC_OK;
}

static const struct unc_array *list_of(const struct unc_argument *argument) {
    return argument->use & UNC_IS_LIST ? unc_handle_peek(UNC_KIND_TENSOR_LIST, argument->handle)
                                       : NULL;
}

/* Checks for nulls, and counts the slots and how many of those are members of lists. */
static unc_status count_slots(const struct unc_argument *argument, int *slots, int *members) {
    for (; argument->name; argument++) {
        UNC_TRY(argument->use & UNC_MAY_BE_NULL ? UNC_OK
                                                : unc_require(argument->handle, argument->name));
        const struct unc_array *list = list_of(argument);
        if (argument->use & UNC_IS_LIST && !list) {
            return unc_handle_refuse(UNC_KIND_TENSOR_LIST, argument->handle, argument->name);
        }
        uint64_t count = list ? list->count : 1;
        if (count > (uint64_t)(UNC_PLAN_SLOTS - *slots)) {
            return unc_fail(UNC_INVALID, "with %s the call has more than %d tensors, the limit",
                            argument->name, UNC_PLAN_SLOTS);
        }
        *slots += (int)count;
        *members += list ? (int)count : 0;
    }
    return UNC_OK;
}

static unc_status begin(struct unc_call *call, const struct unc_argument *argument) {
    int slots = 0;
    int members = 0;
    UNC_TRY(count_slots(argument, &slots, &members));
    UNC_TRY(unc_require(call->phase.workspace_size, "workspaceSize"));
    UNC_TRY(unc_require(call->phase.executor, "executor"));
    UNC_TRY(unc_plan_begin(&call->plan, slots, (size_t)members * MEMBER_NAME_BYTES));
    call->plan->name = call->phase.name;
    call->made = unc_executor_new(slots);
    if (!call->made) {
        return UNC_NO_MEMORY;
    }

    char *name = (char *)&call->plan->slots[slots];
    uint64_t sharing = 0;
    for (; argument->name; argument++) {
        const struct unc_array *list = list_of(argument);
        sharing |= argument->use & UNC_MAY_BE_INPUT ? UINT64_C(1) << call->count : 0;
        UNC_TRY(list ? UNC_OK : read_tensor(call, argument));
        for (uint64_t i = 0; list && i < list->count; i++, name += MEMBER_NAME_BYTES) {
            snprintf(name, MEMBER_NAME_BYTES, "%s[%d]", argument->name, (int)i);
            UNC_TRY(read_tensor(call, &(struct unc_argument){name, (const void *)list->items[i],
                                                             argument->use & UNC_UPDATE}));
        }
    }
    for (; sharing; sharing &= sharing - 1) {
        for (int i = 0; i < slots; i++) {
            bool input = call->plan->slots[i].access == UNC_READ;
            call->plan->slots[__builtin_ctzll(sharing)].may_be |= (uint64_t)input << i;
        }
    }
    return UNC_OK;
}

void unc_call_begin(struct unc_call *call, struct unc_phase phase,
                    const struct unc_argument *arguments) {
    unc_enter(phase.name, phase.site);
    call->phase = phase;
    call->plan = NULL;
    call->made = NULL;
    call->count = 0;
    call->status = begin(call, arguments);
}

struct unc_scalar unc_call_scalar(struct unc_call *call, const aclScalar *handle, const char *name,
                                  bool required) {
    struct unc_scalar scalar = {.dtype = UNC_NO_DTYPE};
    if (call->status == UNC_OK && (handle || required)) {
        call->status = unc_scalar_find(&scalar, handle, name);
    }
    return scalar;
}

const struct unc_array *unc_call_integers(struct unc_call *call, const aclIntArray *handle,
                                          const char *name, bool required) {
    static const struct unc_array empty = {UNC_I64, 0};
    const struct unc_array *array = NULL;
    if (call->status == UNC_OK && (handle || required)) {
        call->status = unc_int_array_find(&array, handle, name);
    }
    return array ? array : &empty;
}

static unc_status hand_out(struct unc_call *call) {
    UNC_TRY(unc_plan_end(call->plan));
    UNC_TRY(unc_launch_check(call->plan, call->made->bindings));
    call->made->plan = call->plan;
    aclOpExecutor *handle = unc_handle_new(UNC_KIND_EXECUTOR, call->made);
    if (!handle) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another executor");
    }
    *call->phase.workspace_size = call->made->workspace_size = unc_workspace_size();
    *call->phase.executor = handle;
    if (unc_is_checking()) {
        unc_check_against_manual(call);
    }
    return UNC_OK;
}

aclnnStatus unc_call_end(struct unc_call *call, unc_status planned) {
    unc_status status = planned == UNC_OK ? hand_out(call) : planned;
    if (status != UNC_OK) {
        unc_plan_drop(call->plan);
        free(call->made);
    }
    return unc_result(UNC_API_ACLNN, call->phase.name, status);
}
