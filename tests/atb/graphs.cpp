// Graphs, their builder, users' own operations in them, and several streams.
#include <cmath>
#include <cstring>

#include <aclnnop/aclnn_silu.h>

#include "harness.h"

namespace {

using namespace atb::infer;
using atb::common::EventParam;
using Floats = std::vector<float>;
using Ids = std::initializer_list<uint32_t>;

template <class Param> atb::Operation *made(const Param &param) {
    return create(param).release();
}

ElewiseParam elewise(ElewiseParam::ElewiseType type, float factor = 0) {
    ElewiseParam param;
    param.elewiseType = type;
    param.mulsParam.varAttr = factor;
    return param;
}

atb::Operation *times(float factor) {
    return made(elewise(ElewiseParam::ELEWISE_MULS, factor));
}

atb::Operation *plus() {
    return made(elewise(ElewiseParam::ELEWISE_ADD));
}

atb::Operation *onStream(uint32_t id, atb::Operation *operation) {
    assert_ok(atb::SetExecuteStreamId(operation, id));
    assert_int_equal(atb::GetExecuteStreamId(operation), id);
    return operation;
}

struct Graph : atb::GraphParam {
    Graph(uint32_t inputs, uint32_t outputs, uint32_t internal) {
        name = "Test";
        inTensorNum = inputs;
        outTensorNum = outputs;
        internalTensorNum = internal;
    }
    Graph &add(atb::Operation *operation, Ids inputs, Ids outputs) {
        nodes.emplace_back();
        nodes.back().operation = operation;
        nodes.back().inTensorIds = inputs;
        nodes.back().outTensorIds = outputs;
        return *this;
    }
    Graph &reshaping(const atb::ReshapeFunc &first) {
        nodes.back().inTensorReshapeFuncs = {first};
        return *this;
    }
    Owned build() const { return create<atb::GraphParam>(*this); }

    // A graph that is refused leaves its operations with their maker.
    int refusal() const {
        atb::Operation *operation = nullptr;
        atb::Status status = atb::CreateOperation<atb::GraphParam>(*this, &operation);
        assert_null(operation);
        for (const atb::Node &node : nodes) {
            delete node.operation;
        }
        return status;
    }
};

atb::ReshapeFunc to(const Shape &shape) {
    return [shape](const atb::Dims &, atb::Dims &dims) { dims = describe(ACL_FLOAT, shape).shape; };
}

atb::Tensor floats(const Floats &values, const Shape &shape = {}) {
    return tensorOf(describe(ACL_FLOAT, shape.empty() ? Shape{int64_t(values.size())} : shape),
                    values.data());
}

atb::Tensor blank(const Shape &shape) {
    return tensorOf(describe(ACL_FLOAT, shape));
}

Floats floatsOf(const atb::Tensor &tensor) {
    Floats values(tensor.dataSize / sizeof(float));
    std::memcpy(values.data(), bytesOf(tensor).data(), tensor.dataSize);
    return values;
}

bool untouched(const atb::Tensor &tensor) {
    return bytesOf(tensor) == std::vector<uint8_t>(tensor.dataSize, POISON);
}

struct Runner {
    std::unique_ptr<atb::Context> context = newContext();
    uint64_t size = 0;

    int setup(const Owned &graph, const atb::VariantPack &pack) {
        return graph->Setup(pack, size, context.get());
    }
    int execute(const Owned &graph, const atb::VariantPack &pack) const {
        void *workspace = size ? device_new(nullptr, size) : nullptr;
        return graph->Execute(pack, static_cast<uint8_t *>(workspace), size, context.get());
    }
    Floats operator()(const Owned &graph, const atb::VariantPack &pack) {
        assert_ok(setup(graph, pack));
        assert_ok(execute(graph, pack));
        return floatsOf(pack.outTensors[0]);
    }
};

// Calls aclnn as dlinfer's operations do: it plans in Setup, and binds addresses in Execute.
class Silu : public atb::OperationInfra {
public:
    static inline int alive = 0;
    enum Fault { NONE, INFER_THROWS, SETUP_FAILS, EXECUTE_THROWS } fault = NONE;
    aclrtStream stream = nullptr, contextsStream = nullptr;

