/* The reduce primitive. The rules of prim.h hold. */
#ifndef UNC_PRIM_REDUCE_H
#define UNC_PRIM_REDUCE_H

#include "base/space.h"

struct unc_reduce {
    unc_dtype type;
};

#endif
