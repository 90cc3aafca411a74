#include "runtime/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "check/checker.h"
#include "check/region.h"
#include "runtime/plugin.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

enum { GRANULE = 32, REMEMBERED = 64 };

struct unc_block {
    struct unc_allocation allocation;
    struct unc_block *next_freed;
    size_t holders;               /* graphs; it joins the freed only when there are none */
    struct unc_reserved reserved; /* has a base if `allocation` is only addresses */
};

static struct {
    struct unc_block **entries; /* by address */
    size_t count, room;
    struct unc_block *first_freed, *last_freed; /* in the order of their frees */
    uint64_t held[UNC_MAX_DEVICES];
    uint64_t freed_bytes;
    struct unc_allocation released[REMEMBERED]; /* the latest, for messages */
    size_t releases;
} table;

/* The number of entries that start at or before an address. */
static size_t entries_up_to(const void *address) {
    size_t low = 0;
    for (size_t high = table.count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)table.entries[middle]->allocation.base <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool holds(const struct unc_allocation *allocation, const void *address) {
    return (uintptr_t)address - (uintptr_t)allocation->base < allocation->padded;
}

static struct unc_block *entry_at(const void *address) {
    size_t after = entries_up_to(address);
    return after && holds(&table.entries[after - 1]->allocation, address) ? table.entries[after - 1]
                                                                          : NULL;
}

static const struct unc_allocation *mapped_at(const void *address) {
    const struct unc_block *entry = entry_at(address);
    for (size_t i = 0; entry && i < entry->reserved.count; i++) {
        if (holds(&entry->reserved.runs[i], address)) {
            return &entry->reserved.runs[i];
        }
    }
    return entry && !entry->reserved.base ? &entry->allocation : NULL;
}

const struct unc_allocation *unc_memory_at(const void *address) {
    const struct unc_allocation *allocation = mapped_at(address);
    return allocation && !allocation->freed_at ? allocation : NULL;
}

bool unc_memory_is_freed(const void *address) {
    return entry_at(address) && !unc_memory_at(address);
}

bool unc_memory_find(const void *address, struct unc_allocation *found) {
    UNC_HOLD_LOCK;
    const struct unc_allocation *allocation = mapped_at(address);
    if (allocation) {
        *found = *allocation;
    }
    return allocation != NULL;
}

unc_status unc_memory_check_stale(const void *address, const char *name) {
    return unc_is_checking() && unc_check_stale(address, unc_call_name(), name)
               ? unc_fail(UNC_ADDRESS, "%s is %s memory that was freed", name,
                          unc_region_at(address)->pinned ? "pinned" : "device")
               : UNC_OK;
}

struct unc_text unc_memory_text(const void *address) {
    const struct unc_block *entry = entry_at(address);
    const struct unc_allocation *found = mapped_at(address);
    if (entry && !found) {
        return (struct unc_text){"a reserved address with no memory mapped to it"};
    }
    for (size_t age = 1; !found && age <= REMEMBERED; age++) {
        const struct unc_allocation *old = &table.released[(table.releases - age) % REMEMBERED];
        found = holds(old, address) ? old : NULL;
    }
    struct unc_text out;
    if (!found) {
        snprintf(out.text, sizeof out.text, "host memory");
    } else if (found->freed_at) {
        /* Once it is released, malloc may have handed the same bytes out again. */
        snprintf(out.text, sizeof out.text, "%s memory that was freed%s",
                 found->device == UNC_PINNED ? "pinned" : "device",
                 entry ? "" : ", or host memory that took its place");
    } else if (found->device == UNC_PINNED) {
        snprintf(out.text, sizeof out.text, "pinned host memory");
    } else {
        snprintf(out.text, sizeof out.text, "device memory (of device %d)", found->device);
    }
    return out;
}

unc_status unc_memory_check_bounds(const struct unc_allocation *allocation, const void *address,
                                   int64_t low, int64_t high, const char *name) {
    int64_t start = (const char *)address - allocation->base;
    if (low >= -start && high <= (int64_t)allocation->size - start) {
        return UNC_OK;
    }
    return unc_fail(UNC_SIZE,
                    "%s reaches from byte %" PRId64 " up to byte %" PRId64
                    " of its allocation, which has %zu bytes",
                    name, start + low, high > INT64_MAX - start ? INT64_MAX : start + high,
                    allocation->size);
}

static void give_back(const struct unc_block *entry) {
    const struct unc_allocation *allocation = &entry->allocation;
    bool was_checked = unc_is_checking() && unc_region_release(allocation->base);
    if (entry->reserved.base) {
        munmap(allocation->base, allocation->padded);
        free(entry->reserved.runs);
    } else if (was_checked) {
        return;
    } else if (allocation->gpu == UNC_NO_GPU) {
        unc_backend->release(allocation->base, allocation->padded);
    } else {
        unc_accelerator->release(allocation->gpu, allocation->base,
                                 allocation->device == UNC_PINNED);
    }
}

/* The memory that releasing it would give back. */
static size_t weight_of(const struct unc_block *entry) {
    return entry->reserved.base ? 0 : entry->allocation.padded;
}

static void release(struct unc_block *entry) {
    size_t at = entries_up_to(entry->allocation.base) - 1;
    memmove(table.entries + at, table.entries + at + 1,
            (--table.count - at) * sizeof(struct unc_block *));
    if (!entry->reserved.base) {
        table.released[table.releases++ % REMEMBERED] = entry->allocation;
    }
    give_back(entry);
    free(entry);
}

void unc_memory_collect(void) {
    uint64_t oldest = table.first_freed ? unc_streams_oldest() : 0;
    while (table.first_freed && table.first_freed->allocation.freed_at <= oldest) {
        struct unc_block *entry = table.first_freed;
        table.first_freed = entry->next_freed;
        table.freed_bytes -= weight_of(entry);
        release(entry);
    }
}

static bool make_room(void) {
    if (table.count < table.room) {
        return true;
    }
    size_t room = 2 * table.room + 64;
    struct unc_block **entries = realloc(table.entries, room * sizeof(struct unc_block *));
    if (entries) {
        table.entries = entries;
        table.room = room;
    }
    return entries != NULL;
}

static void insert(struct unc_block *entry) {
    size_t at = entries_up_to(entry->allocation.base);
    memmove(table.entries + at + 1, table.entries + at,
            (table.count++ - at) * sizeof(struct unc_block *));
    table.entries[at] = entry;
}

static unc_status add(void **memory, size_t size, size_t padded, int device) {
    struct unc_block *entry = make_room() ? malloc(sizeof *entry) : NULL;
    bool pinned = device == UNC_PINNED;
    int gpu = unc_settings.cuda ? unc_settings.gpu[pinned ? 0 : device] : UNC_NO_GPU;
    void *base = NULL;
    unc_status status = UNC_OK;
    if (entry && gpu != UNC_NO_GPU) {
        status = unc_accelerator->allocate(gpu, &base, padded, pinned);
    } else if (!entry || !(base = unc_is_checking() ? unc_region_allocate(size, padded, pinned)
                                                    : unc_backend->allocate(padded, pinned))) {
        status = unc_fail(UNC_NO_MEMORY, "the host is out of memory");
    }
    if (status != UNC_OK) {
        free(entry);
        return unc_fail(status, "size is %zu bytes; %s", size, unc_pending());
    }
    *entry = (struct unc_block){.allocation = {base, size, padded, device, gpu, 0}};
    insert(entry);
    *memory = base;
    return UNC_OK;
}

static unc_status check_size(size_t size) {
    return size ? UNC_OK : unc_fail(UNC_INVALID, "size is 0; at least 1 byte is required");
}

static size_t pad(size_t size, size_t slack) {
    return unc_round_up((int64_t)size, GRANULE) + slack;
}

unc_status unc_memory_charge(int device, size_t size) {
    uint64_t available = unc_settings.device_memory - table.held[device];
    if (size > available) {
        return unc_fail(UNC_NO_MEMORY,
                        "size is %zu bytes, but device %d is out of memory, with %" PRIu64
                        " of %" PRIu64 " bytes free (UNCANNY_MEMORY sets the total)",
                        size, device, available, unc_settings.device_memory);
    }
    table.held[device] += size;
    return UNC_OK;
}

void unc_memory_refund(int device, size_t size) {
    table.held[device] -= size;
}

static unc_status allocate(void **memory, size_t size, size_t slack) {
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    UNC_TRY(check_size(size));
    UNC_TRY(unc_memory_charge(context->device, size));
    unc_status status = add(memory, size, pad(size, slack), context->device);
    if (status != UNC_OK) {
        unc_memory_refund(context->device, size);
    }
    return status;
}

unc_status unc_memory_allocate(void **memory, size_t size, size_t slack) {
    UNC_HOLD_LOCK;
    /* A loop that allocates, launches and frees must not outrun the releases. */
    while (table.freed_bytes > unc_settings.device_memory / 8 && unc_streams_step()) {
    }
    unc_status status = allocate(memory, size, slack);
    /* A GPU may be full of what was freed and is still in use. */
    while (status == UNC_NO_MEMORY && unc_settings.cuda && table.first_freed &&
           unc_streams_step()) {
        status = allocate(memory, size, slack);
    }
    return status;
}

unc_status unc_memory_allocate_pinned(void **memory, size_t size, size_t slack) {
    /* The mapping itself would not fail, only the process when it touched the pages. */
    uint64_t limit = size > (1U << 30) ? unc_host_memory() : size;
    UNC_HOLD_LOCK;
    UNC_TRY(unc_runtime_ready());
    UNC_TRY(check_size(size));
    if (size > limit) {
        return unc_fail(UNC_NO_MEMORY, "size is %zu bytes; this process may use %" PRIu64, size,
                        limit);
    }
    return add(memory, size, pad(size, slack), UNC_PINNED);
}

static void retire(struct unc_block *entry) {
    entry->allocation.freed_at = unc_streams_next();
    if (entry->holders == 0) {
        *(table.first_freed ? &table.last_freed->next_freed : &table.first_freed) = entry;
        table.last_freed = entry;
        table.freed_bytes += weight_of(entry);
        unc_memory_collect();
    }
}

struct unc_block *unc_memory_hold(const void *address) {
    struct unc_block *entry = unc_memory_at(address) ? entry_at(address) : NULL;
    if (entry) {
        entry->holders++;
    }
    return entry;
}

void unc_memory_drop(struct unc_block *block) {
    if (--block->holders == 0 && block->allocation.freed_at) {
        retire(block);
    }
}

unc_status unc_memory_add_reserved(void *base, size_t size) {
    struct unc_block *entry = make_room() ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        return unc_fail(UNC_NO_MEMORY, "the host is out of memory");
    }
    *entry = (struct unc_block){.allocation = {base, size, size, 0, UNC_NO_GPU, 0},
                                .reserved = {.base = base, .size = size}};
    insert(entry);
    if (unc_is_checking()) {
        unc_region_reserve(base, size);
    }
    return UNC_OK;
}

