#include "runtime/capture.h"

#include <stdlib.h>

#include "base/handle.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"

struct unc_graph {
    int holders; /* its capture or its handle, and calls that are queueing it */
    int device;
    struct unc_captured *first, **end;
    struct unc_block **kept;
    size_t kept_count, kept_room;

    /* While it is being captured. */
    struct unc_graph *next;
    uint64_t number;
    enum unc_capture_mode mode;
    pthread_t thread;
    struct unc_stream *origin, *joined; /* the second is a list that starts with the first */
};

static struct unc_graph *capturing;
static uint64_t captures;

static void drop(void *object) {
    struct unc_graph *graph = object;
    if (--graph->holders > 0) {
        return;
    }
    for (struct unc_captured *next, *work = graph->first; work; work = next) {
        next = work->next;
        if (work->release) {
            work->release(work);
        }
        free(work);
    }
    for (size_t i = 0; i < graph->kept_count; i++) {
        unc_memory_drop(graph->kept[i]);
    }
    free(graph->kept);
    free(graph);
}

static void join(struct unc_stream *stream, struct unc_graph *graph) {
    stream->capture = graph;
    stream->next_joined = graph->joined;
    graph->joined = stream;
}

unc_status unc_capture_begin(void *handle, int mode) {
    UNC_HOLD_LOCK;
    struct unc_stream *stream;
    UNC_TRY(unc_stream_find(&stream, handle));
    if (!handle) {
        return unc_fail(UNC_NULL, "stream is null; the default stream cannot be captured");
    }
    if (mode < UNC_BARS_ALL_THREADS || mode > UNC_BARS_NO_THREAD) {
        return unc_fail(UNC_INVALID, "mode is %d; an aclmdlRICaptureMode from 0 to 2 is required",
                        mode);
    }
    struct unc_graph *graph = malloc(sizeof *graph);
    if (!graph) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another graph");
    }
    *graph = (struct unc_graph){.holders = 1,
                                .device = stream->device,
                                .end = &graph->first,
                                .next = capturing,
                                .number = ++captures,
                                .mode = (enum unc_capture_mode)mode,
                                .thread = pthread_self(),
                                .origin = stream};
    capturing = graph;
    join(stream, graph);
    return UNC_OK;
}

static void stop(struct unc_graph *graph) {
    for (struct unc_stream *stream = graph->joined; stream; stream = stream->next_joined) {
        stream->capture = NULL;
    }
    struct unc_graph **link = &capturing;
    while (*link != graph) {
        link = &(*link)->next;
    }
    *link = graph->next;
}

unc_status unc_capture_end(void *handle, void **made) {
    UNC_HOLD_LOCK;
    struct unc_stream *stream;
    UNC_TRY(unc_stream_find_or_capturing(&stream, handle));
    struct unc_graph *graph = stream->capture;
    if (!graph || graph->origin != stream) {
        return unc_fail(UNC_INVALID, "stream has not begun a capture; the stream that was given to "
                                     "aclmdlRICaptureBegin is required");
    }
    void *graph_handle = unc_handle_new(UNC_KIND_GRAPH, graph);
    if (!graph_handle) {
        return UNC_NO_MEMORY;
    }
    stop(graph);
    *made = graph_handle;
    return UNC_OK;
}

void unc_capture_leave(struct unc_stream *stream) {
    struct unc_graph *graph = stream->capture;
    if (graph && graph->origin == stream) {
        stop(graph);
        drop(graph);
    } else if (graph) {
        struct unc_stream **link = &graph->joined;
        while (*link != stream) {
            link = &(*link)->next_joined;
        }
        *link = stream->next_joined;
        stream->capture = NULL;
    }
}

uint64_t unc_capture_number(const struct unc_graph *graph) {
    return graph->number;
}

