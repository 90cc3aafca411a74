// The base of a user's operation that can run on any of a context's streams.
#ifndef UNCANNY_ATB_OPERATION_INFRA_H
#define UNCANNY_ATB_OPERATION_INFRA_H

#include "operation.h"

namespace atb {

class OperationInfra : public Operation {
public:
    OperationInfra() = default;
    OperationInfra(const OperationInfra &other) : Operation(other) {
        SetExecuteStreamId(other.GetExecuteStreamId());
    }
    OperationInfra &operator=(const OperationInfra &other) {
        SetExecuteStreamId(other.GetExecuteStreamId());
        return *this;
    }

    void SetExecuteStreamId(uint32_t streamId) { uncannyAtbSetStreamId(known(), streamId); }
    uint32_t GetExecuteStreamId() const { return uncannyAtbGetStreamId(known()); }

    // The stream of that id; with an id of 0, that of the graph which is executing this operation.
    // Gives null, and a message, if the context has no such stream.
    aclrtStream GetExecuteStream(Context *context) {
        return uncannyAtbGetStreamAt(context, GetExecuteStreamId());
    }

private:
    const Operation *known() const { return this; }
};

} // namespace atb

#endif
