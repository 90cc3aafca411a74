#include "check/region.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check/mapping.h"
#include "check/state.h"
#include "check/written.h"

enum { MOST_RELEASED = 4096, RECENT = 4 };
static const size_t most_released_bytes = (size_t)64 << 30;

static struct {
    struct unc_region **regions; /* by address */
    size_t count, room;
    struct unc_region *first_open;
    struct unc_region *first_released, *last_released;
    size_t released, released_bytes;
} table;

/* Grows before a region is removed. Whoever then holds its address has synchronised with that. */
static _Atomic uint64_t removals;

size_t unc_page_size(void) {
    return (size_t)getpagesize();
}

static size_t round_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit * unit;
}

static size_t count_up_to(const void *address) {
    size_t low = 0;
    for (size_t high = table.count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)table.regions[middle]->base <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct unc_region *unc_region_find(const void *address) {
    size_t after = count_up_to(address);
    struct unc_region *region = after ? table.regions[after - 1] : NULL;
    return region && (uintptr_t)address - (uintptr_t)region->base < region->mapped ? region : NULL;
}

struct unc_region *unc_region_at(const void *address) {
    static _Thread_local struct {
        struct unc_region *region;
        uintptr_t base, size;
        uint64_t removals;
    } recent[RECENT];
    static _Thread_local unsigned misses;
    uint64_t now = atomic_load_explicit(&removals, memory_order_relaxed);
    for (int i = 0; i < RECENT; i++) {
        if ((uintptr_t)address - recent[i].base < recent[i].size && recent[i].removals == now) {
            return recent[i].region;
        }
    }
    UNC_HOLD_CHECK_LOCK;
    struct unc_region *region = unc_region_find(address);
    if (region) {
        unsigned i = misses++ % RECENT;
        recent[i].region = region;
        recent[i].base = (uintptr_t)region->base;
        recent[i].size = region->mapped;
        recent[i].removals = now;
    }
    return region;
}

static void add(const struct unc_region *wanted) {
    struct unc_region *region = unc_check_resize(NULL, sizeof *region);
    *region = *wanted;
    if (table.count == table.room) {
        table.room = 2 * table.room + 64;
        table.regions = unc_check_resize(table.regions, table.room * sizeof(struct unc_region *));
    }
    size_t at = count_up_to(region->base);
    memmove(table.regions + at + 1, table.regions + at,
            (table.count++ - at) * sizeof(struct unc_region *));
    table.regions[at] = region;
}

static void remove_region(struct unc_region *region) {
    removals++;
    size_t at = count_up_to(region->base) - 1;
    memmove(table.regions + at, table.regions + at + 1,
            (--table.count - at) * sizeof(struct unc_region *));
    free(region);
}

void *unc_region_allocate(size_t size, size_t padded, bool pinned) {
    struct unc_region region = {.size = size,
                                .mapped = round_up(padded, unc_page_size()),
                                .pinned = pinned,
                                .made_at = unc_place_here()};
    UNC_HOLD_CHECK_LOCK;
    if (!unc_mapping_make(&region)) {
        return NULL;
    }
    if (!pinned) {
        unc_written_begin(&region);
    }
    add(&region);
    return region.base;
}

void unc_region_reserve(void *base, size_t size) {
    struct unc_region region = {
        .base = base, .size = size, .mapped = size, .reserved = true, .made_at = unc_place_here()};
    unc_written_begin(&region);
    UNC_HOLD_CHECK_LOCK;
    add(&region);
}

void unc_region_share(void *base) {
    UNC_HOLD_CHECK_LOCK;
    struct unc_region *region = unc_region_find(base);
    region->shared = true;
    mprotect(base, region->mapped, PROT_READ | PROT_WRITE);
}

void unc_region_map(void *address, size_t size) {
    UNC_HOLD_CHECK_LOCK;
    struct unc_region *region = unc_region_find(address);
    unc_written_mark(region, address, (char *)address + size, false);
    /* A part of the open range stays open, for work that counts on that. */
    if (region->open_to) {
        unc_region_open(region, address, (char *)address + size);
    } else {
        mprotect(address, size, PROT_NONE);
    }
}

static void close_region(struct unc_region *region) {
    struct unc_region **link = &table.first_open;
    while (region->open_to && *link != region) {
        link = &(*link)->next_open;
    }
    if (region->open_to) {
        *link = region->next_open;
        mprotect(region->base + region->open_from, region->open_to - region->open_from, PROT_NONE);
        region->open_to = 0;
    }
}

static void drop_oldest_released(void) {
    struct unc_region *region = table.first_released;
    table.first_released = region->next_released;
    table.released--;
    table.released_bytes -= region->mapped;
    close_region(region);
    unc_mapping_end(region);
    remove_region(region);
}

bool unc_region_release(void *base) {
    UNC_HOLD_CHECK_LOCK;
    struct unc_region *region = unc_region_find(base);
    if (!region) {
        return false;
    }
    close_region(region);
    unc_written_end(region);
    if (region->reserved) {
        remove_region(region);
        return true;
    }
    if (region->shared) {
        region->shared = false;
        mprotect(base, region->mapped, PROT_NONE);
    }
    unc_mapping_empty(region);
    region->freed = true;
    *(table.first_released ? &table.last_released->next_released : &table.first_released) = region;
    table.last_released = region;
    table.released++;
    table.released_bytes += region->mapped;
    while (table.released > MOST_RELEASED || table.released_bytes > most_released_bytes) {
        drop_oldest_released();
    }
    return true;
}

/* In whole huge pages, which a change of protection would otherwise split. */
bool unc_region_open(struct unc_region *region, const char *from, const char *to) {
    size_t low =
        from > region->base ? (size_t)(from - region->base) / UNC_HUGE_PAGE * UNC_HUGE_PAGE : 0;
    size_t high = round_up(to - region->base, UNC_HUGE_PAGE);
    high = high < region->mapped ? high : region->mapped;
    if (low >= high || region->shared || (low >= region->open_from && high <= region->open_to)) {
        return false;
    }
    unc_check_left_open();
    if (!region->open_to) {
        region->next_open = table.first_open;
        table.first_open = region;
        region->open_from = low;
    }
    region->open_from = low < region->open_from ? low : region->open_from;
    region->open_to = high > region->open_to ? high : region->open_to;
    mprotect(region->base + region->open_from, region->open_to - region->open_from,
             PROT_READ | PROT_WRITE);
    return true;
}

void unc_regions_close(void) {
    while (table.first_open) {
        close_region(table.first_open);
    }
}

void unc_regions_each(void (*visit)(struct unc_region *region)) {
    for (size_t i = 0; i < table.count; i++) {
        visit(table.regions[i]);
    }
}

/* Pinned memory stays usable. If it leaks, that is the parent's finding. */
void unc_regions_forget(void) {
    size_t kept = 0;
    for (size_t i = 0; i < table.count; i++) {
        if (table.regions[i]->pinned && !table.regions[i]->freed) {
            table.regions[i]->counted = true;
            table.regions[kept++] = table.regions[i];
        }
    }
    removals++;
    table.count = kept;
    table.first_open = table.first_released = NULL;
    table.released = table.released_bytes = 0;
    unc_mappings_forget();
}
