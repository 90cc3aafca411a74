// Short ways to make and run ATB operations.
#ifndef TEST_ATB_HARNESS_H
#define TEST_ATB_HARNESS_H

#include <memory>

#include <atb/atb_infer.h>

#include "support/device.h"

using Shape = std::vector<int64_t>;

// Operations are owned as dlinfer owns them, so each test also shows that `delete` works.
using Owned = std::unique_ptr<atb::Operation>;

template <class Param> Owned create(const Param &param) {
    atb::Operation *operation = nullptr;
    assert_ok(atb::CreateOperation(param, &operation));
    return Owned(operation);
}

inline atb::infer::ActivationParam activation(int type) {
    atb::infer::ActivationParam param;
    param.activationType = static_cast<atb::infer::ActivationType>(type);
    return param;
}

inline atb::TensorDesc describe(aclDataType type, const Shape &shape,
                                aclFormat format = ACL_FORMAT_ND) {
    atb::TensorDesc desc{type, format, {{}, shape.size()}};
    std::copy(shape.begin(), shape.end(), desc.shape.dims);
    return desc;
}

inline Shape shapeOf(const atb::TensorDesc &desc) {
    return {desc.shape.dims, desc.shape.dims + desc.shape.dimNum};
}

// Holds a copy of `host`, or poison.
inline atb::Tensor tensorOf(const atb::TensorDesc &desc, const void *host = nullptr) {
    uint64_t bytes = atb::Utils::GetTensorSize(desc);
    return {desc, device_new(host, bytes), nullptr, bytes};
}

inline std::vector<uint8_t> bytesOf(const atb::Tensor &tensor) {
    std::vector<uint8_t> bytes(tensor.dataSize);
    assert_ok(aclrtSynchronizeDevice());
    device_read(bytes.data(), tensor.deviceData, bytes.size());
    return bytes;
}

inline std::unique_ptr<atb::Context> newContext() {
    atb::Context *context = nullptr;
    assert_ok(atb::CreateContext(&context));
    assert_ok(context ? context->SetExecuteStream(test_stream) : -1);
    return std::unique_ptr<atb::Context>(context);
}

// Runs an operation into a new tensor of the inferred description, and destroys it without waiting.
inline atb::Tensor run(Owned operation, const atb::SVector<atb::Tensor> &inputs) {
    atb::SVector<atb::TensorDesc> in, out;
    for (const atb::Tensor &input : inputs) {
        in.push_back(input.desc);
    }
    assert_ok(operation->InferShape(in, out));
    assert_true(operation->GetInputNum() == in.size() && operation->GetOutputNum() == out.size());
    const atb::VariantPack pack{inputs, {tensorOf(out[0])}};
    auto context = newContext();
    uint64_t size = 1;
    assert_ok(operation->Setup(pack, size, context.get()));
    assert_int_equal(size, 0);
    assert_ok(operation->Execute(pack, nullptr, size, context.get()));
    return pack.outTensors[0];
}

#endif
