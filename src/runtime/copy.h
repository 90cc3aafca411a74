/* Copies and fills of bytes. The blocking forms do not wait for queued work. */
#ifndef UNC_RUNTIME_COPY_H
#define UNC_RUNTIME_COPY_H

#include <stddef.h>

#include "base/status.h"

/* The values are aclrtMemcpyKind's. */
enum unc_copy_kind {
    UNC_HOST_TO_HOST,
    UNC_HOST_TO_DEVICE,
    UNC_DEVICE_TO_HOST,
    UNC_DEVICE_TO_DEVICE,
    UNC_BY_ADDRESSES
};

struct unc_copy {
    void *to;
    size_t room;
    const void *from;
    size_t count;
    int kind;
};

unc_status unc_copy_now(const struct unc_copy *copy);

/* Queues all the copies or none; `failed` is then the index at fault, if one is. A copy that
 * touches host memory that is not pinned is waited for. */
unc_status unc_copy_queue(const struct unc_copy *copies, size_t count, size_t *failed, void *stream,
                          const void *site);

struct unc_fill {
    void *to;
    size_t room;
    unsigned char byte;
    size_t count;
};

unc_status unc_fill_now(const struct unc_fill *fill);
unc_status unc_fill_queue(const struct unc_fill *fill, void *stream, const void *site);

#endif
