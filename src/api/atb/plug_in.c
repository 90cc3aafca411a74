#include "api/atb/plug_in.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/atb/context.h"
#include "api/atb/tensor.h"

struct plug_in {
    struct unc_atb_param param;
    struct unc_atb_user_code code;
    char name[UNC_ATB_MOST_NAME + 1];
};

/* Set, with the pending sentence, between a catch in the header and its return. */
static _Thread_local bool thrown;

void uncannyAtbThrown(const char *what) {
    thrown = true;
    unc_explain("%s", what);
}

/* The outcome of the user's function `what`. `code` is the status for an exception. */
static unc_status outcome(const char *what, int32_t returned, int32_t code) {
    if (thrown) {
        thrown = false;
        return unc_atb_fail(code, "%s threw an exception: %s", what, unc_pending());
    }
    return returned == 0 ? UNC_OK : unc_atb_fail(returned, "%s returned %d", what, returned);
}

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    struct plug_in *plug_in = (struct plug_in *)param;
    uint32_t inputs = 0;
    uint32_t outputs = 0;
    plug_in->code = *(const struct unc_atb_user_code *)given;
    plug_in->code.calls->describe(plug_in->code.object, plug_in->name, sizeof plug_in->name,
                                  &inputs, &outputs);
    UNC_TRY(outcome("GetName, GetInputNum or GetOutputNum", 0, UNCANNY_ATB_ERROR_INVALID_GRAPH));
    if (inputs > UNC_ATB_MOST_GRAPH_TENSORS || outputs > UNC_ATB_MOST_GRAPH_TENSORS) {
        return unc_fail(UNC_INVALID,
                        "%s has %u inputs and %u outputs; up to %d of each are allowed",
                        plug_in->name, inputs, outputs, UNC_ATB_MOST_GRAPH_TENSORS);
    }
    param->name = plug_in->name;
    param->inputs = (int)inputs;
    param->outputs = (int)outputs;
    return UNC_OK;
}

const struct unc_atb_family unc_atb_plug_in = {
    .name = "Operation", .size = sizeof(struct plug_in), .read = read_param};

static unc_status take_outputs(const char *what, const struct unc_atb_param *param,
                               struct uncannyAtbTensor *outputs, const struct uncannyAtbDesc *descs,
                               uint64_t count) {
    if (count != (uint64_t)param->outputs) {
        return unc_fail(UNC_OUTPUTS, "%s gave %" PRIu64 " outputs; expected %d", what, count,
                        param->outputs);
    }
    for (int i = 0; i < param->outputs; i++) {
        struct unc_view view;
        if (outputs[i].desc.dimNum != 0) {
            continue;
        }
        unc_status status = unc_atb_view(&view, "it", &descs[i]);
        if (status != UNC_OK) {
            return unc_fail(status, "%s gave a bad output %d: %s", what, i, unc_pending());
        }
        outputs[i].desc = descs[i];
        outputs[i].dataSize = view.high;
    }
    return UNC_OK;
}

unc_status unc_atb_user_infer(struct unc_atb_user_code code, const struct unc_atb_param *param,
                              struct uncannyAtbTensor *tensors, struct uncannyAtbDesc *descs) {
    bool is_graph = param->family == &unc_atb_graph;
    const char *what = is_graph ? "inferShapeFunc" : "its InferShape";
    for (int i = 0; i < param->inputs; i++) {
        descs[i] = tensors[i].desc;
    }
    uint64_t count = param->outputs;
    int32_t returned = (is_graph ? code.calls->inferGraph : code.calls->inferShape)(
        code.object, descs, param->inputs, descs + param->inputs, &count);
    unc_status status = outcome(what, returned, UNCANNY_ATB_ERROR_GRAPH_INFERSHAPE_FUNC_FAIL);
    if (status == UNC_OK) {
        status = take_outputs(what, param, tensors + param->inputs, descs + param->inputs, count);
    }
    if (status != UNC_OK && is_graph) {
        unc_atb_set_code(UNCANNY_ATB_ERROR_GRAPH_INFERSHAPE_FUNC_FAIL);
    }
    return status;
}

