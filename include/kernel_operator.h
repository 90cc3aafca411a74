/* Ascend C: everything that a kernel may use. */
#ifndef UNCANNY_KERNEL_OPERATOR_H
#define UNCANNY_KERNEL_OPERATOR_H

#include "uncanny/ascendc/instructions.h"
#include "uncanny/ascendc/launch.h"
#include "uncanny/ascendc/tensor.h"

#endif
