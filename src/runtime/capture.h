/* Graphs: work that a stream records in place of running it, to be queued any number of times.
 * A graph owns copies of all that its work needs, and keeps freed memory that it names mapped.
 * A stream that waits for a captured event joins the capture. Replay is in the order of the calls,
 * on one stream. */
#ifndef UNC_RUNTIME_CAPTURE_H
#define UNC_RUNTIME_CAPTURE_H

#include "runtime/stream.h"

/* The values are aclmdlRICaptureMode's: which threads may make no blocking copy meanwhile. */
enum unc_capture_mode { UNC_BARS_ALL_THREADS, UNC_BARS_ITS_THREAD, UNC_BARS_NO_THREAD };

unc_status unc_capture_begin(void *stream, int mode);
unc_status unc_capture_end(void *stream, void **graph);
unc_status unc_graph_queue(void *graph, void *stream);
unc_status unc_graph_destroy(void *graph);

/* All the rest are Locked. */

/* The start of a block that its graph frees. */
struct unc_captured {
    unc_status (*queue)(struct unc_captured *work, struct unc_stream *stream);
    void (*release)(struct unc_captured *work); /* may be null */
    struct unc_captured *next;
};

/* Adds a block of `size` bytes for the caller to fill in, but for `next`, and makes room to keep
 * so many addresses. Null, with the pending sentence set, if there is no memory. */
void *unc_capture_add(struct unc_graph *graph, size_t size, size_t addresses);
void unc_capture_keep(struct unc_graph *graph, const void *address);

/* Refuses a call that touches memory at once, if a capture bars it. */
unc_status unc_capture_allows(const char *what);

/* A number for a capture, which is never 0 and never used again. */
uint64_t unc_capture_number(const struct unc_graph *graph);

/* Makes a stream part of the capture of that number, if it still goes on. */
unc_status unc_capture_join(struct unc_stream *stream, uint64_t number);

/* For a stream that is being destroyed. The capture that it began is abandoned. */
void unc_capture_leave(struct unc_stream *stream);

/* Stopping comes after the streams', and before the memory's. */
void unc_captures_start(void);
void unc_captures_stop(void);

#endif