    Silu() { alive++; }
    ~Silu() override {
        alive--;
        forget();
    }
    std::string GetName() const override { return "Silu"; }
    uint32_t GetInputNum() const override { return 1; }
    uint32_t GetOutputNum() const override { return 1; }
    atb::Status InferShape(const atb::SVector<atb::TensorDesc> &in,
                           atb::SVector<atb::TensorDesc> &out) const override {
        out.at(fault == INFER_THROWS) = in.at(0);
        return 0;
    }
    atb::Status Setup(const atb::VariantPack &pack, uint64_t &size, atb::Context *) override {
        if (fault == SETUP_FAILS) {
            return 1234;
        }
        const atb::Dims &shape = pack.inTensors[0].desc.shape;
        forget();
        x_ = tensor_new(ACL_FLOAT, int(shape.dimNum), shape.dims, nullptr, nullptr);
        y_ = tensor_new(ACL_FLOAT, int(shape.dimNum), shape.dims, nullptr, nullptr);
        atb::Status status = aclnnSiluGetWorkspaceSize(x_, y_, &size, &executor_);
        size += SPARE;
        return status ? status : aclSetAclOpExecutorRepeatable(executor_);
    }
    atb::Status Execute(const atb::VariantPack &pack, uint8_t *workspace, uint64_t size,
                        atb::Context *context) override {
        if (fault == EXECUTE_THROWS) {
            throw 7;
        }
        stream = GetExecuteStream(context);
        contextsStream = context->GetExecuteStream();
        return aclrtMemsetAsync(workspace, size, 0xFF, size, stream) |
               AclSetInputTensorAddr(executor_, 0, x_, pack.inTensors[0].deviceData) |
               AclSetOutputTensorAddr(executor_, 0, y_, pack.outTensors[0].deviceData) |
               aclnnSilu(workspace, size, executor_, stream);
    }

private:
    static constexpr uint64_t SPARE = 100; // a workspace even where aclnn asks for none
    void forget() {
        if (executor_) {
            assert_ok(aclDestroyAclOpExecutor(executor_) | aclDestroyTensor(x_) |
                      aclDestroyTensor(y_));
        }
    }
    aclTensor *x_ = nullptr, *y_ = nullptr;
    aclOpExecutor *executor_ = nullptr;
};

void internal_tensors_share_the_workspace_by_lifetime(void **) {
    // A chain of twenty, of which the first is kept to the end.
    Graph chain(1, 1, 20);
    for (uint32_t i = 0; i < 20; i++) {
        chain.add(times(i % 2 ? -2 : 0.5), {i ? i + 1 : 0}, {i + 2});
    }
    Owned graph = chain.add(plus(), {2, 21}, {1}).build();
    Runner run;
    for (int64_t count : {1024, 16, 4096}) {
        assert_true(run(graph, {{floats(Floats(count, 2))}, {blank({count})}}) == Floats(count, 3));
        assert_int_equal(run.size, 3 * count * sizeof(float));
    }
}

// Nodes add random earlier tensors, and some are graphs that do so.
void random_graphs_match_a_plain_evaluation(void **) {
    uint64_t seed = 8;
    for (int round = 0; round < 20; round++) {
        constexpr uint32_t INTERNAL = 24;
        Graph graph(1, 1, INTERNAL);
        std::vector<Floats> values(INTERNAL + 2);
        values[0] = {1, 2, 3};
        auto earlier = [&](uint32_t id) {
            auto drawn = uint32_t(random_below(&seed, id - 1));
            return drawn ? drawn + 1 : 0;
        };
        for (uint32_t id = 2; id < INTERNAL + 2; id++) {
            uint32_t a = earlier(id), b = earlier(id);
            Floats &value = values[id] = values[a];
            if (random_below(&seed, 2)) {
                graph.add(made(ConcatParam()), {a, b}, {id});
                value.insert(value.end(), values[b].begin(), values[b].end());
            } else {
                Graph inner(1, 1, 2);
                inner.add(times(3), {0}, {2}).add(times(-5), {0}, {3}).add(plus(), {2, 3}, {1});
                graph.add(inner.build().release(), {a}, {id});
                for (float &each : value) {
                    each *= -2;
                }
            }
        }
        Floats expected = values[INTERNAL];
        expected.insert(expected.end(), values.back().begin(), values.back().end());
        graph.add(made(ConcatParam()), {INTERNAL, INTERNAL + 1}, {1});
        const atb::VariantPack pack{{floats(values[0])}, {blank({int64_t(expected.size())})}};
        assert_true(Runner()(graph.build(), pack) == expected);
    }
}

void reshape_functions_are_asked_at_every_setup(void **) {
    TransposeParam swap;
    swap.perm = {1, 0};
    int64_t rows = 2;
    Graph graph(1, 1, 1);
    graph.add(made(swap), {0}, {2}).reshaping([&](const atb::Dims &old, atb::Dims &dims) {
        dims = {{rows, old.dims[0] / rows}, 2};
    });
    Owned built = graph.add(times(1), {2}, {1}).reshaping(to({6})).build();
    const atb::VariantPack pack{{floats({1, 2, 3, 4, 5, 6})}, {blank({6})}};
    Runner run;
    assert_true(run(built, pack) == Floats({1, 4, 2, 5, 3, 6}));
    rows = 3;
    assert_true(run(built, pack) == Floats({1, 3, 5, 2, 4, 6}));
    rows = 4;
    assert_refused(run.setup(built, pack), atb::ERROR_GRAPH_NODE_RESHAPE_FUNC_FAIL, "Test::Setup",
                   "node 0", "TransposeOperation", "tensors [0]", "[6] into [4,1]");
    assert_refused(run.execute(built, pack), atb::ERROR_INVALID_PARAM, "Setup failed");
    Owned throwing =
        Graph(1, 1, 0)
            .add(times(1), {0}, {1})
            .reshaping([](const atb::Dims &, atb::Dims &) { throw std::runtime_error("no shape"); })
            .build();
    assert_refused(run.setup(throwing, pack), 18, "input 0", "threw", "no shape");
}

void shapes_come_from_the_function_or_the_nodes(void **) {
    auto inferredBy = [](const atb::InferShapeFunc &function) {
        Graph graph(1, 1, 0);
        graph.inferShapeFunc = function;
        return graph.add(made(ConcatParam()), {0, 0}, {1}).build();
    };
    const atb::VariantPack pack{{floats({1, 2})}, {blank({2, 2})}};
    const atb::SVector<atb::TensorDesc> in = {pack.inTensors[0].desc};
    atb::SVector<atb::TensorDesc> out;
    Runner run;
    assert_ok(inferredBy(nullptr)->InferShape(in, out));
    assert_true(shapeOf(out[0]) == Shape{4});
    assert_refused(run.setup(inferredBy(nullptr), pack), 16, "node 0", "to [1]", "expected [4]");

    Owned square = inferredBy([&](const auto &, auto &outputs) {
        outputs.at(0) = pack.outTensors[0].desc;
        return 0;
    });
    Owned outer = Graph(1, 1, 1).add(square.release(), {0}, {2}).add(times(2), {2}, {1}).build();
    assert_ok(outer->InferShape(in, out));
    assert_true(shapeOf(out[0]) == Shape({2, 2}) && run(outer, pack) == Floats({2, 4, 2, 4}));

    Owned throwing =
        inferredBy([](const auto &, auto &outputs) { return int(outputs.at(1).dtype); });
    assert_refused(throwing->InferShape(in, out), 11, "inferShapeFunc threw", "past the end");
    assert_true(run(throwing, pack) == Floats({1, 2, 1, 2})); // as Paddle's LM head needs
    assert_refused(inferredBy([](auto &, auto &) { return 5; })->InferShape(in, out), 11,
                   "returned 5");
    assert_refused(inferredBy([](auto &, auto &) { return 0; })->InferShape(in, out), 11,
                   "bad output 0");
}

void a_cache_is_updated_in_place(void **) {
    ReshapeAndCacheParam store;
    store.kvCacheCfg = ReshapeAndCacheParam::K_CACHE_V_BYPASS;
    Graph graph(3, 1, 0);
    graph.add(made(store), {0, 1, 2}, {1}).nodes[0].inTensorReshapeFuncs = {nullptr,
                                                                            to({2, 2, 1, 1})};
    graph.add(times(2), {1}, {3});
    const int32_t slots[] = {3, 0};
    const atb::VariantPack pack{{floats({7, 8}, {2, 1, 1}), floats({1, 2, 3, 4}),
                                 tensorOf(describe(ACL_INT32, {2}), slots)},
                                {blank({4})}};
    assert_true(Runner()(graph.build(), pack) == Floats({16, 4, 6, 14}));
    assert_true(floatsOf(pack.inTensors[1]) == Floats({8, 2, 3, 7}));
}

void a_users_operation_calls_aclnn(void **) {
    auto *silu = new Silu;
    Owned graph =
        Graph(1, 1, 2).add(times(2), {0}, {2}).add(silu, {2}, {3}).add(plus(), {2, 3}, {1}).build();
    const atb::VariantPack pack{{floats({0, 1})}, {blank({2})}};
    Runner run;
    const Floats found = run(graph, pack);
    assert_true(found[0] == 0 && std::abs(found[1] - 2 - 2 / (1 + std::exp(-2.0))) < 1e-6);
    silu->fault = Silu::EXECUTE_THROWS;
    assert_refused(run.execute(graph, pack), atb::ERROR_INTERNAL_ERROR, "node 1", "Silu",
                   "Execute threw");
    silu->fault = Silu::SETUP_FAILS;
    assert_refused(run.setup(graph, pack), 1234, "node 1", "Setup returned 1234");
    silu->fault = Silu::INFER_THROWS;
    assert_refused(run.setup(graph, pack), 11, "node 1", "InferShape threw");
    silu->fault = Silu::NONE;
    assert_true(run(graph, pack) == found);
    graph.reset();
    assert_int_equal(Silu::alive, 0);
}

void nodes_may_be_shared_changed_and_destroyed(void **) {
    atb::Operation *shared = times(2);
    Owned first = Graph(1, 1, 2)
                      .add(shared, {0}, {2})
                      .add(made(ConcatParam()), {2, 2}, {3})
                      .add(shared, {3}, {1})
                      .build();
    Owned second = Graph(1, 1, 0).add(shared, {0}, {1}).build();
    const atb::VariantPack grows{{floats({1})}, {blank({2})}}, same{{floats({1})}, {blank({1})}};
    Runner run;
    assert_true(run(first, grows) == Floats({4, 4}));
    assert_ok(atb::UpdateOperationParam(shared, elewise(ElewiseParam::ELEWISE_MULS, 3)));
    assert_refused(run.execute(first, grows), 1, "node 0", "Setup again");
    assert_true(run(first, grows) == Floats({9, 9}));
    first.reset();
    assert_true(run(second, same) == Floats({3}));
    assert_ok(atb::UpdateOperationParam(shared, elewise(ElewiseParam::ELEWISE_ADD)));
    assert_refused(run.setup(second, same), atb::ERROR_INVALID_GRAPH, "takes 2 and 1");
    assert_ok(atb::DestroyOperation(shared));
    assert_refused(run.setup(second, same), 24, "node 0", "destroyed");
    atb::GraphParam clone;
    assert_ok(atb::CloneOperationParam(second.get(), clone));
    assert_true(clone.name == second->GetName() && clone.nodes.size() == 1);
}

void bad_graphs_are_refused(void **) {
    assert_refused(Graph(1, 1, 0).refusal(), atb::ERROR_INVALID_GRAPH, "nodes has 0");
    assert_refused(Graph(1, 1, 257).add(times(1), {0}, {1}).refusal(), 2, "257");
    assert_refused(Graph(1, 1, 0).add(nullptr, {0}, {1}).refusal(), 2, "node 0 of Test", "is null");
    assert_refused(Graph(1, 1, 0).add(plus(), {0}, {1}).refusal(), 2, "node 0", "takes 2 and 1");
    assert_refused(Graph(1, 1, 0).add(plus(), {0, 9}, {1}).refusal(), 2,
                   "inTensorIds[1] is tensor 9");
    assert_refused(Graph(1, 1, 1).add(times(1), {0}, {1}).add(times(1), {2}, {1}).refusal(), 2,
                   "node 1", "tensor 2, which no earlier node writes");
    assert_refused(Graph(1, 2, 0).add(times(1), {0}, {1}).refusal(), 2, "output 1, tensor 2");
    assert_refused(Graph(1, 1, 0).add(made(SplitParam()), {0}, {1, 1}).refusal(), 2,
                   "tensor 1 is two");
    Graph named(1, 1, 0), chunked(1, 1, 0);
    named.name = "a b";
    assert_refused(named.add(times(1), {0}, {1}).refusal(), 2, "\"a b\"");
    chunked.add(times(1), {0}, {1}).nodes[0].inTensorChunks = {{2, 1}};
    assert_refused(chunked.refusal(), atb::ERROR_INVALID_GRAPH_NODE_CHUNK, "node 0", "part 1 of 2");
    atb::Operation *deep = times(1);
    for (int depth = 0; depth < 64; depth++) {
        deep = Graph(1, 1, 0).add(deep, {0}, {1}).build().release();
    }
    assert_refused(Graph(1, 1, 0).add(deep, {0}, {1}).refusal(), 2, "64 deep");
}

void a_refused_execute_queues_nothing(void **) {
    Owned graph = Graph(2, 2, 1)
                      .add(times(2), {0}, {2})
                      .add(times(2), {1}, {4})
                      .add(times(2), {4}, {3})
                      .build();
    atb::VariantPack pack{{floats({1, 2}), floats({1, 2})}, {blank({2}), blank({2})}};
    Runner run;
    assert_ok(run.setup(graph, pack));
    auto executeIn = [&](void *workspace, uint64_t size) {
        return graph->Execute(pack, static_cast<uint8_t *>(workspace), size, run.context.get());
    };
    uint64_t host = 0;
    assert_refused(executeIn(device_new(nullptr, 8), 7), 22, "workspaceSize is 7", "8 bytes");
    assert_refused(executeIn(device_new(nullptr, 4), 8), 22, "workspace", "has 4 bytes");
    assert_refused(executeIn(nullptr, 8), 23, "workspace is null");
    assert_refused(executeIn(&host, 8), 23, "host memory");
    assert_refused(executeIn(pack.inTensors[1].deviceData, 8), 23, "input 1");
    pack.outTensors[1].deviceData = nullptr;
    assert_refused(run.execute(graph, pack), 14, "node 2", "to [3]", "null");
    assert_true(untouched(pack.outTensors[0]));
}

void the_builder_joins_nodes_by_name(void **) {
    atb::GraphOpBuilder *builder = nullptr;
    assert_ok(atb::CreateGraphOpBuilder(&builder));
    assert_non_null(builder);
    const auto add = elewise(ElewiseParam::ELEWISE_ADD);
    auto swapped = [](const atb::Dims &old, atb::Dims &dims) {
        dims = {{old.dims[1], old.dims[0]}, 2};
    };
    assert_refused(builder->AddOperation(add, {"x", "x"}, {"y"}), 2, "Init");
    assert_ok(builder->Init("Outer", nullptr, {"x"}, {"y"}));
    assert_ok(builder->AddOperation(times(10), {"x"}, {"tens"}));
    assert_ok(builder->Reshape("tens", to({1, 2}), "row"));
    assert_ok(builder->Reshape("row", swapped, "column"));
    assert_ok(builder->AddOperation(add, {"column", "x"}, {"y"}));
    Owned graph(builder->Build());

    assert_ok(builder->Init("Broken", nullptr, {"x"}, {"y"}));
    assert_refused(builder->AddOperation(add, {"x", "z"}, {"y"}), 2, "node 0", "tensor z");
    assert_refused(!builder->Build(), true, "Build", "earlier call");
    assert_refused(builder->Init("Twice", nullptr, {"x"}, {"x"}), 2, "name x");
    assert_ok(builder->Init("Idle", nullptr, {"x"}, {"y"}));
    assert_ok(builder->AddOperation(add, {"x", "x"}, {"sum"}));
    assert_refused(!builder->Build(), true, "Idle", "tensor y");
    assert_ok(atb::DestroyGraphOpBuilder(builder));

    Runner run;
    assert_true(run(graph, {{floats({1, 2})}, {blank({2, 2})}}) == Floats({11, 12, 21, 22}));
    assert_refused(run.setup(graph, {{floats({1, 2})}, {blank({2, 3})}}), 8, "[tens,x] to [y]");
}

struct TwoStreams : Runner {
    aclrtStream second = nullptr;
    aclrtEvent event = nullptr;

