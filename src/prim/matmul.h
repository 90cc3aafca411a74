/* The matmul primitive. The rules of prim.h hold. */
#ifndef UNC_PRIM_MATMUL_H
#define UNC_PRIM_MATMUL_H

#include "base/space.h"

struct unc_matmul {
    unc_dtype type;
};

#endif
