/* What the plug-in borrows from the library, and its time, which is in nanoseconds. */
#ifndef UNC_COMM_SERVICES_H
#define UNC_COMM_SERVICES_H

#include "prim/collective.h"

extern const struct unc_comm_services *unc_library;

#define unc_comm_fail(status, ...) (unc_library->explain(__VA_ARGS__), (status))

#define UNC_MILLISECOND INT64_C(1000000)
#define UNC_SECOND (1000 * UNC_MILLISECOND)

static inline unc_status unc_comm_no_memory(void) {
    return unc_comm_fail(UNC_NO_MEMORY, "the host has no memory for the communicator");
}

#endif
