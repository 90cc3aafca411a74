// A graph's C form, and the calls by which the library reaches the user's own operations and
// functions. No exception leaves one of those calls. <atb/operation.h> includes this.
#ifndef UNCANNY_ATB_DETAIL_GRAPH_H
#define UNCANNY_ATB_DETAIL_GRAPH_H

#include "builtin.h"

namespace atb {
namespace UNCANNY_ATB_DETAIL {

class GraphCalls {
public:
    // `builder` knows the tensors' names, or is null.
    UNCANNY_ATB_INLINE static Status Create(const GraphParam &param, const void *builder,
                                            Operation **operation) {
        static const uncannyAtbCalls calls = {describe, inferShape, setup,  execute,
                                              destroy,  inferGraph, reshape};
        const std::shared_ptr<const void> copy = copyOf(param);
        const GraphParam &kept = *static_cast<const GraphParam *>(copy.get());
        const std::vector<uncannyAtbNode> nodes = lower(kept.nodes);
        const uncannyAtbGraph graph = {kept.name.c_str(),
                                       kept.inTensorNum,
                                       kept.outTensorNum,
                                       kept.internalTensorNum,
                                       nodes.data(),
                                       nodes.size(),
                                       kept.inferShapeFunc ? &kept.inferShapeFunc : nullptr,
                                       builder,
                                       &calls};
        return Builtin::Create(UNCANNY_ATB_GRAPH, copy, &graph, operation);
    }

private:
    static std::vector<uncannyAtbNode> lower(const std::vector<Node> &nodes) {
        std::vector<uncannyAtbNode> lowered;
        lowered.reserve(nodes.size());
        for (const Node &node : nodes) {
            lowered.push_back(
                {node.operation, node.inTensorIds.data(), node.outTensorIds.data(),
                 node.inTensorReshapeFuncs.data(),
                 reinterpret_cast<const uncannyAtbChunk *>(node.inTensorChunks.data()),
                 node.inTensorIds.size(), node.outTensorIds.size(),
                 node.inTensorReshapeFuncs.size(), node.inTensorChunks.size()});
        }
        return lowered;
    }

    template <class Action> static Status guarded(const Action &action) {
        try {
            return action();
        } catch (const std::exception &error) {
            uncannyAtbThrown(error.what());
        } catch (...) {
            uncannyAtbThrown("it is not a std::exception");
        }
        return ERROR_INTERNAL_ERROR;
    }

    static Operation &at(const void *operation) {
        return *static_cast<Operation *>(const_cast<void *>(operation));
    }

    template <class Item> static void fill(SVector<Item> &to, const void *from, uint64_t count) {
        to.reserve(count);
        to.resize(count);
        std::copy_n(static_cast<const Item *>(from), count, to.data());
    }

    static VariantPack raise(const uncannyAtbPack &lowered) {
        VariantPack pack;
        fill(pack.inTensors, lowered.inTensors, lowered.inCount);
        fill(pack.outTensors, lowered.outTensors, lowered.outCount);
        return pack;
    }

    static void describe(const void *operation, char *name, uint64_t room, uint32_t *inCount,
                         uint32_t *outCount) {
        guarded([&] {
            name[at(operation).GetName().copy(name, room - 1)] = '\0';
            *inCount = at(operation).GetInputNum();
            *outCount = at(operation).GetOutputNum();
            return NO_ERROR;
        });
    }

    // dlinfer's operations write their outputs without sizing the list.
    template <class Function>
    static Status infer(const Function &function, const uncannyAtbDesc *inputs, uint64_t inCount,
                        uncannyAtbDesc *outputs, uint64_t *outCount) {
        return guarded([&] {
            SVector<TensorDesc> in, out(*outCount);
            fill(in, inputs, inCount);
            Status status = function(in, out);
            std::copy_n(out.data(), std::min<uint64_t>(out.size(), *outCount),
                        reinterpret_cast<TensorDesc *>(outputs));
            *outCount = out.size();
            return status;
        });
    }

    static Status inferShape(const void *operation, const uncannyAtbDesc *inputs, uint64_t inCount,
                             uncannyAtbDesc *outputs, uint64_t *outCount) {
        return infer([&](const SVector<TensorDesc> &in,
                         SVector<TensorDesc> &out) { return at(operation).InferShape(in, out); },
                     inputs, inCount, outputs, outCount);
    }

    static Status inferGraph(const void *function, const uncannyAtbDesc *inputs, uint64_t inCount,
                             uncannyAtbDesc *outputs, uint64_t *outCount) {
        return infer(*static_cast<const InferShapeFunc *>(function), inputs, inCount, outputs,
                     outCount);
    }

    static Status setup(const void *operation, const uncannyAtbPack *pack, uint64_t *workspaceSize,
                        const void *context) {
        return guarded([&] {
            return at(operation).Setup(raise(*pack), *workspaceSize,
                                       static_cast<Context *>(const_cast<void *>(context)));
        });
    }

    static Status execute(const void *operation, const uncannyAtbPack *pack, void *workspace,
                          uint64_t workspaceSize, const void *context) {
        return guarded([&] {
            return at(operation).Execute(raise(*pack), static_cast<uint8_t *>(workspace),
                                         workspaceSize,
                                         static_cast<Context *>(const_cast<void *>(context)));
        });
    }

    static void destroy(const void *operation) { delete &at(operation); }

    // The new shape starts as the old one, for a function that sets only what changes.
    static void reshape(const void *functions, uint64_t index, uncannyAtbDesc *desc) {
        const ReshapeFunc &function = static_cast<const ReshapeFunc *>(functions)[index];
        if (function) {
            guarded([&] {
                Dims &shape = reinterpret_cast<TensorDesc *>(desc)->shape;
                const Dims old = shape;
                function(old, shape);
                return NO_ERROR;
            });
        }
    }
};

} // namespace UNCANNY_ATB_DETAIL

template <> UNCANNY_ATB_INLINE Status CreateOperation(const GraphParam &param, Operation **made) {
    return UNCANNY_ATB_DETAIL::GraphCalls::Create(param, nullptr, made);
}

template <>
UNCANNY_ATB_INLINE Status CloneOperationParam(const Operation *from, GraphParam &param) {
    return UNCANNY_ATB_DETAIL::Builtin::Clone(UNCANNY_ATB_GRAPH, from, param);
}

} // namespace atb

#endif
