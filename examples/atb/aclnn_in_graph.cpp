// An aclnn operator as a node of an ATB graph: exp(a + b), where ATB adds and aclnn does the rest.
#include <aclnnop/aclnn_exp.h>
#include <atb/operation_infra.h>

#include "helper.h"

namespace {

aclTensor *aclTensorLike(const atb::TensorDesc &desc) {
    const atb::Dims &shape = desc.shape;
    std::vector<int64_t> strides(shape.dimNum, 1);
    for (size_t axis = shape.dimNum - 1; axis > 0; axis--) {
        strides[axis - 1] = strides[axis] * shape.dims[axis];
    }
    return aclCreateTensor(shape.dims, shape.dimNum, desc.dtype, strides.data(), 0, desc.format,
                           shape.dims, shape.dimNum, nullptr);
}

// Setup is aclnn's first phase and Execute its second. A graph's internal tensors have addresses
// only in Execute, so they are bound there.
class Exp : public atb::OperationInfra {
public:
    Exp() = default;
    Exp(const Exp &) = delete;
    Exp &operator=(const Exp &) = delete;
    ~Exp() override { release(); }

    std::string GetName() const override { return "Exp"; }
    uint32_t GetInputNum() const override { return 1; }
    uint32_t GetOutputNum() const override { return 1; }
    atb::Status InferShape(const atb::SVector<atb::TensorDesc> &inputs,
                           atb::SVector<atb::TensorDesc> &outputs) const override {
        outputs = inputs;
        return atb::NO_ERROR;
    }
    atb::Status Setup(const atb::VariantPack &pack, uint64_t &size, atb::Context *) override {
        release();
        x_ = aclTensorLike(pack.inTensors.at(0).desc);
        y_ = aclTensorLike(pack.outTensors.at(0).desc);
        CHECK(aclnnExpGetWorkspaceSize(x_, y_, &size, &executor_));
        return aclSetAclOpExecutorRepeatable(executor_);
    }
    atb::Status Execute(const atb::VariantPack &pack, uint8_t *workspace, uint64_t size,
                        atb::Context *context) override {
        CHECK(AclSetInputTensorAddr(executor_, 0, x_, pack.inTensors.at(0).deviceData));
        CHECK(AclSetOutputTensorAddr(executor_, 0, y_, pack.outTensors.at(0).deviceData));
        return aclnnExp(workspace, size, executor_, GetExecuteStream(context));
    }

private:
    void release() {
        if (executor_) {
            CHECK(aclDestroyAclOpExecutor(executor_));
            CHECK(aclDestroyTensor(x_));
            CHECK(aclDestroyTensor(y_));
        }
    }

    aclTensor *x_ = nullptr, *y_ = nullptr;
    aclOpExecutor *executor_ = nullptr;
};

} // namespace

int main() {
    example::Device device;
    atb::infer::ElewiseParam add;
    add.elewiseType = atb::infer::ElewiseParam::ELEWISE_ADD;

    enum : uint32_t { A, B, RESULT, SUM };
    atb::GraphParam graph;
    graph.name = "ExpOfSum";
    graph.inTensorNum = 2;
    graph.outTensorNum = graph.internalTensorNum = 1;
    graph.nodes = {example::node(add, {A, B}, {SUM}), {}};
    graph.nodes[1].operation = new Exp; // The graph destroys its nodes' operations.
    graph.nodes[1].inTensorIds = {SUM};
    graph.nodes[1].outTensorIds = {RESULT};

    const example::Tensors inputs{device.random(ACL_FLOAT, {32, 100}),
                                  device.random(ACL_FLOAT, {32, 100})};
    const atb::Tensor output = device.run(graph, inputs).at(0);
    const std::vector<double> a = device.read(inputs.at(0)), b = device.read(inputs.at(1));
    example::verify("aclnn in a graph", device.read(output), 1e-6,
                    [&](size_t i) { return std::exp(a[i] + b[i]); });
}
