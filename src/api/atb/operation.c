/* What all ATB operations share. Setup keeps its plan, and makes a new one only when a description
 * changes; Execute must be given the descriptions of the latest Setup. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/atb/context.h"
#include "api/atb/family.h"
#include "api/atb/registry.h"
#include "api/atb/tensor.h"
#include "api/format.h"
#include "api/result.h"
#include "runtime/launch.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

enum { MOST_TENSORS = UNC_ATB_MOST_INPUTS + 1 };

struct operation {
    struct unc_atb_object object;
    const struct unc_atb_family *family; /* null in a user's own subclass */
    struct unc_atb_param param;
    struct unc_plan *plan;
    int32_t formats[MOST_TENSORS]; /* that the plan was made for */
};

/* What a call keeps of the operation once it has let go of the lock. */
struct call {
    const char *name, *type_name;
    struct unc_plan *plan;
    struct unc_binding bindings[MOST_TENSORS];
    struct unc_atb_target target;
};

static const struct unc_atb_family *const families[] = {
    [UNCANNY_ATB_ACTIVATION] = &unc_atb_activation,
    [UNCANNY_ATB_ELEWISE] = &unc_atb_elewise,
    [UNCANNY_ATB_TRANSDATA] = &unc_atb_transdata,
};

static const char *const input_names[] = {"input 0 (inTensors[0])", "input 1 (inTensors[1])"};
static const char output_name[] = "output 0 (outTensors[0])";

static void set_plan(struct operation *operation, struct unc_plan *plan) {
    unc_plan_drop(operation->plan);
    operation->plan = plan;
}

static void release(struct unc_atb_object *object) {
    set_plan((struct operation *)object, NULL);
    free(object);
}

/* Without memory the operation stays unknown, which uncannyAtbCreate reports. */
void uncannyAtbAddOperation(const void *address) {
    struct operation *operation = malloc(sizeof *operation);
    if (operation) {
        *operation = (struct operation){.object = {address, UNC_ATB_IS_OPERATION, release}};
        unc_atb_lock();
        unc_atb_add(&operation->object);
        unc_atb_unlock();
    }
}

static unc_status find(struct operation **operation, const void *address, int32_t kind) {
    *operation = unc_atb_find(address, UNC_ATB_IS_OPERATION);
    if (!*operation) {
        return UNC_HANDLE;
    }
    const struct unc_atb_family *family = (*operation)->family;
    if (kind && family != families[kind]) {
        return unc_fail(UNC_INVALID, "operation is of the kind %s, but opParam is for %s",
                        family ? family->name : "that its user wrote", families[kind]->name);
    }
    return UNC_OK;
}

int32_t uncannyAtbCheckOperation(const char *call, const void *operation, int32_t kind) {
    struct operation *found;
    unc_atb_lock();
    unc_status status = find(&found, operation, kind);
    unc_atb_unlock();
    return unc_result(UNC_API_ATB, call, status);
}

static unc_status set_param(const void *address, int32_t kind, const void *given, bool is_new) {
    if (kind < 1 || kind >= (int)(sizeof families / sizeof(void *))) {
        return unc_fail(UNC_UNSUPPORTED, "the program was built with newer headers than this "
                                         "library, which lacks the operation");
    }
    struct unc_atb_param param = {0};
    UNC_TRY(unc_runtime_chip(&param.chip));
    UNC_TRY(families[kind]->read(&param, given));
    struct operation *operation;
    unc_atb_lock();
    unc_status status = find(&operation, address, is_new ? 0 : kind);
    if (status == UNC_OK) {
        operation->family = families[kind];
        operation->param = param;
        set_plan(operation, NULL);
    }
    unc_atb_unlock();
    return status == UNC_OK || !is_new
               ? status
               : unc_fail(UNC_NO_MEMORY, "the host has no memory for another operation");
}

int32_t uncannyAtbCreate(const void *operation, int32_t kind, const void *param,
                         const void *where) {
    return unc_result(UNC_API_ATB, "CreateOperation",
                      where ? set_param(operation, kind, param, true)
                            : unc_require(where, "operation"));
}

