// All of ATB that is implemented.
#ifndef UNCANNY_ATB_ATB_INFER_H
#define UNCANNY_ATB_ATB_INFER_H

#include "context.h"
#include "infer_op_params.h"
#include "operation.h"
#include "svector.h"
#include "train_op_params.h"
#include "types.h"
#include "utils.h"

#endif
