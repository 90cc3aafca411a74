/* The row primitive. The rules of prim.h hold. */
#ifndef UNC_PRIM_ROW_H
#define UNC_PRIM_ROW_H

#include "base/space.h"

struct unc_row {
    unc_dtype type;
};

#endif
