#include "runtime/scratch.h"

#include <inttypes.h>

#include "runtime/runtime.h"

enum { KEPT_BYTES = 64 << 20 };

unc_status unc_scratch_reserve(struct unc_scratch *scratch, int64_t bytes) {
    if (bytes <= scratch->bytes) {
        return UNC_OK;
    }
    unc_scratch_release(scratch);
    /* Pages are mapped on first touch, so a request past the machine's memory must stop here. */
    if (bytes <= KEPT_BYTES || (uint64_t)bytes <= unc_host_memory()) {
        scratch->memory = unc_backend->allocate(bytes, false);
    }
    if (!scratch->memory) {
        return unc_fail(UNC_NO_MEMORY,
                        "the host has no memory for the operator's %" PRId64 " temporary bytes",
                        bytes);
    }
    scratch->bytes = bytes;
    return UNC_OK;
}

void unc_scratch_trim(struct unc_scratch *scratch) {
    if (scratch->bytes > KEPT_BYTES) {
        unc_scratch_release(scratch);
    }
}

void unc_scratch_release(struct unc_scratch *scratch) {
    if (scratch->memory) {
        unc_backend->release(scratch->memory, scratch->bytes);
    }
    *scratch = (struct unc_scratch){0};
}
