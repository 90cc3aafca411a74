/* What a program does with streams as wholes: making, finding, synchronising and destroying them.
 * A failure of queued work is handed over once, to the first call that waits for it. */
#include "base/handle.h"
#include "runtime/capture.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

static unc_status take_fault(struct unc_stream *stream) {
    unc_status status = unc_stream_fault(stream, stream->ended);
    stream->fault.status = UNC_OK;
    if (!stream->first) {
        stream->work_since_sync = 0;
    }
    return status;
}

unc_status unc_stream_find_or_capturing(struct unc_stream **stream, void *handle) {
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    *stream = handle ? unc_handle_peek(UNC_KIND_STREAM, handle) : context->default_stream;
    if (!*stream) {
        unc_handle_refuse(UNC_KIND_STREAM, handle, "stream");
        return UNC_STREAM;
    }
    if ((*stream)->context != context->handle) {
        return unc_fail(UNC_STREAM_CONTEXT,
                        "stream belongs to a context on device %d, but this thread's context is "
                        "another, on device %d; select the stream's with aclrtSetDevice or "
                        "aclrtSetCurrentContext",
                        (*stream)->device, context->device);
    }
    if (unc_is_checking()) {
        unc_device_note_use(context->device, context->handle, "a stream");
    }
    return UNC_OK;
}

unc_status unc_stream_find(struct unc_stream **stream, void *handle) {
    UNC_TRY(unc_stream_find_or_capturing(stream, handle));
    return (*stream)->capture ? unc_fail(UNC_UNSUPPORTED,
                                         "stream is being captured, and a graph cannot record this "
                                         "call; make it after aclmdlRICaptureEnd")
                              : UNC_OK;
}

unc_status unc_stream_create(void **handle) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    struct unc_stream *stream;
    UNC_TRY(unc_stream_new(&stream, context));
    stream->handle = unc_handle_new(UNC_KIND_STREAM, stream);
    if (!stream->handle) {
        unc_stream_drop(stream);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another stream");
    }
    *handle = stream->handle;
    return UNC_OK;
}

unc_status unc_stream_synchronize(void *handle) {
    UNC_HOLD_LOCK;
    struct unc_stream *stream;
    UNC_TRY(unc_stream_find(&stream, handle));
    unc_stream_hold(stream);
    unc_status status = unc_stream_join(stream);
    status = status == UNC_OK ? take_fault(stream) : status;
    unc_stream_drop(stream);
    return status;
}

/* A stream that only this thread's callbacks can finish is left to end by itself. */
static unc_status destroy(struct unc_stream *stream) {
    stream->destroyed = true;
    unc_capture_leave(stream);
    unc_handle_end(UNC_KIND_STREAM, stream->handle);
    stream->subscriber = 0;
    unc_stream_wait(stream, stream->queued);
    if (unc_is_observing()) {
        unc_observe_stream_ended(stream->number);
    }
    unc_status status = take_fault(stream);
    unc_stream_drop(stream);
    return status;
}

unc_status unc_stream_destroy(void *handle) {
    UNC_HOLD_LOCK;
    struct unc_stream *stream;
    UNC_TRY(unc_stream_find_or_capturing(&stream, handle));
    if (!handle) {
        return unc_fail(UNC_NULL, "stream is null; the default stream cannot be destroyed");
    }
    return destroy(stream);
}

unc_status unc_streams_destroy(const void *context) {
    unc_status fault = UNC_OK;
    for (struct unc_stream *stream = unc_streams_first(); stream;) {
        if (!stream->destroyed && (!context || stream->context == context)) {
            unc_status status = destroy(stream);
            fault = status == UNC_OK ? fault : status;
            stream = unc_streams_first();
        } else if (!context && stream->first) { /* another thread is destroying it */
            unc_stream_hold(stream);
            unc_stream_wait(stream, stream->queued);
            unc_stream_drop(stream);
            stream = unc_streams_first();
        } else {
            stream = stream->next;
        }
    }
    return fault;
}

unc_status unc_streams_finish(int device) {
    uint64_t limit = unc_streams_next();
    for (struct unc_stream *stream = unc_streams_first(); stream;) {
        if (stream->device != device || !stream->first || stream->first->sequence >= limit) {
            stream = stream->next;
            continue;
        }
        uint64_t place = stream->ended;
        for (struct unc_task *task = stream->first; task && task->sequence < limit;
             task = task->next) {
            place++;
        }
        unc_stream_hold(stream);
        unc_status status = unc_stream_wait(stream, place);
        unc_stream_drop(stream);
        UNC_TRY(status);
        stream = unc_streams_first(); /* the list may have changed meanwhile */
    }
    for (struct unc_stream *stream = unc_streams_first(); stream && unc_is_checking();
         stream = stream->next) {
        if (stream->device == device && !stream->destroyed) {
            struct unc_mark mark = unc_observe_mark(stream->number);
            unc_observe_waited(UNC_HOST, &mark, 0);
            unc_observe_forget(&mark);
        }
    }
    for (struct unc_stream *stream = unc_streams_first(); stream; stream = stream->next) {
        UNC_TRY(stream->device == device ? take_fault(stream) : UNC_OK);
    }
    return UNC_OK;
}
