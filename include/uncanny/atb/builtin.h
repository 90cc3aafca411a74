// The library's own operations, as C++ objects. <atb/operation.h> includes this.
#ifndef UNCANNY_ATB_DETAIL_BUILTIN_H
#define UNCANNY_ATB_DETAIL_BUILTIN_H

#include <memory>

#include "../../atb/operation.h"

namespace atb {
namespace UNCANNY_ATB_DETAIL {

class Builtin final : public Operation {
public:
    // `lowered` is the C form of `param`, and may point into it.
    UNCANNY_ATB_INLINE static Status Create(int32_t kind, const std::shared_ptr<const void> &param,
                                            const void *lowered, Operation **operation) {
        auto *made = new (std::nothrow) Builtin;
        Status status = uncannyAtbCreate(made, kind, lowered, operation);
        if (status == NO_ERROR && made && operation) {
            made->param_ = param;
            *operation = made;
        } else {
            delete made;
        }
        return status;
    }
    static Status Update(int32_t kind, const std::shared_ptr<const void> &param,
                         const void *lowered, Operation *operation) {
        Status status = uncannyAtbUpdate(operation, kind, lowered);
        if (status == NO_ERROR) {
            static_cast<Builtin *>(operation)->param_ = param;
        }
        return status;
    }
    template <class OpParam>
    static Status Clone(int32_t kind, const Operation *operation, OpParam &param) {
        Status status = uncannyAtbCheckOperation("CloneOperationParam", operation, kind);
        if (status == NO_ERROR) {
            const void *kept = static_cast<const Builtin *>(operation)->param_.get();
            param = *static_cast<const OpParam *>(kept);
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
    static uncannyAtbPack lower(const VariantPack &pack) {
        return {reinterpret_cast<const uncannyAtbTensor *>(pack.inTensors.data()),
                reinterpret_cast<const uncannyAtbTensor *>(pack.outTensors.data()),
                pack.inTensors.size(), pack.outTensors.size()};
    }

    std::shared_ptr<const void> param_;
};

template <class OpParam> std::shared_ptr<const void> copyOf(const OpParam &param) {
    return std::shared_ptr<const void>(
        static_cast<const void *>(new OpParam(param)),
        +[](const void *copy) { delete static_cast<const OpParam *>(copy); });
}

} // namespace UNCANNY_ATB_DETAIL
} // namespace atb

// Defines the three templates for a struct that has a `lower`. Used inside namespace atb.
#define UNCANNY_ATB_OPERATION(OpParam, kind)                                                       \
    template <>                                                                                    \
    UNCANNY_ATB_INLINE Status CreateOperation(const OpParam &param, Operation **made) {            \
        using namespace UNCANNY_ATB_DETAIL;                                                        \
        const auto lowered = lower(param);                                                         \
        return Builtin::Create(kind, copyOf(param), &lowered, made);                               \
    }                                                                                              \
    template <>                                                                                    \
    UNCANNY_ATB_INLINE Status CloneOperationParam(const Operation *from, OpParam &param) {         \
        return UNCANNY_ATB_DETAIL::Builtin::Clone(kind, from, param);                              \
    }                                                                                              \
    template <>                                                                                    \
    UNCANNY_ATB_INLINE Status UpdateOperationParam(Operation *to, const OpParam &param) {          \
        using namespace UNCANNY_ATB_DETAIL;                                                        \
        const auto lowered = lower(param);                                                         \
        return Builtin::Update(kind, copyOf(param), &lowered, to);                                 \
    }

#endif