unc_status unc_capture_join(struct unc_stream *stream, uint64_t number) {
    struct unc_graph *graph = capturing;
    while (graph && graph->number != number) {
        graph = graph->next;
    }
    if (!graph || stream->capture == graph) {
        return UNC_OK;
    }
    if (stream->capture || !stream->handle || stream->device != graph->device) {
        return unc_fail(UNC_UNSUPPORTED,
                        "event was recorded in a capture, which stream cannot join: it is %s",
                        stream->capture   ? "in another"
                        : !stream->handle ? "the default stream"
                                          : "on another device");
    }
    join(stream, graph);
    return UNC_OK;
}

void *unc_capture_add(struct unc_graph *graph, size_t size, size_t addresses) {
    if (graph->kept_room - graph->kept_count < addresses) {
        size_t room = 2 * (graph->kept_count + addresses);
        struct unc_block **kept = realloc(graph->kept, room * sizeof(struct unc_block *));
        graph->kept = kept ? kept : graph->kept;
        graph->kept_room = kept ? room : graph->kept_room;
    }
    bool roomy = graph->kept_room - graph->kept_count >= addresses;
    struct unc_captured *work = roomy ? calloc(1, size) : NULL;
    if (!work) {
        unc_explain("the host has no memory for more of the graph");
        return NULL;
    }
    *graph->end = work;
    graph->end = &work->next;
    return work;
}

void unc_capture_keep(struct unc_graph *graph, const void *address) {
    struct unc_block *block = unc_memory_hold(address);
    if (block) {
        graph->kept[graph->kept_count++] = block;
    }
}

unc_status unc_capture_allows(const char *what) {
    for (const struct unc_graph *graph = capturing; graph; graph = graph->next) {
        if (graph->mode == UNC_BARS_ALL_THREADS ||
            (graph->mode == UNC_BARS_ITS_THREAD && pthread_equal(graph->thread, pthread_self()))) {
            return unc_fail(UNC_UNSUPPORTED,
                            "%s is barred while a graph is captured, as no replay would repeat it; "
                            "queue it with memory from aclrtMallocHost, or capture with "
                            "ACL_MODEL_RI_CAPTURE_MODE_RELAXED",
                            what);
        }
    }
    return UNC_OK;
}

static unc_status find(struct unc_graph **graph, void *handle) {
    UNC_TRY(unc_runtime_ready());
    *graph = unc_handle_peek(UNC_KIND_GRAPH, handle);
    return *graph ? UNC_OK : unc_handle_refuse(UNC_KIND_GRAPH, handle, "modelRI");
}

/* Queueing may let go of the lock, so both objects are held. */
unc_status unc_graph_queue(void *handle, void *stream_handle) {
    UNC_HOLD_LOCK;
    struct unc_graph *graph;
    struct unc_stream *stream;
    UNC_TRY(find(&graph, handle));
    UNC_TRY(unc_stream_find(&stream, stream_handle));
    if (stream->device != graph->device) {
        return unc_fail(UNC_STREAM_CONTEXT,
                        "stream is on device %d, but modelRI was captured on %d", stream->device,
                        graph->device);
    }
    graph->holders++;
    unc_stream_hold(stream);
    unc_status status = UNC_OK;
    for (struct unc_captured *work = graph->first; work && status == UNC_OK; work = work->next) {
        status = stream->destroyed ? unc_fail(UNC_STREAM, "another thread has destroyed stream")
                                   : work->queue(work, stream);
    }
    unc_stream_drop(stream);
    drop(graph);
    return status;
}

unc_status unc_graph_destroy(void *handle) {
    UNC_HOLD_LOCK;
    struct unc_graph *graph;
    UNC_TRY(find(&graph, handle));
    drop(unc_handle_end(UNC_KIND_GRAPH, handle));
    return UNC_OK;
}

void unc_captures_start(void) {
    unc_handle_end_all(UNC_KIND_GRAPH, NULL);
    capturing = NULL;
}

void unc_captures_stop(void) {
    unc_handle_end_all(UNC_KIND_GRAPH, drop);
}
