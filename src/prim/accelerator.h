/* What a plug-in gives the runtime: devices with memory of their own, which the host cannot touch,
 * and queues that they work through by themselves. Queued work never waits for the host, so every
 * wait here ends. Any thread may make any call. A failure sets the pending sentence. */
#ifndef UNC_PRIM_ACCELERATOR_H
#define UNC_PRIM_ACCELERATOR_H

#include <stddef.h>

#include "base/status.h"
#include "prim/prim.h"

struct unc_queue {
    int gpu;
    void *stream; /* the driver's; from `open`, or the user's own */
};

/* A copy of bytes, or a fill if `from` is null. */
struct unc_transfer {
    void *to;
    const void *from;
    size_t count;
    unsigned char byte;
};

struct unc_accelerator {
    /* Counts the GPUs, and gives the memory of the smallest. It may be called again. */
    unc_status (*start)(int *gpus, uint64_t *memory);
    unc_status (*reach)(int gpu, int peer, bool enable, bool *possible);

    unc_status (*allocate)(int gpu, void **memory, size_t bytes, bool pinned);
    void (*release)(int gpu, void *memory, bool pinned);
    unc_status (*available)(int gpu, size_t *bytes);
    unc_status (*transfer_now)(int gpu, const struct unc_transfer *transfer);
    /* Writes only the bytes of `after` that differ from `before`, whatever else is running. */
    unc_status (*merge)(int gpu, char *to, const char *before, const char *after, size_t count);

    unc_status (*open)(struct unc_queue *queue);
    void (*close)(struct unc_queue queue);
    bool (*supports)(const struct unc_prim *prim);

    /* These enqueue. A mark is a place in a queue, with a time, that any queue can follow. */
    unc_status (*run)(struct unc_queue queue, const struct unc_prim *prim, void *const *data);
    unc_status (*transfer)(struct unc_queue queue, const struct unc_transfer *transfer);
    /* Memory for the work that is queued between the two calls. */
    unc_status (*borrow)(struct unc_queue queue, void **memory, size_t bytes);
    unc_status (*give_back)(struct unc_queue queue, void *memory);
    unc_status (*mark)(struct unc_queue queue, void **mark);
    unc_status (*follow)(struct unc_queue queue, void *mark);

    /* Waits for a mark, or for all that is queued if that is null. This and `query` also report,
     * once, an index out of range in the work that has run. */
    unc_status (*wait)(struct unc_queue queue, void *mark);
    unc_status (*query)(struct unc_queue queue,
                        void *mark); /* UNC_NOT_COMPLETE until it is reached */
    unc_status (*elapsed)(int gpu, void *start, void *end, float *milliseconds);
    void (*forget)(int gpu, void *mark);
};

/* All that a plug-in may use of the library. `version` stays the first member. */
struct unc_services {
    const char *version;
    void (*explain)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

/* A plug-in's one export, which gives null to a library of another version. */
typedef const struct unc_accelerator *unc_plug_in(const struct unc_services *services);
#define UNC_PLUG_IN "uncanny_plug_in"

#endif
