/* Device and pinned memory. Every allocation is in one table, so that any address can be judged.
 * A freed allocation stays mapped until the work queued before the free has ended. */
#ifndef UNC_RUNTIME_MEMORY_H
#define UNC_RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

enum { UNC_PINNED = -1, UNC_NO_GPU = -1 };

struct unc_allocation {
    char *base;
    size_t size;       /* as asked for */
    size_t padded;     /* as an NPU rounds it; all of this is mapped */
    int device;        /* or UNC_PINNED */
    int gpu;           /* that it came from, or UNC_NO_GPU */
    uint64_t freed_at; /* 0 while the user holds it; else one more than the last task before */
};

/* On the thread's device. `slack` bytes follow the size rounded up to 32. */
unc_status unc_memory_allocate(void **memory, size_t size, size_t slack);
unc_status unc_memory_allocate_pinned(void **memory, size_t size, size_t slack);
unc_status unc_memory_free(void *memory, bool pinned);
unc_status unc_memory_info(size_t *available, size_t *total);

/* For running work: finds the allocation whose padded bytes hold `address`, even if it was freed
 * after that work was queued. Takes the runtime's lock. */
bool unc_memory_find(const void *address, struct unc_allocation *found);

/* The rest are Locked. */

/* The allocation that the user holds at an address, or null. */
const struct unc_allocation *unc_memory_at(const void *address);

/* Whether an address is in memory that was freed and is not yet released, or is only reserved. */
bool unc_memory_is_freed(const void *address);

/* While checking, reports and refuses an address in memory that was freed, however long ago. */
unc_status unc_memory_check_stale(const void *address, const char *name);

/* What an address is, such as "memory of device 0" or "host memory". */
struct unc_text unc_memory_text(const void *address);

/* Checks that the bytes [low, high) from `address` lie in its allocation. */
unc_status unc_memory_check_bounds(const struct unc_allocation *allocation, const void *address,
                                   int64_t low, int64_t high, const char *name);

/* Keeps the memory at an address mapped, freed or not, until the drop. Null if it is not ours. */
struct unc_block *unc_memory_hold(const void *address);
void unc_memory_drop(struct unc_block *block);

/* Counts bytes against a device's total, or refuses; and takes them off again. */
unc_status unc_memory_charge(int device, size_t size);
void unc_memory_refund(int device, size_t size);

/* A range of addresses from mmap, which the table takes over. virtual.c keeps its runs. */
struct unc_reserved {
    char *base;
    size_t size;
    size_t mappings, count;
    struct unc_allocation *runs; /* from malloc: each is a row of mappings that touch */
};

unc_status unc_memory_add_reserved(void *base, size_t size);
struct unc_reserved *unc_memory_reserved(const void *address); /* a live one, or null */
void unc_memory_free_reserved(void *base);

/* Releases the freed memory that no queued work can still use. */
void unc_memory_collect(void);

/* Stopping releases device memory. Pinned memory stays readable, for late destructors. */
void unc_memory_start(void);
void unc_memory_stop(void);

#endif
