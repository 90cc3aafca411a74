/* The compute instructions. */
#ifndef UNCANNY_ASCENDC_INSTRUCTIONS_H
#define UNCANNY_ASCENDC_INSTRUCTIONS_H

#include "tensor.h"

#endif
