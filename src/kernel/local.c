/* Checks of on-chip addresses. An access must lie inside the live buffer that it was reached from,
 * even where the chip would let it spill into the next. */
#include <inttypes.h>

#include "check/observer.h"
#include "kernel/block.h"

const char *unc_memory_name(enum unc_memory memory) {
    static const char *const names[] = {"the unified buffer", "L1", "L0A", "L0B", "L0C"};
    return names[memory];
}

const char *unc_position_name(int position) {
    static const char *const names[] = {"GM",  "A1",  "A2",    "B1",     "B2",      "C1",  "C2",
                                        "CO1", "CO2", "VECIN", "VECOUT", "VECCALC", "SPM", "TSCM"};
    return position >= 0 && position < (int)(sizeof names / sizeof *names) ? names[position] : "?";
}

const char *unc_pipe_name(int pipe) {
    static const char *const names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX"};
    return names[pipe];
}

char *unc_local_span(const struct uncannyCall *call, const char *name, struct uncannyLocal place,
                     uint64_t bytes, unsigned alignment) {
    const struct uncannyBuffer *buffer = place.buffer;
    if (!buffer) {
        unc_fault_as(UNC_RULE_QUEUE, call,
                     "%s has no memory; a LocalTensor comes from AllocTensor, DeQue or Get, "
                     "after InitBuffer",
                     name);
    }
    if (buffer->state >= UNC_BUFFER_FREE) {
        unc_fault_as(UNC_RULE_QUEUE, call, "%s is used after %s released its %s buffer", name,
                     buffer->state == UNC_BUFFER_FREE ? "FreeTensor"
                                                      : "the pipe's Reset or Destroy",
                     unc_position_name(buffer->position));
    }
    uint64_t offset = (uintptr_t)place.data - (uintptr_t)buffer->begin;
    if ((uintptr_t)place.data & (alignment - 1)) {
        unc_fault_as(UNC_RULE_ALIGNMENT, call,
                     "%s starts at byte offset %" PRIu64 " of its %s buffer, but needs an "
                     "alignment of %u bytes",
                     name, offset, unc_position_name(buffer->position), alignment);
    }
    if (bytes != 0 && (offset > buffer->bytes || bytes > buffer->bytes - offset)) {
        unc_fault_as(UNC_RULE_BOUNDS, call,
                     "%s covers %" PRIu64 " bytes from byte offset %" PRIu64 ", but its %s "
                     "buffer has %" PRIu32 " bytes",
                     name, bytes, offset, unc_position_name(buffer->position), buffer->bytes);
    }
    return place.data;
}

void unc_ub_refuse(const struct uncannyCall *call, const char *name, struct uncannyLocal place,
                   uint64_t bytes, unsigned alignment) {
    unc_local_span(call, name, place, bytes, alignment);
    const struct uncannyBuffer *buffer = place.buffer;
    if (buffer->memory == UNC_UB) {
        unc_fault_as(UNC_RULE_BOUNDS, call,
                     "%s starts at byte offset %td, but its %s buffer has %" PRIu32 " bytes", name,
                     place.data - buffer->begin, unc_position_name(buffer->position),
                     buffer->bytes);
    }
    unc_fault(call, "%s is at position %s, in %s; it must be in the unified buffer", name,
              unc_position_name(buffer->position), unc_memory_name(buffer->memory));
}

void *uncannyLocalAt(const struct uncannyCall *call, struct uncannyLocal place, size_t bytes) {
    return unc_local_span(call, "the tensor", place, bytes, 1);
}

/* Apart, so that an unchecked access saves no register for it. */
__attribute__((noinline)) static char *use_checked(const struct uncannyCall *call,
                                                   struct uncannyLocal place, size_t bytes,
                                                   struct uncannyUse use, uint64_t bits) {
    char *data = unc_local_span(call, "the tensor", place, bytes, 1);
    struct unc_watch *watch = unc_unit(call)->watch;
    if (watch) {
        unc_check_local_use(watch, call, place, bytes, use, bits);
    }
    return data;
}

void *uncannyLocalUse(const struct uncannyCall *call, struct uncannyLocal place, size_t bytes,
                      struct uncannyUse use, uint64_t bits) {
    return unc_is_checking() ? use_checked(call, place, bytes, use, bits)
                             : unc_local_span(call, "the tensor", place, bytes, 1);
}
