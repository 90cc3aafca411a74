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

namespace UNCANNY_ATB_DETAIL {

// Gives a parameter struct's `kind`, and its C form through `lower`.
template <class OpParam> struct Traits;

template <class OpParam> class LibraryOperation final : public Operation {
public:
    static Status Create(const OpParam &param, Operation **operation) {
        auto *made = new (std::nothrow) LibraryOperation(param);
        const auto lowered = Traits<OpParam>::lower(param);
        Status status = uncannyAtbCreate(made, Traits<OpParam>::kind, &lowered, operation);
        if (status == NO_ERROR && operation) {
            *operation = made;
        } else {
            delete made;
        }
        return status;
    }
    static Status Clone(const Operation *operation, OpParam &param) {
        Status status =
            uncannyAtbCheckOperation("CloneOperationParam", operation, Traits<OpParam>::kind);
        if (status == NO_ERROR) {
            param = static_cast<const LibraryOperation *>(operation)->param_;
        }
        return status;
    }
    static Status Update(Operation *operation, const OpParam &param) {
        const auto lowered = Traits<OpParam>::lower(param);
        Status status = uncannyAtbUpdate(operation, Traits<OpParam>::kind, &lowered);
        if (status == NO_ERROR) {
            static_cast<LibraryOperation *>(operation)->param_ = param;
        }
        return status;
    }

    std::string GetName() const override { return uncannyAtbGetName(this); }
    uint32_t GetInputNum() const override { return uncannyAtbGetInputNum(this); }
    uint32_t GetOutputNum() const override { return uncannyAtbGetOutputNum(this); }
    Status InferShape(const SVector<TensorDesc> &in, SVector<TensorDesc> &out) const override {
        SVector<TensorDesc> found(GetOutputNum());
        Status status =
            uncannyAtbInferShape(this, reinterpret_cast<const uncannyAtbDesc *>(in.data()),
                                 in.size(), reinterpret_cast<uncannyAtbDesc *>(found.data()));
        if (status == NO_ERROR) {
            out = found;
        }
        return status;
    }
    Status Setup(const VariantPack &pack, uint64_t &workspaceSize, Context *context) override {
        const uncannyAtbPack lowered = lower(pack);
        return uncannyAtbSetup(this, &lowered, &workspaceSize, context);
    }
    Status Execute(const VariantPack &pack, uint8_t *workspace, uint64_t workspaceSize,
                   Context *context) override {
        const uncannyAtbPack lowered = lower(pack);
        return uncannyAtbExecute(this, &lowered, workspace, workspaceSize, context);
    }

private:
    explicit LibraryOperation(const OpParam &param) : param_(param) {}
    static uncannyAtbPack lower(const VariantPack &pack) {
        return {reinterpret_cast<const uncannyAtbTensor *>(pack.inTensors.data()),
                reinterpret_cast<const uncannyAtbTensor *>(pack.outTensors.data()),
                pack.inTensors.size(), pack.outTensors.size()};
    }

    OpParam param_;
};

} // namespace UNCANNY_ATB_DETAIL
} // namespace atb

// Defines the three templates for a struct that has Traits. Used inside namespace atb.
#define UNCANNY_ATB_OPERATION(OpParam)                                                             \
    template <>                                                                                    \
    UNCANNY_ATB_INLINE Status CreateOperation(const OpParam &param, Operation **made) {            \
        return UNCANNY_ATB_DETAIL::LibraryOperation<OpParam>::Create(param, made);                 \
    }                                                                                              \
    template <>                                                                                    \
    UNCANNY_ATB_INLINE Status CloneOperationParam(const Operation *from, OpParam &param) {         \
        return UNCANNY_ATB_DETAIL::LibraryOperation<OpParam>::Clone(from, param);                  \
    }                                                                                              \
    template <>                                                                                    \
    UNCANNY_ATB_INLINE Status UpdateOperationParam(Operation *to, const OpParam &param) {          \
        return UNCANNY_ATB_DETAIL::LibraryOperation<OpParam>::Update(to, param);                   \
    }

#endif
