// The base that the vendor requires of a user's operation in a graph on several streams. Here any
// Operation will do: while a graph calls it, Context::GetExecuteStream gives its node's stream.
#ifndef UNCANNY_ATB_OPERATION_INFRA_H
#define UNCANNY_ATB_OPERATION_INFRA_H

#include "operation.h"

namespace atb {

class OperationInfra : public Operation {};

} // namespace atb

#endif