int32_t uncannyAtbUpdate(const void *operation, int32_t kind, const void *param) {
    return unc_result(UNC_API_ATB, "UpdateOperationParam",
                      set_param(operation, kind, param, false));
}

/* A copy of an operation, without its plan; all zeros if there is none. */
static struct operation copy_of(const void *address) {
    struct operation *operation;
    unc_atb_lock();
    struct operation copy =
        find(&operation, address, 0) == UNC_OK ? *operation : (struct operation){0};
    unc_atb_unlock();
    copy.plan = NULL;
    return copy;
}

const char *uncannyAtbGetName(const void *operation) {
    const struct unc_atb_family *family = copy_of(operation).family;
    return family ? family->name : "";
}

uint32_t uncannyAtbGetInputNum(const void *operation) {
    return copy_of(operation).param.inputs;
}

uint32_t uncannyAtbGetOutputNum(const void *operation) {
    return copy_of(operation).family ? 1 : 0;
}

static int32_t report(const struct call *call, const char *method, unc_status status) {
    if (status == UNC_OK) {
        return 0;
    }
    char name[80];
    snprintf(name, sizeof name, "%s::%s", call->name ? call->name : "Operation", method);
    if (call->type_name) {
        unc_explain("for %s, %s", call->type_name, unc_pending());
    }
    return unc_report_status(UNC_API_ATB, name, status);
}

static unc_status begin(struct call *call, struct operation **operation, const void *address,
                        uint64_t inputs, uint64_t outputs) {
    UNC_TRY(find(operation, address, 0));
    call->name = (*operation)->family->name;
    call->type_name = (*operation)->param.type_name;
    if (inputs != (uint64_t)(*operation)->param.inputs) {
        return unc_fail(UNC_INPUTS, "inTensors has %" PRIu64 " items; expected %d", inputs,
                        (*operation)->param.inputs);
    }
    if (outputs != 1) {
        return unc_fail(UNC_OUTPUTS, "outTensors has %" PRIu64 " items; expected 1", outputs);
    }
    return UNC_OK;
}

/* Plans for the given output, or for the inferred one if none is given. */
static unc_status make_plan(const struct operation *operation, const struct uncannyAtbDesc *inputs,
                            const struct uncannyAtbDesc *output, struct uncannyAtbDesc *inferred,
                            struct unc_plan **plan) {
    struct unc_slot slots[MOST_TENSORS];
    int count = operation->param.inputs;
    for (int i = 0; i < count && i < UNC_ATB_MOST_INPUTS; i++) {
        UNC_TRY(unc_atb_slot(&slots[i], input_names[i], &inputs[i]));
        *inferred = inputs[i];
    }
    UNC_TRY(operation->family->infer(&operation->param, slots, inputs, inferred));
    output = output ? output : inferred;
    UNC_TRY(unc_atb_slot(&slots[count], output_name, output));
    UNC_TRY(unc_check_format(output_name, output->format, inferred->format));
    return operation->family->plan(&operation->param, slots, plan);
}

int32_t uncannyAtbInferShape(const void *operation, const struct uncannyAtbDesc *inputs,
                             uint64_t count, struct uncannyAtbDesc *outputs) {
    struct call call = {0};
    struct operation *found;
    unc_atb_lock();
    unc_status status = begin(&call, &found, operation, count, 1);
    if (status == UNC_OK) {
        status = make_plan(found, inputs, NULL, outputs, &call.plan);
    }
    unc_atb_unlock();
    unc_plan_drop(call.plan);
    return report(&call, "InferShape", status);
}

static const struct uncannyAtbTensor *tensor_at(const struct uncannyAtbPack *pack, int index) {
    return (uint64_t)index < pack->inCount ? &pack->inTensors[index] : pack->outTensors;
}

/* The first tensor that is not as the plan has it, or -1. */
static int first_change(const struct operation *operation, const struct uncannyAtbPack *pack) {
    for (int i = 0; i < operation->plan->slot_count; i++) {
        const struct uncannyAtbDesc *desc = &tensor_at(pack, i)->desc;
        if (desc->format != operation->formats[i] ||
            !unc_atb_describes(desc, &operation->plan->slots[i])) {
            return i;
        }
    }
    return -1;
}

