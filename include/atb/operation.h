// Operations. Setup checks the tensors' descriptions and plans; Execute binds addresses and queues.
// Queued work owns all it needs, so an operation may be destroyed straight after Execute.
#ifndef UNCANNY_ATB_OPERATION_H
#define UNCANNY_ATB_OPERATION_H

#include "context.h"
#include "types.h"

namespace atb {

class Operation {
public:
    // Every operation is made known, users' own too, so DestroyOperation can tell a stale one.
    Operation() { uncannyAtbAddOperation(this); }
    Operation(const Operation &) : Operation() {}
    Operation &operator=(const Operation &) = default;
    virtual ~Operation() { uncannyAtbRemove(this); }

    virtual std::string GetName() const = 0;
    virtual Status InferShape(const SVector<TensorDesc> &inTensorDescs,
                              SVector<TensorDesc> &outTensorDescs) const = 0;
    virtual uint32_t GetInputNum() const = 0;
    virtual uint32_t GetOutputNum() const = 0;
    virtual Status Setup(const VariantPack &variantPack, uint64_t &workspaceSize,
                         Context *context) = 0;
    virtual Status Execute(const VariantPack &variantPack, uint8_t *workspace,
                           uint64_t workspaceSize, Context *context) = 0;
};

// These exist for each struct of infer_op_params.h, and users may add their own.
template <class OpParam> Status CreateOperation(const OpParam &opParam, Operation **operation);
template <class OpParam> Status CloneOperationParam(const Operation *operation, OpParam &opParam);
template <class OpParam> Status UpdateOperationParam(Operation *operation, const OpParam &opParam);

inline Status DestroyOperation(Operation *operation) {
    Status status = uncannyAtbCheckOperation("DestroyOperation", operation, 0);
    if (status == NO_ERROR) {
        delete operation;
    }
    return status;
}

// Picks one of the streams given to Context::SetExecuteStreams. On a graph, it moves every node
// that is still on stream 0.
inline Status SetExecuteStreamId(Operation *operation, uint32_t streamId) {
    return uncannyAtbSetStreamId(operation, streamId);
}

inline uint32_t GetExecuteStreamId(Operation *operation) {
    return uncannyAtbGetStreamId(operation);
}

} // namespace atb

#include "../uncanny/atb/graph.h"

#endif