unc_status unc_atb_user_reshape(struct unc_atb_user_code code, int index,
                                struct uncannyAtbDesc *desc) {
    enum { FAILED = UNCANNY_ATB_ERROR_GRAPH_NODE_RESHAPE_FUNC_FAIL };
    const struct uncannyAtbDesc old = *desc;
    struct unc_view before;
    struct unc_view after;
    code.calls->reshape(code.object, index, desc);
    if (outcome("its reshape function", 0, FAILED) != UNC_OK) {
        return unc_atb_fail(FAILED, "for input %d, %s", index, unc_pending());
    }
    if (unc_atb_same_shape(desc, &old)) {
        return UNC_OK;
    }
    if (unc_atb_view(&before, "the old shape", &old) != UNC_OK ||
        unc_atb_view(&after, "the new shape", desc) != UNC_OK) {
        return unc_atb_fail(FAILED, "in the reshape function of input %d, %s", index,
                            unc_pending());
    }
    if (before.count != after.count) {
        return unc_atb_fail(FAILED,
                            "the reshape function of input %d turns %s into %s; the number of "
                            "elements must stay the same",
                            index, unc_atb_shape_text(&old).text, unc_atb_shape_text(desc).text);
    }
    return UNC_OK;
}

static struct uncannyAtbPack pack_of(const struct unc_atb_param *param,
                                     const struct uncannyAtbTensor *tensors) {
    return (struct uncannyAtbPack){tensors, tensors + param->inputs, param->inputs, param->outputs};
}

static unc_status setup(struct unc_atb_call *call, struct unc_atb_run *run,
                        struct uncannyAtbTensor *tensors, bool loose) {
    (void)loose;
    const struct unc_atb_param *param = run->param;
    const struct unc_atb_user_code code = ((const struct plug_in *)param)->code;
    if (!run->state) {
        run->state = calloc(param->inputs + param->outputs + 1, sizeof(struct uncannyAtbDesc));
    }
    UNC_TRY(run->state ? unc_atb_user_infer(code, param, tensors, run->state)
                       : unc_atb_no_memory());
    uint64_t size = 0; /* which dlinfer's operations leave as it is, if they need none */
    if (call->context) {
        const struct uncannyAtbPack pack = pack_of(param, tensors);
        int32_t returned = code.calls->setup(code.object, &pack, &size, call->context);
        UNC_TRY(outcome("its Setup", returned, UNCANNY_ATB_ERROR_INTERNAL_ERROR));
    }
    if (size > INT64_MAX / 2) {
        return unc_fail(UNC_SIZE, "its Setup asks for a workspace of %" PRIu64 " bytes", size);
    }
    run->workspace = (int64_t)size;
    return UNC_OK;
}

static unc_status execute(struct unc_atb_call *call, struct unc_atb_run *run,
                          struct unc_atb_place place) {
    if (call->only_check) {
        void *stream;
        return unc_atb_stream_of(call->context, place.stream_id, &stream);
    }
    const struct unc_atb_user_code code = ((const struct plug_in *)run->param)->code;
    const struct uncannyAtbPack pack = pack_of(run->param, run->tensors);
    struct unc_atb_caller outer =
        unc_atb_set_caller((struct unc_atb_caller){call->context, place.stream_id});
    int32_t returned =
        code.calls->execute(code.object, &pack, place.workspace, run->workspace, call->context);
    unc_atb_set_caller(outer);
    return outcome("its Execute", returned, UNCANNY_ATB_ERROR_INTERNAL_ERROR);
}

static void release(struct unc_atb_run *run) {
    free(run->state);
}

const struct unc_atb_runner unc_atb_plug_in_runner = {setup, execute, release};
