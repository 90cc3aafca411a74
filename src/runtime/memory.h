/* Device and pinned memory. Every allocation is in one table, so that any address can be judged.
 * A freed allocation stays mapped until the work queued before the free has ended. */
#ifndef UNC_RUNTIME_MEMORY_H
#define UNC_RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

enum { UNC_PINNED = -1 };

struct unc_allocation {
    char *base;
    size_t size;       /* as asked for */
    size_t padded;     /* as an NPU rounds it; all of this is mapped */
    int device;        /* or UNC_PINNED */
    uint64_t freed_at; /* 0 while the user holds it; else one more than the last task before */
};

/* On the thread's device. `slack` bytes follow the size rounded up to 32. */
unc_status unc_memory_allocate(void **memory, size_t size, size_t slack);
unc_status unc_memory_allocate_pinned(void **memory, size_t size);
unc_status unc_memory_free(void *memory, bool pinned);
unc_status unc_memory_info(size_t *available, size_t *total);

/* For running work: finds the allocation whose padded bytes hold `address`, even if it was freed
 * after that work was queued. Takes the runtime's lock. */
bool unc_memory_find(const void *address, struct unc_allocation *found);

#endif
