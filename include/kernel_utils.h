/* Kernels include this part of Ascend C by name; here it is the whole. */
#include "kernel_operator.h"
