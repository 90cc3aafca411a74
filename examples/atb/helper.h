// What the ATB examples share: a device, and tensors that can be made, cast and laid out on it.
// Nothing here is particular to Uncanny.
#ifndef EXAMPLES_ATB_HELPER_H
#define EXAMPLES_ATB_HELPER_H

#include <random>

#include <atb/atb_infer.h>

#include "../common.h"

namespace example {

using Tensors = atb::SVector<atb::Tensor>;

// Device 0 with some streams. It frees all that it has made when it ends.
class Device {
public:
    explicit Device(size_t streamCount = 1) : streams_(streamCount) {
        CHECK(aclInit(nullptr));
        CHECK(aclrtSetDevice(0));
        for (aclrtStream &stream : streams_) {
            CHECK(aclrtCreateStream(&stream));
        }
        CHECK(atb::CreateContext(&context_));
        CHECK(context_->SetExecuteStreams(streams_));
    }
    Device(const Device &) = delete;
    Device &operator=(const Device &) = delete;
    ~Device() {
        for (void *memory : memory_) {
            CHECK(aclrtFree(memory));
        }
        CHECK(atb::DestroyContext(context_));
        for (aclrtStream stream : streams_) {
            CHECK(aclrtDestroyStream(stream));
        }
        CHECK(aclrtResetDevice(0));
        CHECK(aclFinalize());
    }

    // A tensor with no values yet.
    atb::Tensor make(const atb::TensorDesc &desc) {
        atb::Tensor tensor;
        tensor.desc = desc;
        tensor.dataSize = atb::Utils::GetTensorSize(desc);
        tensor.deviceData = allocated(tensor.dataSize);
        return tensor;
    }

    // A tensor of these values, which must be of that type.
    template <class T>
    atb::Tensor make(aclDataType type, const std::vector<int64_t> &shape,
                     const std::vector<T> &values) {
        atb::TensorDesc desc{type, ACL_FORMAT_ND, {}};
        desc.shape.dimNum = shape.size();
        std::copy(shape.begin(), shape.end(), desc.shape.dims);
        atb::Tensor tensor = make(desc);
        upload(tensor.deviceData, values);
        return tensor;
    }

    // A tensor of floats in [-1, 1).
    atb::Tensor random(aclDataType type, const std::vector<int64_t> &shape) {
        size_t count = 1;
        for (int64_t extent : shape) {
            count *= extent;
        }
        std::vector<float> values(count);
        std::uniform_real_distribution<float> uniform(-1, 1);
        std::generate(values.begin(), values.end(), [&] { return uniform(generator_); });
        return cast(make(ACL_FLOAT, shape, values), type);
    }

    atb::Tensor cast(const atb::Tensor &tensor, aclDataType type) {
        atb::infer::ElewiseParam param;
        param.elewiseType = atb::infer::ElewiseParam::ELEWISE_CAST;
        param.outTensorType = type;
        return tensor.desc.dtype == type ? tensor : run(param, {tensor}).at(0);
    }

    // In FRACTAL_NZ, the layout that the cube unit multiplies.
    atb::Tensor toNz(const atb::Tensor &tensor) {
        atb::infer::TransdataParam param;
        param.transdataType = atb::infer::TransdataParam::ND_TO_FRACTAL_NZ;
        return run(param, {tensor}).at(0);
    }

    atb::Tensor fromNz(const atb::Tensor &tensor, int64_t rows, int64_t columns) {
        atb::infer::TransdataParam param;
        param.transdataType = atb::infer::TransdataParam::FRACTAL_NZ_TO_ND;
        param.outCrops = {rows, columns};
        return run(param, {tensor}).at(0);
    }

    std::vector<double> read(const atb::Tensor &tensor) {
        std::vector<float> values =
            download<float>(cast(tensor, ACL_FLOAT).deviceData, atb::Utils::GetTensorNumel(tensor));
        return {values.begin(), values.end()};
    }

    // The life of an operation: make it, infer its outputs, set it up, execute it, and wait.
    template <class Param> Tensors run(const Param &param, const Tensors &inputs) {
        atb::Operation *operation = nullptr;
        CHECK(atb::CreateOperation(param, &operation));
        atb::SVector<atb::TensorDesc> given, inferred;
        for (const atb::Tensor &input : inputs) {
            given.push_back(input.desc);
        }
        CHECK(operation->InferShape(given, inferred));
        atb::VariantPack pack{inputs, {}};
        for (const atb::TensorDesc &desc : inferred) {
            pack.outTensors.push_back(make(desc));
        }
        uint64_t size = 0;
        CHECK(operation->Setup(pack, size, context_));
        auto *workspace = static_cast<uint8_t *>(size > 0 ? allocated(size) : nullptr);
        CHECK(operation->Execute(pack, workspace, size, context_));
        for (aclrtStream stream : streams_) {
            CHECK(aclrtSynchronizeStream(stream));
        }
        CHECK(atb::DestroyOperation(operation));
        return pack.outTensors;
    }

private:
    void *allocated(size_t bytes) {
        memory_.push_back(allocate(bytes));
        return memory_.back();
    }

    std::vector<aclrtStream> streams_;
    atb::Context *context_ = nullptr;
    std::vector<void *> memory_;
    std::minstd_rand generator_{1};
};

// A node of a graph. Ids count the graph's inputs, then its outputs, then its internal tensors.
template <class Param>
atb::Node node(const Param &param, const atb::SVector<uint32_t> &inputs,
               const atb::SVector<uint32_t> &outputs, uint32_t streamId = 0) {
    atb::Node made;
    CHECK(atb::CreateOperation(param, &made.operation));
    CHECK(atb::SetExecuteStreamId(made.operation, streamId));
    made.inTensorIds = inputs;
    made.outTensorIds = outputs;
    return made;
}

// Ends the program unless each value is within `bound` of what the formula gives for its index, as
// a share of the larger of 1 and that.
template <class Formula>
void verify(const char *name, const std::vector<double> &found, double bound, Formula formula) {
    for (size_t i = 0; i < found.size(); i++) {
        double expected = formula(i);
        if (!(std::fabs(found[i] - expected) <= bound * std::max(1.0, std::fabs(expected)))) {
            std::fprintf(stderr, "%s: value %zu is %g, not %g\n", name, i, found[i], expected);
            std::exit(EXIT_FAILURE);
        }
    }
    std::printf("%s: %zu values are right\n", name, found.size());
}

} // namespace example

#endif