struct unc_reserved *unc_memory_reserved(const void *address) {
    struct unc_block *entry = entry_at(address);
    return entry && entry->reserved.base && !entry->allocation.freed_at ? &entry->reserved : NULL;
}

void unc_memory_free_reserved(void *base) {
    if (unc_is_checking()) {
        unc_check_free(base, 0);
    }
    retire(entry_at(base));
}

unc_status unc_memory_free(void *memory, bool pinned) {
    UNC_HOLD_LOCK;
    UNC_TRY(unc_runtime_ready());
    const char *name = pinned ? "hostPtr" : "devPtr";
    const char *source = pinned ? "aclrtMallocHost" : "aclrtMalloc";
    UNC_TRY(unc_memory_check_stale(memory, name));
    struct unc_block *entry = entry_at(memory);
    if (entry && entry->reserved.base) {
        return unc_fail(UNC_ADDRESS, "%s is virtual memory; aclrtUnmapMem frees that", name);
    }
    struct unc_allocation *allocation = entry ? &entry->allocation : NULL;
    if (!allocation || allocation->freed_at || (allocation->device == UNC_PINNED) != pinned) {
        return unc_fail(UNC_ADDRESS, "%s is %s; a live pointer from %s is required", name,
                        unc_memory_text(memory).text, source);
    }
    if (allocation->base != memory) {
        return unc_fail(UNC_ADDRESS,
                        "%s is %td bytes into an allocation; the pointer that %s gave is required",
                        name, (char *)memory - allocation->base, source);
    }
    if (!pinned) {
        unc_memory_refund(allocation->device, allocation->size);
    }
    if (unc_is_checking()) {
        unc_check_free(memory, allocation->size);
    }
    if (unc_is_checking() && !pinned) {
        unc_device_note_use(allocation->device, NULL, "memory");
    }
    retire(entry);
    return UNC_OK;
}

