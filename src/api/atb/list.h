/* A parameter that is a list with up to one item for each axis. */
#ifndef UNC_API_ATB_LIST_H
#define UNC_API_ATB_LIST_H

#include <inttypes.h>

#include <uncanny/atb_params.h>

#include "ops/integers.h"

struct unc_atb_list {
    const char *name;
    int count;
    int64_t items[UNC_MAX_RANK];
};

static inline unc_status unc_atb_list_begin(struct unc_atb_list *list, const char *name,
                                            uint64_t count) {
    if (count < 1 || count > UNC_MAX_RANK) {
        return unc_fail(UNC_INVALID, "%s has %" PRIu64 " items; 1 to %d are allowed", name, count,
                        UNC_MAX_RANK);
    }
    list->name = name;
    list->count = (int)count;
    return UNC_OK;
}

static inline unc_status unc_atb_list_of_32(struct unc_atb_list *list, const char *name,
                                            struct uncannyAtbInt32s given) {
    UNC_TRY(unc_atb_list_begin(list, name, given.count));
    for (int i = 0; i < list->count; i++) {
        list->items[i] = given.items[i];
    }
    return UNC_OK;
}

static inline unc_status unc_atb_list_of_64(struct unc_atb_list *list, const char *name,
                                            struct uncannyAtbInt64s given) {
    UNC_TRY(unc_atb_list_begin(list, name, given.count));
    for (int i = 0; i < list->count; i++) {
        list->items[i] = given.items[i];
    }
    return UNC_OK;
}

static inline struct unc_integers unc_atb_integers(const struct unc_atb_list *list) {
    return (struct unc_integers){list->name, list->items, list->count};
}

static inline unc_status unc_atb_require_each_axis(const struct unc_atb_list *list,
                                                   const struct unc_ref *ref) {
    return list->count == ref->rank
               ? UNC_OK
               : unc_fail(UNC_RANK,
                          "%s has shape %s, but %s has %d items; it needs one for each axis",
                          ref->name, unc_shape_of(ref).text, list->name, list->count);
}

#endif
