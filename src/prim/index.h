/* The index primitive. The rules of prim.h hold. */
#ifndef UNC_PRIM_INDEX_H
#define UNC_PRIM_INDEX_H

#include "base/space.h"

struct unc_index {
    unc_dtype type;
};

#endif
