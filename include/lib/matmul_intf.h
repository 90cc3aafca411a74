/* Ascend C's Matmul object. */
#ifndef UNCANNY_LIB_MATMUL_INTF_H
#define UNCANNY_LIB_MATMUL_INTF_H

#include "../kernel_operator.h"
#include "../uncanny/ascendc/matmul.h"

#endif
