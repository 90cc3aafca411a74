/* oneDNN's calls. The primitive, its memory objects and its arguments are made before timing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <oneapi/dnnl/dnnl.h>

#include "bench.h"

enum { MAX_ARGUMENTS = 4 };

struct bench_call {
    dnnl_primitive_desc_t descriptor;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[MAX_ARGUMENTS];
    int argument_count;
};

static const struct {
    const char *name;
    dnnl_alg_kind_t algorithm;
    float alpha;
} activations[] = {
    {"FasterGelu", dnnl_eltwise_swish, (float)BENCH_FASTER_GELU_SCALE},
    {"GeluTanh", dnnl_eltwise_gelu_tanh, 0},
    {"GeluErf", dnnl_eltwise_gelu_erf, 0},
    {"ReLU", dnnl_eltwise_relu, 0},
    {"Sigmoid", dnnl_eltwise_logistic, 0},
};

static dnnl_engine_t engine;
static dnnl_stream_t stream;

const char *bench_start(void) {
    static char text[32];
    if (dnnl_engine_create(&engine, dnnl_cpu, 0) ||
        dnnl_stream_create(&stream, engine, dnnl_stream_default_flags)) {
        return NULL;
    }
    const dnnl_version_t *version = dnnl_version();
    snprintf(text, sizeof text, "%d.%d.%d", version->major, version->minor, version->patch);
    return text;
}

/* Adds the last `rank` axes of a matrix to the arguments, and gives their descriptor. A null
 * one, after a failure, makes the primitive fail in turn. */
static const_dnnl_memory_desc_t add_argument(bench_call *call, int role, const bench_matrix *matrix,
                                             int rank) {
    static const dnnl_data_type_t types[] = {
        [BENCH_F32] = dnnl_f32, [BENCH_F16] = dnnl_f16, [BENCH_BF16] = dnnl_bf16};
    dnnl_dims_t shape = {matrix->shape[2 - rank], matrix->shape[1]};
    dnnl_dims_t strides = {matrix->strides[2 - rank], matrix->strides[1]};
    dnnl_memory_desc_t wanted = NULL;
    dnnl_memory_t memory = NULL;
    const_dnnl_memory_desc_t kept = NULL;
    dnnl_memory_desc_create_with_strides(&wanted, rank, shape, types[matrix->type], strides);
    dnnl_memory_create(&memory, wanted, engine, matrix->data);
    dnnl_memory_desc_destroy(wanted);
    dnnl_memory_get_memory_desc(memory, &kept);
    call->arguments[call->argument_count++] = (dnnl_exec_arg_t){role, memory};
    return kept;
}

bench_call *bench_create(const char *name, const bench_matrix *operands, int count) {
    bench_call *call = calloc(1, sizeof *call);
    if (!call) {
        return NULL;
    }
    const_dnnl_memory_desc_t x = add_argument(call, DNNL_ARG_SRC, &operands[0], 2);
    const_dnnl_memory_desc_t out = add_argument(call, DNNL_ARG_DST, &operands[count - 1], 2);
    if (strcmp(name, "LayerNorm") == 0) {
        add_argument(call, DNNL_ARG_SCALE, &operands[1], 1);
        add_argument(call, DNNL_ARG_SHIFT, &operands[2], 1);
        dnnl_layer_normalization_forward_primitive_desc_create(
            &call->descriptor, engine, dnnl_forward_inference, x, out, NULL, (float)BENCH_EPSILON,
            dnnl_use_scale | dnnl_use_shift, NULL);
    }
    if (strcmp(name, "Matmul") == 0) {
        const bench_matrix *w = &operands[1];
        const bench_matrix turned = {
            w->data, {w->shape[1], w->shape[0]}, {1, w->shape[1]}, w->type};
        dnnl_matmul_primitive_desc_create(&call->descriptor, engine, x,
                                          add_argument(call, DNNL_ARG_WEIGHTS, &turned, 2), NULL,
                                          out, NULL);
    }
    for (size_t i = 0; i < sizeof activations / sizeof *activations; i++) {
        if (strcmp(name, activations[i].name) == 0) {
            dnnl_eltwise_forward_primitive_desc_create(
                &call->descriptor, engine, dnnl_forward_inference, activations[i].algorithm, x, out,
                activations[i].alpha, 0, NULL);
        }
    }
    if (!call->descriptor || dnnl_primitive_create(&call->primitive, call->descriptor)) {
        bench_destroy(call);
        return NULL;
    }
    return call;
}

const char *bench_describe(const bench_call *call) {
    const char *kernel = "unnamed kernel";
    dnnl_primitive_desc_query(call->descriptor, dnnl_query_impl_info_str, 0, &kernel);
    return kernel;
}

int bench_run(bench_call *call, int64_t count) {
    dnnl_status_t status = dnnl_success;
    for (int64_t i = 0; i < count && !status; i++) {
        status =
            dnnl_primitive_execute(call->primitive, stream, call->argument_count, call->arguments);
        status = status ? status : dnnl_stream_wait(stream);
    }
    return (int)status;
}

void bench_destroy(bench_call *call) {
    dnnl_primitive_destroy(call->primitive);
    dnnl_primitive_desc_destroy(call->descriptor);
    for (int i = 0; i < call->argument_count; i++) {
        dnnl_memory_destroy(call->arguments[i].memory);
    }
    free(call);
}
