/* oneDNN's primitives for the operators of models; libraries/onednn_operators.py is the other side.
 * A call takes and gives tensors in the caller's layouts, so any reorder is part of it. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <oneapi/dnnl/dnnl.h>

#include "bench.h"

enum { MAX_RANK = 5, MAX_TENSORS = 6, MAX_STEPS = MAX_TENSORS + 1 };

struct tensor {
    void *data;
    bench_type type;
    int rank;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
};

/* The result is the first tensor. */
struct request {
    const char *name;
    struct tensor tensors[MAX_TENSORS];
    int count;
    bool chooses_layouts;
    int64_t axis, window[2], stride[2], padding[2];
    float alpha, beta;
};

struct step {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[MAX_TENSORS];
    int count;
};

struct sequence {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    struct step steps[MAX_STEPS];
    dnnl_memory_t memories[2 * MAX_TENSORS];
    int step_count, memory_count;
};

enum kind {
    FORWARD,
    BACKWARD_DATA,
    BACKWARD_WEIGHTS,
    MATMUL,
    SOFTMAX,
    POOLING,
    BATCH_NORM,
    LAYER_NORM,
    REDUCTION,
    ELTWISE,
    BINARY,
    REORDER
};

#define UNARY                                                                                      \
    { DNNL_ARG_DST, DNNL_ARG_SRC }
#define WEIGHTED DNNL_ARG_DST, DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS
#define SCALED DNNL_ARG_DST, DNNL_ARG_SRC, DNNL_ARG_SCALE, DNNL_ARG_SHIFT

static const struct recipe {
    const char *name;
    enum kind kind;
    dnnl_alg_kind_t algorithm;
    int roles[MAX_TENSORS];
} recipes[] = {
    {"convolution", FORWARD, dnnl_convolution_auto, {WEIGHTED}},
    {"input gradient",
     BACKWARD_DATA,
     dnnl_convolution_auto,
     {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS}},
    {"weight gradient",
     BACKWARD_WEIGHTS,
     dnnl_convolution_auto,
     {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST, DNNL_ARG_SRC}},
    {"matmul", MATMUL, dnnl_alg_kind_undef, {WEIGHTED}},
    {"softmax", SOFTMAX, dnnl_softmax_accurate, UNARY},
    {"log softmax", SOFTMAX, dnnl_softmax_log, UNARY},
    {"average pool", POOLING, dnnl_pooling_avg_include_padding, UNARY},
    {"max pool", POOLING, dnnl_pooling_max, UNARY},
    {"batch norm", BATCH_NORM, dnnl_alg_kind_undef, {SCALED, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE}},
    {"layer norm", LAYER_NORM, dnnl_alg_kind_undef, {SCALED}},
    {"sum", REDUCTION, dnnl_reduction_sum, UNARY},
    {"mean", REDUCTION, dnnl_reduction_mean, UNARY},
    {"max", REDUCTION, dnnl_reduction_max, UNARY},
    {"linear", ELTWISE, dnnl_eltwise_linear, UNARY},
    {"clip", ELTWISE, dnnl_eltwise_clip, UNARY},
    {"hardswish", ELTWISE, dnnl_eltwise_hardswish, UNARY},
    {"tanh", ELTWISE, dnnl_eltwise_tanh, UNARY},
    {"add", BINARY, dnnl_binary_add, {DNNL_ARG_DST, DNNL_ARG_SRC_0, DNNL_ARG_SRC_1}},
    {"reorder", REORDER, dnnl_alg_kind_undef, UNARY},
};

static dnnl_memory_desc_t describe(const struct tensor *tensor, bool any_layout) {
    static const dnnl_data_type_t types[] = {
        [BENCH_F32] = dnnl_f32, [BENCH_F16] = dnnl_f16, [BENCH_BF16] = dnnl_bf16};
    dnnl_dims_t shape = {0}, strides = {0};
    memcpy(shape, tensor->shape, sizeof tensor->shape);
    memcpy(strides, tensor->strides, sizeof tensor->strides);
    dnnl_memory_desc_t made = NULL;
    if (any_layout) {
        dnnl_memory_desc_create_with_tag(&made, tensor->rank, shape, types[tensor->type],
                                         dnnl_format_tag_any);
    } else {
        dnnl_memory_desc_create_with_strides(&made, tensor->rank, shape, types[tensor->type],
                                             strides);
    }
    return made;
}

