/* What an operation needs of an ATB context. */
#ifndef UNC_API_ATB_CONTEXT_H
#define UNC_API_ATB_CONTEXT_H

#include <stdbool.h>

#include "base/status.h"

struct unc_atb_target {
    void *stream;
    bool only_check;  /* this thread does the first half of a split launch */
    bool synchronize; /* the user's environment asks for a wait after each operation */
};

/* Needs the registry's lock. */
unc_status unc_atb_target_of(const void *context, struct unc_atb_target *target);

#endif
