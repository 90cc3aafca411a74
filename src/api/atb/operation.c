/* The lives of operations: making, changing, asking and ending them. */
#include "api/atb/operation.h"

#include <stdlib.h>

#include "api/atb/graph.h"

void unc_atb_operation_drop(struct unc_atb_operation *operation) {
    if (operation && --operation->holders == 0) {
        unc_atb_run_end(&operation->run);
        pthread_mutex_destroy(&operation->lock);
        free(operation->given);
        free(operation);
    }
}

static void release(struct unc_atb_object *object) {
    struct unc_atb_operation *operation = (struct unc_atb_operation *)object;
    unc_atb_lock();
    operation->destroyed = true;
    struct unc_atb_param *param = atomic_exchange(&operation->param, NULL);
    unc_atb_unlock();
    if (param && param->family == &unc_atb_graph) {
        unc_atb_graph_destroy_nodes(param);
    }
    unc_atb_param_drop(param);
    unc_atb_operation_drop(operation);
}

/* Without memory the operation stays unknown, which uncannyAtbCreate reports. */
void uncannyAtbAddOperation(const void *address) {
    struct unc_atb_operation *operation = malloc(sizeof *operation);
    if (operation) {
        *operation = (struct unc_atb_operation){.object = {address, UNC_ATB_IS_OPERATION, release},
                                                .holders = 1,
                                                .lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
        unc_atb_add(&operation->object);
    }
}

/* Needs the lock. */
static struct unc_atb_param *hold_param(struct unc_atb_operation *operation) {
    struct unc_atb_param *param = operation->param;
    if (param) {
        unc_atb_param_hold(param);
    }
    return param;
}

unc_status unc_atb_operation_find(struct unc_atb_operation **operation,
                                  struct unc_atb_param **param, const void *address) {
    *operation = unc_atb_find(address, UNC_ATB_IS_OPERATION);
    if (!*operation) {
        return UNC_HANDLE;
    }
    (*operation)->holders++;
    *param = hold_param(*operation);
    return UNC_OK;
}

struct unc_atb_param *unc_atb_param_of(struct unc_atb_operation *operation) {
    unc_atb_lock();
    struct unc_atb_param *param = hold_param(operation);
    unc_atb_unlock();
    return param;
}

/* Needs the lock. A null family accepts any operation. */
static unc_status find(struct unc_atb_operation **operation, const void *address,
                       const struct unc_atb_family *family) {
    *operation = unc_atb_find(address, UNC_ATB_IS_OPERATION);
    if (!*operation) {
        return UNC_HANDLE;
    }
    const struct unc_atb_param *param = (*operation)->param;
    if (family && (!param || param->family != family)) {
        return unc_fail(UNC_INVALID, "operation is of the kind %s, but opParam is for %s",
                        param ? param->family->name : "that its user wrote", family->name);
    }
    return UNC_OK;
}

int32_t uncannyAtbCheckOperation(const char *call, const void *operation, int32_t kind) {
    const struct unc_atb_family *family = NULL;
    struct unc_atb_operation *found;
    unc_status status = kind ? unc_atb_family_of(&family, kind) : UNC_OK;
    unc_atb_lock();
    status = status == UNC_OK ? find(&found, operation, family) : status;
    unc_atb_unlock();
    return unc_atb_result(call, status);
}

static unc_status set_param(const void *address, int32_t kind, const void *given, bool is_new) {
    const struct unc_atb_family *family;
    struct unc_atb_param *param;
    struct unc_atb_operation *operation;
    UNC_TRY(unc_atb_family_of(&family, kind));
    if (family == &unc_atb_graph && !is_new) {
        return unc_fail(UNC_UNSUPPORTED, "a graph cannot be changed; its nodes' operations can");
    }
    UNC_TRY(unc_atb_param_new(&param, family, given));
    struct unc_atb_param *former = param;
    unc_atb_lock();
    unc_status status = find(&operation, address, is_new ? NULL : family);
    if (status == UNC_OK) {
        former = atomic_exchange(&operation->param, param);
    }
    unc_atb_unlock();
    if (status == UNC_OK && is_new) {
        unc_observe_made(address, "ATB operation");
        if (family == &unc_atb_graph) {
            unc_atb_graph_own_nodes(param);
        }
    }
    unc_atb_param_drop(former);
    return status == UNC_OK || !is_new ? status : unc_atb_no_memory();
}

int32_t uncannyAtbCreate(const void *operation, int32_t kind, const void *param,
                         const void *where) {
    return unc_atb_result("CreateOperation", where ? set_param(operation, kind, param, true)
                                                   : unc_require(where, "operation"));
}

int32_t uncannyAtbUpdate(const void *operation, int32_t kind, const void *param) {
    return unc_atb_result("UpdateOperationParam", set_param(operation, kind, param, false));
}

int32_t uncannyAtbSetStreamId(const void *operation, uint32_t streamId) {
    struct unc_atb_operation *found;
    unc_atb_lock();
    unc_status status = find(&found, operation, NULL);
    if (status == UNC_OK) {
        found->stream_id = streamId;
    }
    unc_atb_unlock();
    return unc_atb_result("SetExecuteStreamId", status);
}

/* What the getters give, which is nothing for a stale operation. */
struct facts {
    const char *name;
    uint32_t inputs, outputs, stream_id;
};

static struct facts facts_of(const void *address) {
    struct facts facts = {.name = ""};
    struct unc_atb_operation *operation;
    unc_atb_lock();
    if (find(&operation, address, NULL) == UNC_OK) {
        const struct unc_atb_param *param = operation->param;
        if (param) {
            facts = (struct facts){param->name, param->inputs, param->outputs, 0};
        }
        facts.stream_id = operation->stream_id;
    }
    unc_atb_unlock();
    return facts;
}

const char *uncannyAtbGetName(const void *operation) {
    return facts_of(operation).name;
}

uint32_t uncannyAtbGetInputNum(const void *operation) {
    return facts_of(operation).inputs;
}

uint32_t uncannyAtbGetOutputNum(const void *operation) {
    return facts_of(operation).outputs;
}

uint32_t uncannyAtbGetStreamId(const void *operation) {
    return facts_of(operation).stream_id;
}