/* Null if oneDNN has no such primitive. */
static dnnl_primitive_desc_t plan(dnnl_engine_t engine, const struct recipe *recipe,
                                  const struct request *r, dnnl_memory_desc_t *t) {
    const dnnl_dims_t window = {r->window[0], r->window[1]}, dense = {0};
    const dnnl_dims_t stride = {r->stride[0], r->stride[1]}, pad = {r->padding[0], r->padding[1]};
    const dnnl_prop_kind_t inference = dnnl_forward_inference;
    const dnnl_alg_kind_t how = recipe->algorithm;
    const unsigned affine = dnnl_use_scale | dnnl_use_shift;
    dnnl_primitive_desc_t made = NULL, hint = NULL;
    switch (recipe->kind) {
    case FORWARD:
        dnnl_convolution_forward_primitive_desc_create(&made, engine, inference, how, t[1], t[2],
                                                       t[3], t[0], stride, dense, pad, pad, NULL);
        break;
    case BACKWARD_DATA:
        dnnl_convolution_forward_primitive_desc_create(&hint, engine, dnnl_forward_training, how,
                                                       t[0], t[2], NULL, t[1], stride, dense, pad,
                                                       pad, NULL);
        dnnl_convolution_backward_data_primitive_desc_create(&made, engine, how, t[0], t[2], t[1],
                                                             stride, dense, pad, pad, hint, NULL);
        break;
    case BACKWARD_WEIGHTS:
        dnnl_convolution_forward_primitive_desc_create(&hint, engine, dnnl_forward_training, how,
                                                       t[2], t[0], NULL, t[1], stride, dense, pad,
                                                       pad, NULL);
        dnnl_convolution_backward_weights_primitive_desc_create(
            &made, engine, how, t[2], t[0], NULL, t[1], stride, dense, pad, pad, hint, NULL);
        break;
    case MATMUL:
        dnnl_matmul_primitive_desc_create(&made, engine, t[1], t[2], t[3], t[0], NULL);
        break;
    case SOFTMAX:
        dnnl_softmax_forward_primitive_desc_create(&made, engine, inference, how, t[1], t[0],
                                                   (int)r->axis, NULL);
        break;
    case POOLING:
        dnnl_pooling_forward_primitive_desc_create(&made, engine, inference, how, t[1], t[0],
                                                   stride, window, dense, pad, pad, NULL);
        break;
    case BATCH_NORM:
        dnnl_batch_normalization_forward_primitive_desc_create(
            &made, engine, inference, t[1], t[0], r->alpha, affine | dnnl_use_global_stats, NULL);
        break;
    case LAYER_NORM:
        dnnl_layer_normalization_forward_primitive_desc_create(&made, engine, inference, t[1], t[0],
                                                               NULL, r->alpha, affine, NULL);
        break;
    case REDUCTION:
        dnnl_reduction_primitive_desc_create(&made, engine, how, t[1], t[0], 0, 0, NULL);
        break;
    case ELTWISE:
        dnnl_eltwise_forward_primitive_desc_create(&made, engine, inference, how, t[1], t[0],
                                                   r->alpha, r->beta, NULL);
        break;
    case BINARY:
        dnnl_binary_primitive_desc_create(&made, engine, how, t[1], t[2], t[0], NULL);
        break;
    case REORDER:
        dnnl_reorder_primitive_desc_create(&made, t[1], engine, t[0], engine, NULL);
        break;
    }
    dnnl_primitive_desc_destroy(hint);
    return made;
}

static dnnl_memory_t add_memory(struct sequence *sequence, const_dnnl_memory_desc_t layout,
                                void *data) {
    dnnl_memory_t *memory = &sequence->memories[sequence->memory_count++];
    dnnl_memory_create(memory, layout, sequence->engine, data);
    return *memory;
}

