// Uncanny's calls, as an Ascend program makes them: both phases and the synchronise, every time.
// Nothing is made repeatable. Activations go through ATB, unless they need aclnn's strides.
#include <array>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include <acl/acl.h>
#include <aclnnop/aclnn_fast_gelu.h>
#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_layer_norm.h>
#include <aclnnop/aclnn_mm.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_sigmoid.h>
#include <aclnnop/aclnn_swi_glu.h>
#include <aclnnop/aclnn_swi_glu_grad.h>
#include <aclnnop/aclnn_weight_quant_batch_matmul_v2.h>
#include <atb/atb_infer.h>
#include <uncanny/uncanny.h>

#include "bench.h"
#include "kernel.h"

struct bench_call {
    const char *description;
    // Both phases. It owns the objects that they use.
    std::function<int()> launch;
};

namespace {

aclrtStream stream;
atb::Context *context;

constexpr std::array<aclDataType, 3> types = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

using Tensor = std::shared_ptr<aclTensor>;

// A tensor of the last `rank` axes of a matrix.
Tensor make_tensor(const bench_matrix &matrix, int rank = 2) {
    const int64_t *shape = matrix.shape + 2 - rank;
    const int64_t elements = matrix.shape[0] * matrix.shape[1];
    return {aclCreateTensor(shape, rank, types.at(matrix.type), matrix.strides + 2 - rank, 0,
                            ACL_FORMAT_ND, &elements, 1, matrix.data),
            aclDestroyTensor};
}

template <typename T> T argument(T value) {
    return value;
}
template <typename T> T *argument(const std::shared_ptr<T> &object) {
    return object.get();
}

template <typename First, typename Second, typename... Arguments>
bench_call *aclnn_call(First first, Second second, Arguments... arguments) {
    auto launch = [=] {
        uint64_t workspace_size = 0;
        aclOpExecutor *executor = nullptr;
        const int status = first(argument(arguments)..., &workspace_size, &executor);
        return status ? status : second(nullptr, workspace_size, executor, stream);
    };
    return new bench_call{"aclnn: both phases, synchronise", launch};
}

bench_call *create_aclnn(const std::string &name, const bench_matrix *operands, int count) {
    const Tensor x = make_tensor(operands[0]);
    const Tensor out = make_tensor(operands[count - 1]);
    if (name == "LayerNorm") {
        const std::shared_ptr<aclIntArray> axes(aclCreateIntArray(&operands[0].shape[1], 1),
                                                aclDestroyIntArray);
        return aclnn_call(aclnnFastLayerNormGetWorkspaceSize, aclnnFastLayerNorm, x, axes,
                          make_tensor(operands[1], 1), make_tensor(operands[2], 1), BENCH_EPSILON,
                          out, nullptr, nullptr);
    }
    if (name == "FasterGelu") {
        return aclnn_call(aclnnFastGeluGetWorkspaceSize, aclnnFastGelu, x, out);
    }
    if (name == "GeluTanh" || name == "GeluErf") {
        return aclnn_call(aclnnGeluV2GetWorkspaceSize, aclnnGeluV2, x, name == "GeluTanh", out);
    }
    if (name == "ReLU") {
        return aclnn_call(aclnnReluGetWorkspaceSize, aclnnRelu, x, out);
    }
    if (name == "Sigmoid") {
        return aclnn_call(aclnnSigmoidGetWorkspaceSize, aclnnSigmoid, x, out);
    }
    if (name == "SwiGLU") {
        return aclnn_call(aclnnSwiGluGetWorkspaceSize, aclnnSwiGlu, x, -1, out);
    }
    if (name == "SwiGLUBackward") {
        return aclnn_call(aclnnSwiGluGradGetWorkspaceSize, aclnnSwiGluGrad,
                          make_tensor(operands[1]), x, -1, out);
    }
    return nullptr;
}

// The transpose of a dense matrix.
Tensor make_transpose(void *data, aclDataType type, int64_t rows, int64_t columns) {
    const std::array<int64_t, 2> shape = {columns, rows}, strides = {1, columns};
    const int64_t elements = rows * columns;
    return {aclCreateTensor(shape.data(), 2, type, strides.data(), 0, ACL_FORMAT_ND, &elements, 1,
                            data),
            aclDestroyTensor};
}

bench_call *create_product(const std::string &name, const bench_matrix *operands, int count) {
    const Tensor x = make_tensor(operands[0]);
    const Tensor out = make_tensor(operands[count - 1]);
    const aclDataType type = types.at(operands[0].type);
    const int64_t side = operands[0].shape[1];
    if (name == "Matmul") {
        return aclnn_call(aclnnMmGetWorkspaceSize, aclnnMm, x,
                          make_transpose(operands[1].data, type, side, side), out, int8_t{0});
    }
    const int64_t groups = operands[2].shape[1];
    return aclnn_call(
        aclnnWeightQuantBatchMatmulV2GetWorkspaceSize, aclnnWeightQuantBatchMatmulV2, x,
        make_transpose(operands[1].data, name == "MatmulInt8" ? ACL_INT8 : ACL_INT4, side, side),
        make_transpose(operands[2].data, type, side, groups), nullptr, nullptr, nullptr, nullptr,
        static_cast<int>(side / groups), out);
}

atb::Tensor make_atb_tensor(const bench_matrix &matrix) {
    atb::Tensor tensor;
    tensor.desc = {types.at(matrix.type), ACL_FORMAT_ND, {{matrix.shape[0], matrix.shape[1]}, 2}};
    tensor.deviceData = matrix.data;
    tensor.dataSize = atb::Utils::GetTensorSize(tensor);
    return tensor;
}

bench_call *create_atb(const std::string &name, const bench_matrix *operands, int count) {
    using namespace atb::infer;
    const std::map<std::string, ActivationType> activations = {
        {"FasterGelu", ACTIVATION_FASTER_GELU_FORWARD},
        {"GeluTanh", ACTIVATION_GELU},
        {"GeluErf", ACTIVATION_GELU},
        {"ReLU", ACTIVATION_RELU},
        {"Sigmoid", ACTIVATION_SIGMOID},
        {"SwiGLU", ACTIVATION_SWIGLU_FORWARD},
        {"SwiGLUBackward", ACTIVATION_SWIGLU_BACKWARD},
    };
    ActivationParam param;
    param.activationType = activations.at(name);
    param.geluMode = name == "GeluErf" ? ActivationParam::NONE_MODE : ActivationParam::TANH_MODE;
    atb::Operation *created = nullptr;
    if (atb::CreateOperation(param, &created)) {
        return nullptr;
    }
    const std::shared_ptr<atb::Operation> operation(created, atb::DestroyOperation);

    atb::VariantPack pack;
    // ATB takes the gradient before x.
    for (int i = count - 2; i >= 0; i--) {
        pack.inTensors.push_back(make_atb_tensor(operands[i]));
    }
    pack.outTensors.push_back(make_atb_tensor(operands[count - 1]));
    auto launch = [=] {
        uint64_t workspace_size = 0;
        const int status = operation->Setup(pack, workspace_size, context);
        return status ? status : operation->Execute(pack, nullptr, workspace_size, context);
    };
    return new bench_call{"ATB: Setup, Execute, synchronise", launch};
}

bench_call *create_kernel(const bench_matrix &x, const bench_matrix &out) {
    auto launch = [=] {
        launch_relu(x.data, out.data, x.shape[0] * x.shape[1], stream);
        return 0;
    };
    return new bench_call{"Ascend C: launch, synchronise", launch};
}

} // namespace

