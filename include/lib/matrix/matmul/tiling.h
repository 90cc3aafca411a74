/* Where older kernels look for MatmulConfig. */
#include "../../matmul_intf.h"
