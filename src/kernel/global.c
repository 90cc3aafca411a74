/* Checks of global addresses. A tensor is bounded by the allocation that SetGlobalBuffer pointed
 * into, so an overrun is caught even when it lands in another. */
#include <dlfcn.h>
#include <inttypes.h>

#include "kernel/block.h"

/* A polling loop may read this many other addresses in a turn, and pauses after so many turns. */
enum { POLL_MISSES = 128, POLL_TURNS = 1024 };

const struct unc_extent *unc_global_extent(struct unc_core *core, const struct uncannyCall *call,
                                           const char *address) {
    uint64_t known =
        core->extent_count < UNC_KNOWN_EXTENTS ? core->extent_count : UNC_KNOWN_EXTENTS;
    for (const struct unc_extent *extent = core->extents; known-- > 0; extent++) {
        if ((uintptr_t)address - (uintptr_t)extent->base < extent->padded) {
            return extent;
        }
    }
    struct unc_extent found = {0};
    if (!core->run->kernel->find(core->run->kernel->stage, address, &found)) {
        if (found.shift) {
            unc_fault(call, "global memory at %p could not be copied from the GPU",
                      (const void *)address);
        }
        return NULL;
    }
    struct unc_extent *slot = &core->extents[core->extent_count++ % UNC_KNOWN_EXTENTS];
    *slot = found;
    return slot;
}

/* A table of constants in the kernel's source is global memory on the chip. */
static bool is_in_program(const void *address) {
    Dl_info image;
    return dladdr(address, &image) != 0;
}

char *unc_global_check(struct unc_core *core, const struct uncannyCall *call, const char *name,
                       struct uncannyGlobal place, uint64_t bytes, enum unc_verb access) {
    core->block.wrote |= access != UNC_READS;
    if (bytes == 0) {
        return place.data;
    }
    if (!place.origin) {
        unc_fault_as(UNC_RULE_BOUNDS, call,
                     "%s is null: SetGlobalBuffer was not called, or the pointer is null", name);
    }
    const struct unc_extent *extent = unc_global_extent(core, call, place.origin);
    extent = extent ? extent : unc_global_extent(core, call, place.data);
    if (!extent) {
        if (access == UNC_READS && (core->run->kernel->reads_host || is_in_program(place.data))) {
            return place.data;
        }
        unc_fault_as(UNC_RULE_BOUNDS, call,
                     "%s is at %p, which is in no device allocation: it is host memory, was "
                     "freed, or lies past the end of one",
                     name, (void *)place.data);
    }
    uint64_t offset = (uintptr_t)place.data - (uintptr_t)extent->base;
    uint64_t limit = access == UNC_WRITES ? extent->size : extent->padded;
    if (offset > limit || bytes > limit - offset) {
        unc_fault_as(UNC_RULE_BOUNDS, call,
                     "%s %s %" PRIu64 " bytes from byte offset %" PRId64 " of a global "
                     "allocation of %zu bytes",
                     name, access == UNC_READS ? "reads" : "writes", bytes, (int64_t)offset,
                     extent->size);
    }
    return place.data + extent->shift;
}

intptr_t uncannyGlobalEnter(const struct uncannyCall *call, intptr_t address) {
    struct unc_core *core = unc_core(call);
    const struct unc_extent *extent =
        core->run->kernel->stage ? unc_global_extent(core, call, (const char *)address) : NULL;
    return extent ? address + extent->shift : address;
}

static char *checked(struct unc_core *core, const struct uncannyCall *call, const char *name,
                     struct uncannyGlobal place, uint64_t bytes, bool write) {
    char *data = unc_global_check(core, call, name, place, bytes, write ? UNC_WRITES : UNC_READS);
    if (write) {
        unc_core_fence(core);
    }
    return data;
}

char *unc_global_span(const struct uncannyCall *call, const char *name, struct uncannyGlobal place,
                      uint64_t bytes, bool write) {
    return checked(unc_core(call), call, name, place, bytes, write);
}

/* A turn of a polling loop comes back to one address, by way of the same others as the last. */
void unc_note_read(struct unc_core *core, const struct uncannyCall *call, const void *address) {
    struct unc_poll *poll = &core->block.poll;
    if ((uintptr_t)address != poll->watched) {
        poll->trail += (uintptr_t)address;
        if (++poll->misses > POLL_MISSES) {
            *poll = (struct unc_poll){.watched = (uintptr_t)address};
        }
        return;
    }
    poll->turns = poll->trail == poll->last_trail ? poll->turns + 1 : 1;
    poll->last_trail = poll->trail;
    poll->trail = poll->misses = 0;
    if (poll->turns % POLL_TURNS == 0) {
        bool stalled = poll->turns > POLL_TURNS && !core->block.wrote;
        core->block.wrote = false;
        unc_core_wait(
            core,
            (struct unc_wait){.call = call, .what = "a change in global memory", .value = stalled});
    }
}

/* Callers find the core once: a pause may move the block to another thread. */
static char *reach(struct unc_core *core, const struct uncannyCall *call,
                   struct uncannyGlobal place, size_t bytes, bool write) {
    if (!write) {
        unc_note_read(core, call, place.data);
    }
    return checked(core, call, "the tensor", place, bytes, write);
}

void *uncannyGlobalAt(const struct uncannyCall *call, struct uncannyGlobal place, size_t bytes,
                      bool write) {
    return reach(unc_core(call), call, place, bytes, write);
}

void *uncannyGlobalUse(const struct uncannyCall *call, struct uncannyGlobal place, size_t bytes,
                       struct uncannyUse use, uint64_t bits) {
    struct unc_core *core = unc_core(call);
    char *data =
        reach(core, call, place, bytes, use.how == UNCANNY_SET || use.how == UNCANNY_STORE);
    if (use.how >= UNCANNY_LOAD) {
        core->block.moved += bytes;
    }
    if (core->unit.watch) {
        unc_check_global_use(core->unit.watch, call, data, bytes, use, bits);
    }
    return data;
}
