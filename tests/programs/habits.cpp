// An ATB program with the habits of the vendor's demo: it ignores the status of Execute, destroys
// its stream before the context that uses it, and never resets the device. It prints its results'
// bits. It is C++11, as many such programs are.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "atb/atb_infer.h"

int main() {
    atb::Context *context = nullptr;
    atb::Operation *operation = nullptr;
    void *stream = nullptr;
    atb::infer::ActivationParam param;
    param.activationType = atb::infer::ActivationType::ACTIVATION_FASTER_GELU_FORWARD;
    if (aclInit(nullptr) || aclrtSetDevice(0) || atb::CreateContext(&context) ||
        aclrtCreateStream(&stream) || atb::CreateOperation(param, &operation)) {
        std::abort();
    }
    context->SetExecuteStream(stream);

    std::vector<float> values = {1, 2, 3, 4, -1, -5, -8};
    atb::Tensor tensor;
    tensor.desc.dtype = ACL_FLOAT;
    tensor.desc.format = aclFormat::ACL_FORMAT_ND;
    tensor.desc.shape.dimNum = 1;
    tensor.desc.shape.dims[0] = static_cast<int64_t>(values.size());
    size_t bytes = tensor.dataSize = atb::Utils::GetTensorSize(tensor);
    int status = aclrtMalloc(&tensor.deviceData, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    status |=
        aclrtMemcpy(tensor.deviceData, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    atb::VariantPack pack;
    pack.inTensors = {tensor};
    pack.outTensors.push_back(tensor);
    uint64_t size = 0;
    status |= operation->Setup(pack, size, context);
    operation->Execute(pack, nullptr, size, context);
    status |= aclrtSynchronizeStream(stream);
    status |=
        aclrtMemcpy(values.data(), bytes, tensor.deviceData, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    std::puts(operation->GetName().c_str());
    for (float value : values) {
        std::printf("%a\n", value);
    }

    status |= aclrtFree(tensor.deviceData);
    status |= atb::DestroyOperation(operation);
    status |= aclrtDestroyStream(stream);
    status |= atb::DestroyContext(context);
    return (status | aclFinalize()) != 0;
}
