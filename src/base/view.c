#include "base/view.h"

#include <inttypes.h>
#include <stdio.h>

static const int64_t size_limit = INT64_C(1) << 62;

static unc_status count_elements(struct unc_view *view, const char *name) {
    bool empty = false;
    bool overflow = false;
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] < 0) {
            return unc_fail(UNC_SHAPE, "%s has shape %s; no extent may be negative", name,
                            unc_shape_text(view->rank, view->shape).text);
        }
        empty |= view->shape[axis] == 0;
        overflow |= __builtin_mul_overflow(count, view->shape[axis], &count);
    }
    view->count = empty ? 0 : count;
    int64_t bytes;
    overflow |= __builtin_mul_overflow(count, unc_dtype_size(view->dtype), &bytes);
    if (!empty && (overflow || bytes >= size_limit)) {
        return unc_fail(UNC_SIZE, "%s has shape %s, whose size overflows; the limit is 2^62 bytes",
                        name, unc_shape_text(view->rank, view->shape).text);
    }
    return UNC_OK;
}

static bool measure_span(struct unc_view *view) {
    int64_t size = unc_dtype_size(view->dtype);
    int64_t low = 0;
    int64_t high = view->count ? size : 0;
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t reach;
        if (view->stride[axis] == 0) {
            continue;
        }
        if (__builtin_mul_overflow(view->stride[axis], (view->shape[axis] - 1) * size, &reach) ||
            reach <= -size_limit || reach >= size_limit) {
            return false;
        }
        low += reach < 0 ? reach : 0;
        high += reach < 0 ? 0 : reach;
        if (high - low >= size_limit) {
            return false;
        }
    }
    view->low = low;
    view->high = high;
    return true;
}

unc_status unc_view_make(struct unc_view *view, const char *name, unc_dtype dtype, uint64_t rank,
                         const int64_t *shape, const int64_t *stride) {
    if (unc_dtype_size(dtype) == 0) {
        return unc_fail(UNC_DTYPE, "%s has type %s (%d), which no operator takes", name,
                        unc_dtype_name(dtype), dtype);
    }
    if (rank > UNC_MAX_RANK) {
        return unc_fail(UNC_RANK, "%s has %" PRIu64 " dimensions; at most %d are allowed", name,
                        rank, UNC_MAX_RANK);
    }
    view->dtype = dtype;
    view->rank = (int)rank;
    for (int axis = 0; axis < view->rank; axis++) {
        view->shape[axis] = shape[axis];
    }
    UNC_TRY(count_elements(view, name));

    int64_t dense = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->count == 0 || shape[axis] == 1) {
            view->stride[axis] = 0;
        } else {
            view->stride[axis] = stride ? stride[axis] : dense;
            dense *= shape[axis];
        }
    }
    if (!measure_span(view)) {
        return unc_fail(UNC_SIZE,
                        "%s has shape %s and strides %s, whose span overflows; the limit is 2^62 "
                        "bytes",
                        name, unc_shape_text(view->rank, shape).text,
                        unc_shape_text(view->rank, view->stride).text);
    }
    return UNC_OK;
}

bool unc_view_has_shape(const struct unc_view *view, int rank, const int64_t *shape) {
    bool same = view->rank == rank;
    for (int axis = 0; same && axis < rank; axis++) {
        same = view->shape[axis] == shape[axis];
    }
    return same;
}

struct unc_text unc_shape_text(int rank, const int64_t *shape) {
    struct unc_text out = {"["};
    size_t length = 1; /* eight numbers of twenty characters fit */
    for (int axis = 0; axis < rank; axis++) {
        length += snprintf(out.text + length, sizeof out.text - length, "%s%" PRId64,
                           axis ? "," : "", shape[axis]);
    }
    out.text[length] = ']';
    return out;
}
