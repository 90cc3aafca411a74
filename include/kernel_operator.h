/* Ascend C: everything that a kernel may use. */
#ifndef UNCANNY_KERNEL_OPERATOR_H
#define UNCANNY_KERNEL_OPERATOR_H

#include "uncanny/ascendc/copy.h"
#include "uncanny/ascendc/debug.h"
#include "uncanny/ascendc/helpers.h"
#include "uncanny/ascendc/instructions.h"
#include "uncanny/ascendc/pipe.h"
#include "uncanny/ascendc/tutorial.h"

#endif
