#include "runtime/virtual.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/handle.h"
#include "check/checker.h"
#include "check/written.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

enum { GRANULE = 2 << 20, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
static const size_t size_limit = (size_t)1 << 46;

/* Shared pages, which mremap can show at any number of addresses. No file descriptor is held, as
 * a program may have thousands of these. */
struct physical {
    int holders; /* its handle, and its mappings */
    int device;
    size_t size;
    char *pages;
};

struct mapping {
    struct mapping *next;
    char *base;
    size_t size;
    struct physical *physical;
};

static struct mapping *mappings; /* by address */

static unc_status check_backend(void) {
    UNC_TRY(unc_runtime_ready());
    return unc_settings.cuda ? unc_fail(UNC_UNSUPPORTED, "the CUDA back end has no virtual memory; "
                                                         "aclrtMalloc works there")
                             : UNC_OK;
}

static unc_status round_size(size_t *size) {
    if (*size == 0 || *size > size_limit) {
        return unc_fail(UNC_INVALID, "size is %zu; 1 to 2^46 bytes are allowed", *size);
    }
    *size = unc_round_up((int64_t)*size, GRANULE);
    return UNC_OK;
}

static unc_status refused(size_t size) {
    return unc_fail(UNC_NO_MEMORY, "the host cannot map %zu bytes: %s", size, strerror(errno));
}

unc_status unc_virtual_granularity(int64_t device, size_t *bytes) {
    UNC_TRY(unc_device_check(device, "prop->location.id"));
    UNC_HOLD_LOCK;
    UNC_TRY(check_backend());
    *bytes = GRANULE;
    return UNC_OK;
}

unc_status unc_virtual_reserve(void **address, size_t size) {
    UNC_HOLD_LOCK;
    UNC_TRY(check_backend());
    UNC_TRY(round_size(&size));
    char *range = mmap(NULL, size + GRANULE, PROT_NONE, ANONYMOUS, -1, 0);
    if (range == MAP_FAILED) {
        return refused(size);
    }
    size_t head = unc_round_up((intptr_t)range, GRANULE) - (intptr_t)range;
    if (head) {
        munmap(range, head);
    }
    munmap(range + head + size, GRANULE - head);
    unc_status status = unc_memory_add_reserved(range + head, size);
    if (status == UNC_OK) {
        *address = range + head;
    } else {
        munmap(range + head, size);
    }
    return status;
}

static unc_status find_range(struct unc_reserved **range, const void *address) {
    UNC_TRY(check_backend());
    *range = unc_memory_reserved(address);
    return *range ? UNC_OK
                  : unc_fail(UNC_ADDRESS,
                             "virPtr is %s; an address from aclrtReserveMemAddress is required",
                             unc_memory_text(address).text);
}

unc_status unc_virtual_release(void *address) {
    UNC_HOLD_LOCK;
    struct unc_reserved *range;
    UNC_TRY(find_range(&range, address));
    if (range->base != address) {
        return unc_fail(UNC_ADDRESS, "virPtr is %td bytes into a range; its start is required",
                        (char *)address - range->base);
    }
    if (range->count > 0) {
        return unc_fail(UNC_ADDRESS,
                        "virPtr still has memory mapped at byte %td; call aclrtUnmapMem first",
                        range->runs[0].base - range->base);
    }
    unc_memory_free_reserved(address);
    return UNC_OK;
}

static void drop(void *object) {
    struct physical *physical = object;
    if (--physical->holders == 0) {
        unc_memory_refund(physical->device, physical->size);
        munmap(physical->pages, physical->size);
        free(physical);
    }
}

unc_status unc_physical_allocate(void **handle, size_t size, int64_t device) {
    UNC_TRY(unc_device_check(device, "prop->location.id"));
    UNC_HOLD_LOCK;
    UNC_TRY(check_backend());
    UNC_TRY(size > size_limit ? UNC_OK : round_size(&size));
    UNC_TRY(unc_memory_charge((int)device, size));
    struct physical *physical = malloc(sizeof *physical);
    char *pages = physical ? mmap(NULL, size, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                           : MAP_FAILED;
    if (pages == MAP_FAILED) {
        unc_memory_refund((int)device, size);
        free(physical);
        return refused(size);
    }
    if (unc_is_checking()) {
        unc_poison_fresh(pages, size);
    }
    *physical = (struct physical){1, (int)device, size, pages};
    void *made = unc_handle_new(UNC_KIND_PHYSICAL, physical);
    if (!made) {
        drop(physical);
        return UNC_NO_MEMORY;
    }
    *handle = made;
    return UNC_OK;
}

unc_status unc_physical_free(void *handle) {
    UNC_HOLD_LOCK;
    UNC_TRY(check_backend());
    struct physical *physical = unc_handle_end(UNC_KIND_PHYSICAL, handle);
    if (!physical) {
        return unc_handle_refuse(UNC_KIND_PHYSICAL, handle, "handle");
    }
    drop(physical);
    return UNC_OK;
}

/* The range has room for a run for each of its mappings. */
static void find_runs(struct unc_reserved *range) {
    range->count = 0;
    for (const struct mapping *each = mappings; each; each = each->next) {
        if ((uintptr_t)each->base - (uintptr_t)range->base >= range->size) {
            continue;
        }
        struct unc_allocation *last = range->count ? &range->runs[range->count - 1] : NULL;
        if (last && last->base + last->size == each->base &&
            last->device == each->physical->device) {
            last->padded = last->size += each->size;
        } else {
            range->runs[range->count++] = (struct unc_allocation){.base = each->base,
                                                                  .size = each->size,
                                                                  .padded = each->size,
                                                                  .device = each->physical->device,
                                                                  .gpu = UNC_NO_GPU};
        }
    }
}

static unc_status check_map(const struct unc_reserved *range, const char *address, size_t size,
                            size_t offset, const struct physical *physical) {
    size_t start = address - range->base;
    if (start % GRANULE || offset % GRANULE) {
        return unc_fail(UNC_ADDRESS,
                        "virPtr is %zu bytes into its range and offset is %zu; both must be "
                        "multiples of %d",
                        start, offset, GRANULE);
    }
    if (size > range->size - start) {
        return unc_fail(UNC_SIZE, "size is %zu bytes, but only %zu are reserved from virPtr on",
                        size, range->size - start);
    }
    if (offset > physical->size || size > physical->size - offset) {
        return unc_fail(UNC_SIZE, "size is %zu bytes from offset %zu, but handle has only %zu",
                        size, offset, physical->size);
    }
    for (const struct unc_allocation *run = range->runs; run < range->runs + range->count; run++) {
        if (run->base < address + size && address < run->base + run->size) {
            return unc_fail(UNC_ADDRESS, "virPtr and size cover memory that is mapped already; "
                                         "call aclrtUnmapMem first");
        }
    }
    return UNC_OK;
}

unc_status unc_virtual_map(void *address, size_t size, size_t offset, void *handle) {
    UNC_HOLD_LOCK;
    struct unc_reserved *range;
    UNC_TRY(find_range(&range, address));
    struct physical *physical = unc_handle_peek(UNC_KIND_PHYSICAL, handle);
    if (!physical) {
        return unc_handle_refuse(UNC_KIND_PHYSICAL, handle, "handle");
    }
    UNC_TRY(round_size(&size));
    UNC_TRY(check_map(range, address, size, offset, physical));
    struct unc_allocation *runs = realloc(range->runs, (range->mappings + 1) * sizeof *runs);
    range->runs = runs ? runs : range->runs;
    struct mapping *mapping = runs ? malloc(sizeof *mapping) : NULL;
    if (!mapping || mremap(physical->pages + offset, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                           address) == MAP_FAILED) {
        free(mapping);
        return refused(size);
    }
    madvise(address, size, MADV_DONTFORK); /* a child's stray write would reach its parent */
    if (unc_is_checking()) {
        unc_region_map(address, size);
    }
    struct mapping **link = &mappings;
    while (*link && (uintptr_t)(*link)->base < (uintptr_t)address) {
        link = &(*link)->next;
    }
    *mapping = (struct mapping){*link, address, size, physical};
    *link = mapping;
    physical->holders++;
    range->mappings++;
    find_runs(range);
    return UNC_OK;
}

static struct mapping *take(struct mapping **link) {
    struct mapping *mapping = *link;
    *link = mapping->next;
    drop(mapping->physical);
    return mapping;
}

unc_status unc_virtual_unmap(void *address) {
    UNC_HOLD_LOCK;
    UNC_TRY(check_backend());
    for (uint64_t queued = unc_streams_next(); unc_streams_oldest() < queued;) {
        if (!unc_streams_step()) {
            break;
        }
    }
    struct unc_reserved *range;
    UNC_TRY(find_range(&range, address));
    struct mapping **link = &mappings;
    while (*link && (*link)->base != address) {
        link = &(*link)->next;
    }
    if (!*link) {
        return unc_fail(UNC_ADDRESS, "virPtr is not where a mapping starts; an address that was "
                                     "given to aclrtMapMem is required");
    }
    if (unc_is_checking()) {
        unc_check_free(address, (*link)->size);
    }
    /* A parked stream or a graph may still come here, and must not bring the process down. */
    if (mmap(address, (*link)->size, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED) {
        return refused((*link)->size);
    }
    free(take(link));
    range->mappings--;
    find_runs(range);
    return UNC_OK;
}

void unc_virtual_reset(void) {
    while (mappings) {
        free(take(&mappings));
    }
    unc_handle_end_all(UNC_KIND_PHYSICAL, drop);
}
