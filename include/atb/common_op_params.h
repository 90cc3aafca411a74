// Operations that order the streams of a graph.
#ifndef UNCANNY_ATB_COMMON_OP_PARAMS_H
#define UNCANNY_ATB_COMMON_OP_PARAMS_H

#include "operation.h"

namespace atb {
namespace common {

// WAIT makes its stream wait for a RECORD, which may be queued later, and then resets the event.
struct EventParam {
    enum OperatorType : int { UNDEFINED = 0, RECORD, WAIT };

    aclrtEvent event = nullptr;
    OperatorType operatorType = UNDEFINED;
    uint8_t rsv[16] = {0};
};

} // namespace common

namespace UNCANNY_ATB_DETAIL {

inline uncannyAtbEvent lower(const common::EventParam &param) {
    return {param.event, param.operatorType};
}

} // namespace UNCANNY_ATB_DETAIL

UNCANNY_ATB_OPERATION(common::EventParam, UNCANNY_ATB_EVENT)

} // namespace atb

#endif