const char *bench_start() {
    static std::string version;
    const char *isa = nullptr;
    if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
        atb::CreateContext(&context) || context->SetExecuteStream(stream) ||
        uncannyGetSetting("isa", &isa)) {
        return nullptr;
    }
    version = std::string(uncannyGetVersion()) + " (" + isa + ")";
    return version.c_str();
}

extern "C" int bench_threads() {
    const char *threads = nullptr;
    return uncannyGetSetting("threads", &threads) ? 0 : std::atoi(threads);
}

extern "C" void *bench_allocate(size_t size) {
    void *memory = nullptr;
    return aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST) ? nullptr : memory;
}

extern "C" void bench_free(void *memory) {
    aclrtFree(memory);
}

bench_call *bench_create(const char *name, const bench_matrix *operands, int count) {
    const bench_matrix &x = operands[0];
    if (std::string(name) == "ReLUKernel") {
        return create_kernel(x, operands[1]);
    }
    if (std::string(name).rfind("Matmul", 0) == 0) {
        return create_product(name, operands, count);
    }
    const bool dense = x.strides[0] == x.shape[1] && x.strides[1] == 1;
    return dense && std::string(name) != "LayerNorm" ? create_atb(name, operands, count)
                                                     : create_aclnn(name, operands, count);
}

const char *bench_describe(const bench_call *call) {
    return call->description;
}

int bench_run(bench_call *call, int64_t count) {
    int status = 0;
    for (int64_t i = 0; i < count && !status; i++) {
        status = call->launch();
        status = status ? status : aclrtSynchronizeStream(stream);
    }
    return status;
}

void bench_destroy(bench_call *call) {
    delete call;
}