static unc_status replan(struct operation *operation, const struct uncannyAtbPack *pack) {
    struct uncannyAtbDesc descs[MOST_TENSORS] = {0};
    struct uncannyAtbDesc inferred = {0};
    int inputs = operation->param.inputs;
    for (int i = 0; i <= inputs; i++) {
        descs[i] = tensor_at(pack, i)->desc;
        operation->formats[i] = descs[i].format;
    }
    set_plan(operation, NULL);
    return make_plan(operation, descs, &descs[inputs], &inferred, &operation->plan);
}

static unc_status require_setup(const struct operation *operation,
                                const struct uncannyAtbPack *pack) {
    if (!operation->plan) {
        return unc_fail(UNC_INVALID, "the latest Setup failed, or there was none; one must succeed "
                                     "before Execute");
    }
    int changed = first_change(operation, pack);
    if (changed < 0) {
        return UNC_OK;
    }
    const struct unc_slot *slot = &operation->plan->slots[changed];
    const struct uncannyAtbDesc *desc = &tensor_at(pack, changed)->desc;
    int rank = desc->dimNum < UNC_MAX_RANK ? (int)desc->dimNum : UNC_MAX_RANK;
    return unc_fail(UNC_SHAPE,
                    "%s is %s %s in format %d, but Setup was given %s %s in format %d; call Setup "
                    "again after any change",
                    slot->name, unc_dtype_name(desc->dtype), unc_shape_text(rank, desc->dims).text,
                    desc->format, unc_dtype_name(slot->view.dtype),
                    unc_shape_text(slot->view.rank, slot->view.shape).text,
                    operation->formats[changed]);
}

/* With the lock: brings the plan up to date or requires it to be, and takes what a launch needs. */
static unc_status prepare(struct call *call, const void *address, const struct uncannyAtbPack *pack,
                          const void *context, bool may_plan) {
    struct operation *operation;
    UNC_TRY(begin(call, &operation, address, pack->inCount, pack->outCount));
    UNC_TRY(unc_atb_target_of(context, &call->target));
    if (!may_plan) {
        UNC_TRY(require_setup(operation, pack));
    } else if (!operation->plan || first_change(operation, pack) >= 0) {
        UNC_TRY(replan(operation, pack));
    }
    for (int i = 0; i < operation->plan->slot_count; i++) {
        UNC_TRY(unc_atb_bind(&call->bindings[i], &operation->plan->slots[i], tensor_at(pack, i)));
    }
    call->plan = operation->plan;
    unc_plan_hold(call->plan);
    return UNC_OK;
}

int32_t uncannyAtbSetup(const void *operation, const struct uncannyAtbPack *pack,
                        uint64_t *workspaceSize, const void *context) {
    struct call call = {0};
    unc_atb_lock();
    unc_status status = prepare(&call, operation, pack, context, true);
    unc_atb_unlock();
    status = status == UNC_OK ? unc_launch_check(call.plan, call.bindings) : status;
    unc_plan_drop(call.plan);
    if (status == UNC_OK) {
        *workspaceSize = 0;
    }
    return report(&call, "Setup", status);
}

static unc_status launch(const struct call *call, const void *site) {
    if (call->target.only_check) {
        return unc_launch_check(call->plan, call->bindings);
    }
    UNC_TRY(unc_launch_plan(call->plan, call->bindings, call->target.stream, site));
    return call->target.synchronize ? unc_stream_synchronize(call->target.stream) : UNC_OK;
}

int32_t uncannyAtbExecute(const void *operation, const struct uncannyAtbPack *pack, void *workspace,
                          uint64_t workspaceSize, const void *context) {
    (void)workspace, (void)workspaceSize; /* no operation needs one */
    struct call call = {0};
    unc_atb_lock();
    unc_status status = prepare(&call, operation, pack, context, false);
    unc_atb_unlock();
    status = status == UNC_OK ? launch(&call, UNC_SITE) : status;
    unc_plan_drop(call.plan);
    return report(&call, "Execute", status);
}