unc_status unc_memory_info(size_t *available, size_t *total) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    size_t unheld = unc_settings.device_memory - table.held[context->device];
    size_t real = unheld;
    if (unc_settings.cuda) {
        int gpu = unc_settings.gpu[context->device];
        UNC_TRY(unc_accelerator->available(gpu, &real));
        for (const struct unc_block *entry = table.first_freed; entry; entry = entry->next_freed) {
            const struct unc_allocation *freed = &entry->allocation;
            real += freed->gpu == gpu && freed->device != UNC_PINNED ? freed->size : 0;
        }
    }
    *total = unc_settings.device_memory;
    *available = real < unheld ? real : unheld;
    return UNC_OK;
}

/* What a parent process left on its devices is not mapped here, or not ours to release. */
static void keep_only_pinned(bool release_the_rest) {
    size_t kept = 0;
    for (size_t i = 0; i < table.count; i++) {
        struct unc_block *entry = table.entries[i];
        if (entry->allocation.device == UNC_PINNED && !entry->allocation.freed_at) {
            entry->holders = 0;
            table.entries[kept++] = entry;
            continue;
        }
        if (release_the_rest) {
            give_back(entry);
        }
        free(entry);
    }
    table.count = kept;
    table.first_freed = NULL;
    table.freed_bytes = 0;
    memset(table.held, 0, sizeof table.held);
}

void unc_memory_start(void) {
    keep_only_pinned(false);
}

void unc_memory_stop(void) {
    keep_only_pinned(true);
}
