/* Host memory for a plan's temporaries. It serves one task at a time, and keeps nothing. */
#ifndef UNC_RUNTIME_SCRATCH_H
#define UNC_RUNTIME_SCRATCH_H

#include <stdint.h>

#include "base/status.h"

struct unc_scratch {
    char *memory;
    int64_t bytes;
};

unc_status unc_scratch_reserve(struct unc_scratch *scratch, int64_t bytes);

/* After a task: lets go of memory that is too large to keep for the next. */
void unc_scratch_trim(struct unc_scratch *scratch);

void unc_scratch_release(struct unc_scratch *scratch);

#endif
