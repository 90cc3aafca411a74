// All of ATB that is implemented.
#ifndef UNCANNY_ATB_ATB_INFER_H
#define UNCANNY_ATB_ATB_INFER_H

#include "common_op_params.h"
#include "context.h"
#include "graph_op_builder.h"
#include "infer_op_params.h"
#include "operation.h"
#include "operation_infra.h"
#include "svector.h"
#include "train_op_params.h"
#include "types.h"
#include "utils.h"

#endif
