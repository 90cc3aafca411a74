// Runs two ATB activations on a [16, 1024, 4096] tensor of floats in [-100, 100), and checks every
// result against the formula in double precision. Nothing here is particular to Uncanny.
#include <random>

#include <atb/atb_infer.h>

#include "../common.h"

namespace {

constexpr int64_t batch = 16, sequence = 1024, hidden = 4096;

atb::Tensor newTensor(const atb::TensorDesc &desc) {
    atb::Tensor tensor;
    tensor.desc = desc;
    tensor.dataSize = atb::Utils::GetTensorSize(desc);
    tensor.deviceData = example::allocate(tensor.dataSize);
    return tensor;
}

double sigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

// `expected` gives the right value of the result at an index.
template <class Formula>
void run(const char *name, atb::infer::ActivationType type, const atb::Tensor &input,
         atb::Context *context, double bound, Formula expected) {
    atb::infer::ActivationParam param;
    param.activationType = type;
    atb::Operation *operation = nullptr;
    CHECK(atb::CreateOperation(param, &operation));

    atb::SVector<atb::TensorDesc> outputs;
    CHECK(operation->InferShape({input.desc}, outputs));
    atb::Tensor output = newTensor(outputs.at(0));
    atb::VariantPack pack;
    pack.inTensors = {input};
    pack.outTensors = {output};

    uint64_t workspaceSize = 0;
    CHECK(operation->Setup(pack, workspaceSize, context));
    void *workspace = workspaceSize > 0 ? example::allocate(workspaceSize) : nullptr;
    double seconds = example::timeOf([&] {
        CHECK(operation->Execute(pack, static_cast<uint8_t *>(workspace), workspaceSize, context));
        CHECK(aclrtSynchronizeStream(context->GetExecuteStream()));
    });

    std::vector<float> found =
        example::download<float>(output.deviceData, atb::Utils::GetTensorNumel(output));
    example::Errors errors;
    for (size_t i = 0; i < found.size(); i++) {
        double right = expected(i);
        errors.add(found[i], right, example::unitAt(right));
    }
    errors.report(name, bound, seconds, input.dataSize + output.dataSize);

    if (workspace) {
        CHECK(aclrtFree(workspace));
    }
    CHECK(aclrtFree(output.deviceData));
    CHECK(atb::DestroyOperation(operation));
}

} // namespace

int main() {
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    aclrtStream stream = nullptr;
    CHECK(aclrtCreateStream(&stream));
    atb::Context *context = nullptr;
    CHECK(atb::CreateContext(&context));
    CHECK(context->SetExecuteStream(stream));

    std::vector<float> x(batch * sequence * hidden);
    std::minstd_rand generator(1);
    std::uniform_real_distribution<float> uniform(-100, 100);
    std::generate(x.begin(), x.end(), [&] { return uniform(generator); });
    atb::TensorDesc desc;
    desc.dtype = ACL_FLOAT;
    desc.format = ACL_FORMAT_ND;
    desc.shape.dimNum = 3;
    desc.shape.dims[0] = batch;
    desc.shape.dims[1] = sequence;
    desc.shape.dims[2] = hidden;
    atb::Tensor input = newTensor(desc);
    example::upload(input.deviceData, x);

    run("FasterGelu", atb::infer::ACTIVATION_FASTER_GELU_FORWARD, input, context, 3.5,
        [&](size_t i) { return x[i] * sigmoid(1.702 * x[i]); });
    std::puts("Gelu Activation demo success!");

    run("SwiGLU", atb::infer::ACTIVATION_SWIGLU_FORWARD, input, context, 4.5, [&](size_t i) {
        const float *a = &x[i / (hidden / 2) * hidden + i % (hidden / 2)];
        return a[0] * sigmoid(a[0]) * a[hidden / 2];
    });
    std::puts("Swiglu_forward Activation demo success!");

    CHECK(aclrtFree(input.deviceData));
    CHECK(aclrtDestroyStream(stream));
    CHECK(atb::DestroyContext(context));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
}