static bool add_step(struct sequence *sequence, dnnl_primitive_desc_t planned, struct step step) {
    const bool made = planned && !dnnl_primitive_create(&step.primitive, planned);
    sequence->steps[sequence->step_count++] = step;
    dnnl_primitive_desc_destroy(planned);
    return made;
}

static bool add_reorder(struct sequence *sequence, dnnl_memory_t to, dnnl_memory_t from) {
    const_dnnl_memory_desc_t target = NULL, source = NULL;
    dnnl_primitive_desc_t planned = NULL;
    dnnl_memory_get_memory_desc(to, &target);
    dnnl_memory_get_memory_desc(from, &source);
    dnnl_reorder_primitive_desc_create(&planned, source, sequence->engine, target, sequence->engine,
                                       NULL);
    return add_step(sequence, planned,
                    (struct step){NULL, {{DNNL_ARG_DST, to}, {DNNL_ARG_SRC, from}}, 2});
}

static bool add_steps(struct sequence *sequence, const struct recipe *recipe,
                      const struct request *request) {
    dnnl_memory_desc_t layouts[MAX_TENSORS] = {0};
    for (int i = 0; i < request->count; i++) {
        layouts[i] = describe(&request->tensors[i], request->chooses_layouts);
    }
    dnnl_primitive_desc_t planned = plan(sequence->engine, recipe, request, layouts);
    struct step step = {.count = request->count};
    dnnl_memory_t given[MAX_TENSORS] = {0};
    bool made = true;
    for (int i = 0; i < request->count; i++) {
        dnnl_memory_desc_destroy(layouts[i]);
        dnnl_memory_desc_t own = describe(&request->tensors[i], false);
        dnnl_memory_t used = given[i] = add_memory(sequence, own, request->tensors[i].data);
        const_dnnl_memory_desc_t chosen =
            planned && request->chooses_layouts
                ? dnnl_primitive_desc_query_md(planned, dnnl_query_exec_arg_md, recipe->roles[i])
                : own;
        if (!dnnl_memory_desc_equal(own, chosen)) {
            used = add_memory(sequence, chosen, DNNL_MEMORY_ALLOCATE);
            made &= i == 0 || add_reorder(sequence, used, given[i]);
        }
        dnnl_memory_desc_destroy(own);
        step.arguments[i] = (dnnl_exec_arg_t){recipe->roles[i], used};
    }
    made &= add_step(sequence, planned, step);
    dnnl_memory_t result = step.arguments[0].memory;
    return made && (result == given[0] || add_reorder(sequence, given[0], result));
}

void bench_destroy_sequence(struct sequence *sequence) {
    for (int i = 0; i < sequence->step_count; i++) {
        dnnl_primitive_destroy(sequence->steps[i].primitive);
    }
    for (int i = 0; i < sequence->memory_count; i++) {
        dnnl_memory_destroy(sequence->memories[i]);
    }
    dnnl_stream_destroy(sequence->stream);
    dnnl_engine_destroy(sequence->engine);
    free(sequence);
}

/* Null if oneDNN cannot compute it. */
struct sequence *bench_create_sequence(const struct request *request) {
    struct sequence *sequence = calloc(1, sizeof *sequence);
    if (!sequence) {
        return NULL;
    }
    dnnl_engine_create(&sequence->engine, dnnl_cpu, 0);
    dnnl_stream_create(&sequence->stream, sequence->engine, dnnl_stream_default_flags);
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++) {
        if (!strcmp(request->name, recipes[i].name) && add_steps(sequence, &recipes[i], request)) {
            return sequence;
        }
    }
    bench_destroy_sequence(sequence);
    return NULL;
}

int bench_run_sequence(const struct sequence *sequence) {
    dnnl_status_t status = dnnl_success;
    for (int i = 0; i < sequence->step_count && !status; i++) {
        const struct step *step = &sequence->steps[i];
        status =
            dnnl_primitive_execute(step->primitive, sequence->stream, step->count, step->arguments);
    }
    return (int)(status ? status : dnnl_stream_wait(sequence->stream));
}
