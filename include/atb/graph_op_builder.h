// Builds a graph from tensors' names. A node's output with a new name is an internal tensor.
#ifndef UNCANNY_ATB_GRAPH_OP_BUILDER_H
#define UNCANNY_ATB_GRAPH_OP_BUILDER_H

#include "operation.h"

namespace atb {

class GraphOpBuilder {
public:
    virtual ~GraphOpBuilder() = default;
    virtual Status Init(const std::string &opName, const InferShapeFunc &inferShapeFunc,
                        const SVector<std::string> &inTensorNames,
                        const SVector<std::string> &outTensorNames) = 0;
    virtual Status Reshape(const std::string &srcTensorName, const ReshapeFunc &reshapeFunc,
                           const std::string &viewTensorName) = 0;
    virtual Status AddOperation(Operation *operation, const SVector<std::string> &inTensorNames,
                                const SVector<std::string> &outTensorNames) = 0;

    // Gives null if this or any call since Init failed.
    virtual Operation *Build() = 0;

    template <class OpParam, class = typename std::enable_if<std::is_class<OpParam>::value>::type>
    Status AddOperation(const OpParam &opParam, const SVector<std::string> &inTensorNames,
                        const SVector<std::string> &outTensorNames) {
        Operation *operation = nullptr;
        Status created = CreateOperation(opParam, &operation);
        unbuilt_.emplace_back(operation);
        Status added = AddOperation(operation, inTensorNames, outTensorNames);
        return created == NO_ERROR ? added : created;
    }

protected:
    std::vector<std::unique_ptr<Operation>> unbuilt_; // made here, and not yet a graph's
};

namespace UNCANNY_ATB_DETAIL {

class LibraryBuilder final : public GraphOpBuilder {
public:
    ~LibraryBuilder() override { uncannyAtbRemove(this); }

    Status Init(const std::string &opName, const InferShapeFunc &inferShapeFunc,
                const SVector<std::string> &inTensorNames,
                const SVector<std::string> &outTensorNames) override {
        unbuilt_.clear();
        views_.assign(1, nullptr);
        graph_.nodes.clear();
        graph_.name = opName;
        graph_.inTensorNum = static_cast<uint32_t>(inTensorNames.size());
        graph_.outTensorNum = static_cast<uint32_t>(outTensorNames.size());
        graph_.inferShapeFunc = inferShapeFunc;
        return uncannyAtbBuilderInit(this, Names(inTensorNames), Names(outTensorNames));
    }

    Status Reshape(const std::string &srcTensorName, const ReshapeFunc &reshapeFunc,
                   const std::string &viewTensorName) override {
        uint32_t source = 0;
        Status status =
            uncannyAtbBuilderReshape(this, srcTensorName.c_str(), viewTensorName.c_str(), &source);
        if (status == NO_ERROR) {
            views_.push_back(compose(views_[source], reshapeFunc));
        }
        return status;
    }

    Status AddOperation(Operation *operation, const SVector<std::string> &inTensorNames,
                        const SVector<std::string> &outTensorNames) override {
        Node node;
        node.operation = operation;
        node.inTensorIds = SVector<uint32_t>(inTensorNames.size());
        node.outTensorIds = SVector<uint32_t>(outTensorNames.size());
        SVector<uint32_t> views(inTensorNames.size());
        Status status =
            uncannyAtbBuilderAdd(this, operation, Names(inTensorNames), Names(outTensorNames),
                                 node.inTensorIds.data(), views.data(), node.outTensorIds.data());
        if (status == NO_ERROR) {
            node.inTensorReshapeFuncs.reserve(views.size());
            for (uint32_t view : views) {
                node.inTensorReshapeFuncs.push_back(views_[view]);
            }
            graph_.nodes.push_back(node);
        }
        return status;
    }

    Operation *Build() override {
        Operation *built = nullptr;
        if (uncannyAtbBuilderFinish(this, &graph_.internalTensorNum) == NO_ERROR &&
            GraphCalls::Create(graph_, this, &built) == NO_ERROR) {
            for (std::unique_ptr<Operation> &operation : unbuilt_) {
                static_cast<void>(operation.release()); // NOLINT(bugprone-unused-return-value)
            }
        }
        return built;
    }

private:
    struct Names {
        explicit Names(const SVector<std::string> &names) {
            for (const std::string &name : names) {
                texts.push_back(name.c_str());
            }
        }
        operator uncannyAtbNames() const { return {texts.data(), texts.size()}; }
        std::vector<const char *> texts;
    };

    static ReshapeFunc compose(const ReshapeFunc &first, const ReshapeFunc &second) {
        if (!first || !second) {
            return first ? first : second;
        }
        return [first, second](const Dims &oldShape, Dims &newShape) {
            first(oldShape, newShape);
            const Dims between = newShape;
            second(between, newShape);
        };
    }

    GraphParam graph_;
    std::vector<ReshapeFunc> views_;
};

} // namespace UNCANNY_ATB_DETAIL

UNCANNY_ATB_INLINE Status CreateGraphOpBuilder(GraphOpBuilder **builder) {
    GraphOpBuilder *made = new (std::nothrow) UNCANNY_ATB_DETAIL::LibraryBuilder;
    Status status = uncannyAtbAddBuilder(made, builder);
    if (status == NO_ERROR && builder) {
        *builder = made;
    } else {
        delete made;
    }
    return status;
}

inline Status DestroyGraphOpBuilder(GraphOpBuilder *builder) {
    Status status = uncannyAtbCheckBuilder("DestroyGraphOpBuilder", builder);
    if (status == NO_ERROR) {
        delete builder;
    }
    return status;
}

} // namespace atb

#endif
