#include "ops/integers.h"

#include <inttypes.h>

unc_status unc_require_length(struct unc_integers list, int64_t least, int64_t most) {
    if (list.count >= least && list.count <= most) {
        return UNC_OK;
    }
    if (least == most) {
        return unc_fail(UNC_INVALID, "%s has length %" PRId64 "; expected %" PRId64, list.name,
                        list.count, least);
    }
    return unc_fail(UNC_INVALID,
                    "%s has length %" PRId64 "; %" PRId64 " to %" PRId64 " are allowed", list.name,
                    list.count, least, most);
}

unc_status unc_require_within(const char *name, int64_t value, int64_t least, int64_t most) {
    if (value >= least && value <= most) {
        return UNC_OK;
    }
    if (most == INT64_MAX) {
        return unc_fail(UNC_INVALID, "%s is %" PRId64 "; it must be at least %" PRId64, name, value,
                        least);
    }
    return unc_fail(UNC_INVALID, "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, name,
                    value, least, most);
}

unc_status unc_require_items(struct unc_integers list, int64_t least, int64_t most) {
    for (int64_t i = 0; i < list.count; i++) {
        if (unc_require_within("", list.items[i], least, most) != UNC_OK) {
            return unc_fail(UNC_INVALID, "%s[%" PRId64 "]%s", list.name, i, unc_pending());
        }
    }
    return UNC_OK;
}

unc_status unc_find_axes(unsigned *axes, const struct unc_ref *ref, struct unc_integers dims) {
    *axes = 0;
    for (int64_t i = 0; i < dims.count; i++) {
        int axis;
        UNC_TRY(unc_find_axis(&axis, ref, dims.items[i], dims.name));
        if (*axes >> axis & 1) {
            return unc_fail(UNC_INVALID, "%s names dimension %d twice", dims.name, axis);
        }
        *axes |= 1U << axis;
    }
    return UNC_OK;
}

unc_status unc_extent(int64_t *extent, int64_t a, int64_t b, int64_t c, const char *name) {
    if (__builtin_mul_overflow(a, b, extent) || __builtin_add_overflow(*extent, c, extent)) {
        return unc_fail(UNC_SIZE, "%s makes an extent that overflows; the limit is 2^63", name);
    }
    return UNC_OK;
}
