// sin(x) and cos(x) on two streams of one graph, and an event that orders their product after both.
// Remove the two event nodes, and `uncanny check` explains the race.
#include "helper.h"

namespace {

using atb::common::EventParam;
using atb::infer::ElewiseParam;

ElewiseParam elewise(ElewiseParam::ElewiseType type) {
    ElewiseParam param;
    param.elewiseType = type;
    return param;
}

} // namespace

int main() {
    example::Device device(2);
    aclrtEvent event = nullptr;
    CHECK(aclrtCreateEvent(&event));

    enum : uint32_t { X, PRODUCT, SINE, COSINE };
    atb::GraphParam graph;
    graph.name = "TwoStreams";
    graph.inTensorNum = graph.outTensorNum = 1;
    graph.internalTensorNum = 2;
    graph.nodes = {example::node(elewise(ElewiseParam::ELEWISE_SIN), {X}, {SINE}, 1),
                   example::node(EventParam{event, EventParam::RECORD}, {}, {}, 1),
                   example::node(elewise(ElewiseParam::ELEWISE_COS), {X}, {COSINE}),
                   example::node(EventParam{event, EventParam::WAIT}, {}, {}),
                   example::node(elewise(ElewiseParam::ELEWISE_MUL), {SINE, COSINE}, {PRODUCT})};

    const atb::Tensor input = device.random(ACL_FLOAT, {256, 1024});
    const atb::Tensor output = device.run(graph, {input}).at(0);
    const std::vector<double> x = device.read(input);
    example::verify("Two streams", device.read(output), 1e-6,
                    [&](size_t i) { return std::sin(2 * x[i]) / 2; });
    CHECK(aclrtDestroyEvent(event));
}
