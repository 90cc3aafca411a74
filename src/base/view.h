/* Strided views of memory, with no address. A view that was made here has a count and a span that
 * fit in 62 bits, so later arithmetic on it needs no overflow checks. Strides count elements. */
#ifndef UNC_BASE_VIEW_H
#define UNC_BASE_VIEW_H

#include <stdint.h>

#include "base/dtype.h"
#include "base/status.h"

enum { UNC_MAX_RANK = 8 };

struct unc_view {
    unc_dtype dtype;
    int rank;
    int64_t count;     /* elements */
    int64_t low, high; /* the bytes touched lie in [low, high) from element 0; both 0 if empty */
    int64_t shape[UNC_MAX_RANK];
    int64_t stride[UNC_MAX_RANK]; /* 0 on an axis of one element, and throughout an empty view */
};

/* Checks and makes a view. Null strides mean dense. `name` is the argument's, for the message. */
unc_status unc_view_make(struct unc_view *view, const char *name, unc_dtype dtype, uint64_t rank,
                         const int64_t *shape, const int64_t *stride);

bool unc_view_has_shape(const struct unc_view *view, int rank, const int64_t *shape);

/* "[2,8]". */
struct unc_text unc_shape_text(int rank, const int64_t *shape);

#endif
