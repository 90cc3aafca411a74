/* The checks of a kernel's own reads and writes of single elements. */
#include <string.h>

#include "kernel/check/state.h"

static uint64_t bits_at(const char *data, size_t bytes) {
    uint64_t bits = 0;
    memcpy(&bits, data, bytes < sizeof bits ? bytes : sizeof bits);
    return bits;
}

/* An element that is handed out by reference may be read or written, so it counts as both. */
void unc_check_local_use(struct unc_watch *watch, const struct uncannyCall *call,
                         struct uncannyLocal place, size_t bytes, struct uncannyUse use,
                         uint64_t bits) {
    unc_watch_call(watch, call);
    unc_trace(watch, UNC_PIPE_S, place.buffer, place.data, bytes, use.how != UNCANNY_GET);
    uint8_t *taint = unc_taint_at(watch, place.data);
    for (size_t i = 0; i < bytes && use.how != UNCANNY_SET; i++) {
        watch->block.scalar_origin = taint[i] ? taint[i] : watch->block.scalar_origin;
    }
    if (use.how != UNCANNY_GET) {
        memset(taint, use.how == UNCANNY_SET ? unc_scalar_taint(watch, use.type, bits) : 0, bytes);
    }
}

static void access_element(struct unc_watch *watch, enum unc_verb access, struct unc_runs element,
                           int type, uint64_t bits) {
    unc_global_access(watch, UNC_BY_SCALAR, access, element, type);
    watch->block.just_flushed = false;
    uint8_t origin = access == UNC_WRITES ? unc_scalar_taint(watch, type, bits) : 0;
    if (origin) {
        unc_global_garbage(watch, origin, element.bytes, 0);
    }
}

/* No other block has run since, so a changed value means a write. */
void unc_check_settle(struct unc_watch *watch) {
    if (!watch->block.lent.data) {
        return;
    }
    struct unc_runs element = {watch->block.lent.data, watch->block.lent.bytes, 0, 1};
    watch->block.lent.data = NULL;
    watch->site = watch->block.lent.site;
    uint64_t bits = bits_at(element.start, element.bytes);
    bool wrote = bits != watch->block.lent.bits;
    access_element(watch, wrote ? UNC_WRITES : UNC_READS, element, watch->block.lent.type, bits);
}

void unc_check_global_use(struct unc_watch *watch, const struct uncannyCall *call, const char *data,
                          size_t bytes, struct uncannyUse use, uint64_t bits) {
    struct unc_runs element = {data, bytes, 0, 1};
    if (use.how == UNCANNY_LOAD || use.how == UNCANNY_STORE) {
        unc_check_routine(watch, call, NULL, element, use.type,
                          use.how == UNCANNY_LOAD ? UNC_READS : UNC_WRITES);
        return;
    }
    unc_watch_call(watch, call);
    const struct unc_extent *extent = unc_global_extent(watch->core, call, data);
    if (extent && data + bytes > extent->base + extent->size) {
        unc_break(watch, UNC_RULE_BOUNDS,
                  "%s uses %zu bytes from byte offset %td of a global allocation of %zu bytes",
                  call->name, bytes, data - extent->base, extent->size);
    } else if (use.how == UNCANNY_REFER) {
        watch->block.lent.data = data;
        watch->block.lent.bits = bits_at(data, bytes);
        watch->block.lent.bytes = bytes;
        watch->block.lent.type = use.type;
        watch->block.lent.site = watch->site;
    } else if (use.how == UNCANNY_GET) {
        unc_global_require(watch, UNC_READS, element);
        access_element(watch, UNC_READS, element, use.type, 0);
    } else {
        access_element(watch, UNC_WRITES, element, use.type, bits);
    }
}
