/* The attention primitive. The rules of prim.h hold. */
#ifndef UNC_PRIM_ATTENTION_H
#define UNC_PRIM_ATTENTION_H

#include "base/space.h"

struct unc_attention {
    unc_dtype type;
};

#endif
