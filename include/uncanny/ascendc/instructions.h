/* The compute instructions. */
#ifndef UNCANNY_ASCENDC_INSTRUCTIONS_H
#define UNCANNY_ASCENDC_INSTRUCTIONS_H

#include "scalar.h"
#include "unqualified.h"
#include "vector_elementwise.h"
#include "vector_math.h"
#include "vector_move.h"
#include "vector_operators.h"
#include "vector_reduce.h"
#include "vector_select.h"
#include "vector_sort.h"

#undef UNCANNY_TAKES

#endif
