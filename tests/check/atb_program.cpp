// An ATB graph on two streams, with the one mistake that the argument names, if any.
#include <cstdio>
#include <cstdlib>

#include <atb/atb_infer.h>

namespace {

using atb::common::EventParam;
using atb::infer::ElewiseParam;

constexpr int64_t COUNT = 64;

void ok(int status) {
    if (status != 0) {
        std::exit(3);
    }
}

template <class Param>
void add(atb::GraphOpBuilder &builder, uint32_t stream, const Param &param,
         const atb::SVector<std::string> &inputs, const atb::SVector<std::string> &outputs) {
    atb::Operation *operation = nullptr;
    ok(atb::CreateOperation(param, &operation));
    ok(atb::SetExecuteStreamId(operation, stream));
    ok(builder.AddOperation(operation, inputs, outputs));
}

// y = bf16(4x + 4x), with a branch on each stream. One WAIT is queued before its RECORD.
atb::Operation *build(aclrtEvent fork, aclrtEvent join, bool joins) {
    ElewiseParam sum, cast;
    sum.elewiseType = ElewiseParam::ELEWISE_ADD;
    cast.elewiseType = ElewiseParam::ELEWISE_CAST;
    cast.outTensorType = ACL_BF16;
    atb::GraphOpBuilder *builder = nullptr;
    ok(atb::CreateGraphOpBuilder(&builder));
    ok(builder->Init("Branches", nullptr, {"x"}, {"y"}));
    add(*builder, 1, EventParam{fork, EventParam::WAIT}, {}, {});
    add(*builder, 0, EventParam{fork, EventParam::RECORD}, {}, {});
    add(*builder, 1, sum, {"x", "x"}, {"a"});
    add(*builder, 1, sum, {"a", "a"}, {"b"});
    add(*builder, 1, EventParam{join, EventParam::RECORD}, {}, {});
    add(*builder, 0, sum, {"x", "x"}, {"c"});
    add(*builder, 0, sum, {"c", "c"}, {"d"});
    add(*builder, 0, EventParam{join, joins ? EventParam::WAIT : EventParam::UNDEFINED}, {}, {});
    add(*builder, 0, sum, {"b", "d"}, {"e"});
    add(*builder, 0, cast, {"e"}, {"y"});
    atb::Operation *graph = builder->Build();
    ok(atb::DestroyGraphOpBuilder(builder));
    ok(graph ? 0 : 1);
    return graph;
}

atb::Tensor allocate(aclDataType type) {
    atb::Tensor tensor{{type, ACL_FORMAT_ND, {{COUNT}, 1}}};
    tensor.dataSize = atb::Utils::GetTensorSize(tensor);
    ok(aclrtMalloc(&tensor.deviceData, tensor.dataSize, ACL_MEM_MALLOC_HUGE_FIRST));
    return tensor;
}

} // namespace

int main(int, char **arguments) {
    const std::string mistake = arguments[1];
    std::vector<aclrtStream> streams(2);
    aclrtEvent fork = nullptr, join = nullptr;
    atb::Context *context = nullptr;
    ok(aclInit(nullptr));
    ok(aclrtSetDevice(0));
    ok(aclrtCreateStream(&streams[0]) | aclrtCreateStream(&streams[1]));
    ok(aclrtCreateEvent(&fork) | aclrtCreateEvent(&join));
    ok(atb::CreateContext(&context));
    ok(context->SetExecuteStreams(streams));
    atb::Operation *graph = build(fork, join, mistake != "no_wait");

    const atb::Tensor x = allocate(ACL_FLOAT), y = allocate(ACL_BF16);
    const std::vector<float> ones(COUNT, 1);
    ok(aclrtMemcpy(x.deviceData, x.dataSize, ones.data(), x.dataSize, ACL_MEMCPY_HOST_TO_DEVICE));
    uint64_t size = 0;
    void *workspace = nullptr;
    ok(graph->Setup({{x}, {y}}, size, context));
    ok(aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST));
    auto *given = static_cast<uint8_t *>(mistake == "no_workspace" ? nullptr : workspace);
    atb::Status status = 0;
    for (int round = 0; round < 2; round++) {
        status = graph->Execute({{x}, {y}}, given, size - (mistake == "short"), context);
    }
    uint16_t first = 0;
    ok(aclrtSynchronizeDevice());
    if (status == 0) {
        ok(aclrtMemcpy(&first, sizeof first, y.deviceData, sizeof first,
                       ACL_MEMCPY_DEVICE_TO_HOST));
    }
    std::printf("%d %x\n", status, first);

    ok(mistake == "leak" ? 0 : atb::DestroyOperation(graph) | atb::DestroyContext(context));
    ok(aclrtFree(workspace) | aclrtFree(x.deviceData) | aclrtFree(y.deviceData));
    ok(aclrtDestroyEvent(fork) | aclrtDestroyEvent(join));
    ok(aclrtDestroyStream(streams[0]) | aclrtDestroyStream(streams[1]));
    ok(aclrtResetDevice(0));
    return aclFinalize();
}