    TwoStreams() {
        assert_ok(aclrtCreateStream(&second) | aclrtCreateEvent(&event));
        assert_ok(context->SetExecuteStreams({test_stream, second}));
    }
    ~TwoStreams() {
        assert_ok(aclrtDestroyStream(second) | (event ? aclrtDestroyEvent(event) : 0));
    }
    atb::Operation *record() const { return made(EventParam{event, EventParam::RECORD}); }
    atb::Operation *wait() const { return made(EventParam{event, EventParam::WAIT}); }
};

void branches_run_on_two_streams(void **) {
    constexpr int64_t COUNT = 1 << 16; // too much to run at once on the caller
    TwoStreams run;
    auto *silu = new Silu;
    Graph side(1, 1, 2), graph(1, 1, 4);
    side.add(times(50), {0}, {2})
        .add(silu, {2}, {3})
        .add(times(2), {3}, {1})
        .add(run.record(), {}, {});
    graph.add(onStream(1, side.build().release()), {0}, {2});
    graph.add(times(2), {0}, {3}).add(times(2), {3}, {4}).add(times(2), {4}, {5});
    Owned built = graph.add(run.wait(), {}, {}).add(plus(), {2, 5}, {1}).build();
    for (float x : {1.0F, 2.0F}) {
        assert_true(run(built, {{floats(Floats(COUNT, x))}, {blank({COUNT})}}) ==
                    Floats(COUNT, 108 * x));
    }
    assert_true(silu->stream == run.second && silu->contextsStream == run.second);
    assert_true(run.context->GetExecuteStream() == test_stream);
    assert_int_equal(run.size / (COUNT * sizeof(float)), 5); // the two streams share nothing

    Runner one;
    const atb::VariantPack pack{{floats({1})}, {blank({1})}};
    assert_ok(one.setup(built, pack));
    assert_refused(one.execute(built, pack), atb::ERROR_INVALID_STREAM, "node 0", "stream id is 1");
}

void a_users_operation_knows_its_stream(void **) {
    TwoStreams run;
    Silu silu;
    atb::Context *context = &*run.context;
    assert_true(silu.GetExecuteStream(context) == test_stream);
    silu.SetExecuteStreamId(1);
    assert_true(atb::GetExecuteStreamId(&silu) == 1 &&
                silu.GetExecuteStream(context) == run.second);
    Silu copy(silu), assigned;
    Silu::alive++; // A copy does not count itself.
    assigned = silu;
    assert_true(copy.GetExecuteStreamId() == 1 && assigned.GetExecuteStreamId() == 1);
    assert_ok(atb::SetExecuteStreamId(&silu, 2));
    assert_refused(!silu.GetExecuteStream(context), true, "GetExecuteStream", "stream id is 2");
}

void a_graph_on_two_streams_can_be_captured(void **) {
    TwoStreams run;
    Graph graph(1, 1, 1);
    graph.add(run.record(), {}, {}).add(onStream(1, run.wait()), {}, {});
    graph.add(onStream(1, times(3)), {0}, {2}).add(onStream(1, run.record()), {}, {});
    Owned built = graph.add(run.wait(), {}, {}).add(plus(), {0, 2}, {1}).build();
    const atb::VariantPack pack{{floats({1, 2})}, {blank({2})}};
    assert_ok(run.setup(built, pack));
    auto *workspace = static_cast<uint8_t *>(device_new(nullptr, run.size));
    aclmdlRI captured = nullptr;
    assert_ok(aclmdlRICaptureBegin(test_stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(built->Execute(pack, workspace, run.size, run.context.get()));
    assert_ok(aclmdlRICaptureEnd(test_stream, &captured));
    built.reset();
    assert_true(untouched(pack.outTensors[0]));
    assert_ok(aclmdlRIExecuteAsync(captured, test_stream));
    assert_true(floatsOf(pack.outTensors[0]) == Floats({4, 8}));
    assert_ok(aclmdlRIDestroy(captured));
}

void a_wait_may_come_before_its_record(void **) {
    TwoStreams run;
    Owned consumer(onStream(
        1, Graph(1, 1, 0).add(run.wait(), {}, {}).add(times(2), {0}, {1}).build().release()));
    Owned producer = Graph(1, 1, 0).add(times(3), {0}, {1}).add(run.record(), {}, {}).build();
    const atb::Tensor between = blank({1});
    const atb::VariantPack consumed{{between}, {blank({1})}};
    for (float x : {1.0F, 5.0F}) { // the second wait must not pass on the first record
        assert_ok(run.setup(consumer, consumed));
        assert_ok(run.execute(consumer, consumed));
        run(producer, {{floats({x})}, {between}});
        assert_true(floatsOf(consumed.outTensors[0]) == Floats{6 * x});
    }
    assert_ok(run.setup(consumer, consumed));
    assert_ok(run.execute(consumer, consumed));
    assert_ok(aclrtDestroyEvent(std::exchange(run.event, nullptr)));
    assert_refused(aclrtSynchronizeStream(run.second) != 0, true, "destroyed without one");
    assert_refused(run.execute(consumer, consumed) != 0, true, "node 0", "event");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(internal_tensors_share_the_workspace_by_lifetime),
        cmocka_unit_test(random_graphs_match_a_plain_evaluation),
        cmocka_unit_test(reshape_functions_are_asked_at_every_setup),
        cmocka_unit_test(shapes_come_from_the_function_or_the_nodes),
        cmocka_unit_test(a_cache_is_updated_in_place),
        cmocka_unit_test(a_users_operation_calls_aclnn),
        cmocka_unit_test(nodes_may_be_shared_changed_and_destroyed),
        cmocka_unit_test(bad_graphs_are_refused),
        cmocka_unit_test(a_refused_execute_queues_nothing),
        cmocka_unit_test(the_builder_joins_nodes_by_name),
        cmocka_unit_test(branches_run_on_two_streams),
        cmocka_unit_test(a_users_operation_knows_its_stream),
        cmocka_unit_test(a_graph_on_two_streams_can_be_captured),
        cmocka_unit_test(a_wait_may_come_before_its_record),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
