#include "cpu/activation.h"

#include <stdlib.h>
#include <string.h>

#include <aclnnop/aclnn_fast_gelu.h>
#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_log.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_sigmoid.h>
#include <aclnnop/aclnn_swi_glu.h>
#include <aclnnop/aclnn_swi_glu_grad.h>
#include <aclnnop/aclnn_swish.h>

const aclDataType float_types[3] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

const char *name_of(enum function function) {
    static const char *const names[] = {"ReLU",       "Sigmoid",     "Log",
                                        "GELU (erf)", "GELU (tanh)", "FastGelu",
                                        "Swish",      "SwiGLU",      "SwiGLU's gradient"};
    return names[function];
}

void activate(struct activation activation, aclTensor *dy, aclTensor *x, aclTensor *out) {
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    switch (activation.function) {
    case RELU:
        assert_ok(aclnnReluGetWorkspaceSize(x, out, &size, &executor));
        assert_ok(aclnnRelu(NULL, size, executor, test_stream));
        break;
    case SIGMOID:
        assert_ok(aclnnSigmoidGetWorkspaceSize(x, out, &size, &executor));
        assert_ok(aclnnSigmoid(NULL, size, executor, test_stream));
        break;
    case LOG:
        assert_ok(aclnnLogGetWorkspaceSize(x, out, &size, &executor));
        assert_ok(aclnnLog(NULL, size, executor, test_stream));
        break;
    case GELU_ERF:
    case GELU_TANH:
        assert_ok(aclnnGeluV2GetWorkspaceSize(x, activation.function == GELU_TANH, out, &size,
                                              &executor));
        assert_ok(aclnnGeluV2(NULL, size, executor, test_stream));
        break;
    case FAST_GELU:
        assert_ok(aclnnFastGeluGetWorkspaceSize(x, out, &size, &executor));
        assert_ok(aclnnFastGelu(NULL, size, executor, test_stream));
        break;
    case SWISH: {
        aclScalar *scale = aclCreateScalar(&activation.scale, ACL_FLOAT);
        assert_ok(aclnnSwishGetWorkspaceSize(x, scale, out, &size, &executor));
        assert_ok(aclnnSwish(NULL, size, executor, test_stream));
        assert_ok(aclDestroyScalar(scale));
        break;
    }
    case SWIGLU:
        assert_ok(aclnnSwiGluGetWorkspaceSize(x, activation.dim, out, &size, &executor));
        assert_ok(aclnnSwiGlu(NULL, size, executor, test_stream));
        break;
    default:
        assert_ok(aclnnSwiGluGradGetWorkspaceSize(dy, x, activation.dim, out, &size, &executor));
        assert_ok(aclnnSwiGluGrad(NULL, size, executor, test_stream));
        assert_ok(aclDestroyTensor(dy));
    }
    await_results();
    assert_ok(aclDestroyTensor(x));
    assert_ok(aclDestroyTensor(out));
}

void activate_array(struct activation activation, const void *dy, const void *x, void *out,
                    int64_t count) {
    aclDataType type = activation.type;
    int64_t half = count / 2;
    activation.dim = 0;
    activate(activation,
             activation.function == GRADIENT ? tensor_over(type, 1, &half, NULL, dy) : NULL,
             tensor_over(type, 1, &count, NULL, x),
             tensor_over(type, 1, activation.function == SWIGLU ? &half : &count, NULL, out));
}

void *poisoned(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) {
        abort();
    }
    return memset(memory, POISON, bytes);
}

void fill_random(uint64_t *seed, aclDataType type, void *array, int64_t count, double reach) {
    size_t size = element_size(type);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = random_bits(seed);
        if (reach == 0) {
            memcpy((char *)array + i * size, &bits, size);
        } else {
            element_set(type, array, i, ((double)(bits >> 11) * 0x1p-52 - 1) * reach);
        }
    }
}
