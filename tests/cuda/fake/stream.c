/* The fake's streams and events. A destroyed one is kept, so that a later use of it shows. */
#include <fenv.h>
#include <stdlib.h>
#include <time.h>

#include "cuda/fake/state.h"

struct CUstream_st {
    struct CUstream_st *next;
    int device;
    bool destroyed;
    struct fake_operation *first, *last;
    uint64_t queued, ended;
};

struct CUevent_st {
    struct CUevent_st *next;
    int device;
    bool destroyed;
    struct CUstream_st *stream;
    uint64_t place;
    double milliseconds;
};

static struct CUstream_st *streams;
static struct CUevent_st *events;

static struct CUstream_st *new_stream(void) {
    struct CUstream_st *stream = calloc(1, sizeof *stream);
    *stream = (struct CUstream_st){.next = streams, .device = fake_device};
    return streams = stream;
}

static struct CUstream_st *resolve(cudaStream_t handle) {
    static struct CUstream_st *legacy[FAKE_MAX_GPUS];
    static _Thread_local struct CUstream_st *own[FAKE_MAX_GPUS];
    if (!handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
        struct CUstream_st **implicit =
            &(handle == cudaStreamPerThread ? own : legacy)[fake_device];
        return *implicit ? *implicit : (*implicit = new_stream());
    }
    FAKE_REQUIRE(!handle->destroyed, "a destroyed stream is not used");
    return handle;
}

void fake_enqueue(cudaStream_t handle, const struct fake_operation *operation) {
    struct CUstream_st *stream = resolve(handle);
    FAKE_REQUIRE(stream->device == fake_device, "work goes to a stream of the current device");
    struct fake_operation *copy = malloc(sizeof *copy);
    *copy = *operation;
    *(stream->first ? &stream->last->next : &stream->first) = copy;
    stream->last = copy;
    stream->queued++;
    fake_counts.queued++;
}

static void reach(struct CUevent_st *event) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A GPU knows nothing of the host's rounding mode. After a sticky error, work is dropped. */
static void run_to(struct CUstream_st *stream, uint64_t place) { // NOLINT(misc-no-recursion)
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    for (; stream->ended < place; stream->ended++, fake_counts.queued--) {
        struct fake_operation *operation = stream->first;
        stream->first = operation->next;
        if (operation->follows) {
            run_to(operation->follows, operation->place);
        } else if (operation->records) {
            reach(operation->records);
        } else if (!fake_sticky[stream->device] || !operation->data[0]) {
            operation->run(operation, stream->device);
        }
        free(operation);
    }
    fesetenv(&callers);
}

bool fake_is_in_use(const char *base, size_t bytes) {
    for (const struct CUstream_st *stream = streams; stream; stream = stream->next) {
        for (const struct fake_operation *each = stream->first; each; each = each->next) {
            if ((const char *)each->gpu.fault == base) {
                return true;
            }
            for (int i = 0; i < UNC_PRIM_OPERANDS; i++) {
                if ((uintptr_t)each->data[i] - (uintptr_t)base < bytes) {
                    return true;
                }
            }
        }
    }
    return false;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    FAKE_CALL
    FAKE_REQUIRE(flags == cudaStreamNonBlocking, "the fake has only non-blocking streams");
    *pStream = new_stream();
    fake_counts.objects++;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    FAKE_CALL
    FAKE_REQUIRE(stream && resolve(stream) == stream, "only a created stream is destroyed");
    stream->destroyed = true;
    fake_counts.objects--;
    return cudaSuccess;
}

/* A wait fails only when the work is lost, and so none of it is left to run. */
static cudaError_t wait_for(const char *function, struct CUstream_st *stream, uint64_t place) {
    fake_counts.waits++;
    run_to(stream, place);
    return fake_sticky[stream->device] ? fake_sticky[stream->device]
                                       : fake_planned_failure(function);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    FAKE_CALL_AS("a wait", false)
    return wait_for(__func__, resolve(stream), resolve(stream)->queued);
}

cudaError_t cudaDeviceSynchronize(void) {
    FAKE_CALL
    fake_counts.waits++;
    for (struct CUstream_st *stream = streams; stream; stream = stream->next) {
        run_to(stream, stream->device == fake_device ? stream->queued : 0);
    }
    return fake_sticky[fake_device];
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    FAKE_CALL
    *event = calloc(1, sizeof **event);
    **event = (struct CUevent_st){.next = events, .device = fake_device};
    events = *event;
    fake_counts.objects++;
    return cudaSuccess;
}

static bool is_pending(const struct CUevent_st *event) {
    return event->stream && event->stream->ended < event->place;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    FAKE_CALL_AS(__func__, false)
    FAKE_REQUIRE(!event->destroyed, "an event is destroyed once");
    event->destroyed = true;
    fake_counts.objects--;
    return fake_sticky[fake_device];
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    FAKE_CALL
    FAKE_REQUIRE(event->device == resolve(stream)->device, "an event is of its stream's device");
    FAKE_REQUIRE(!event->stream, "the fake records an event once");
    fake_enqueue(stream, &(struct fake_operation){.records = event});
    event->stream = resolve(stream);
    event->place = event->stream->queued;
    return cudaSuccess;
}

static void require_record(const struct CUevent_st *event) {
    FAKE_REQUIRE(!event->destroyed && event->stream, "an event in use is alive and recorded");
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags) {
    FAKE_CALL
    require_record(event);
    FAKE_REQUIRE(flags == 0, "the fake captures no graph");
    fake_enqueue(stream, &(struct fake_operation){.follows = event->stream, .place = event->place});
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    FAKE_CALL_AS("a wait", false)
    require_record(event);
    return wait_for(__func__, event->stream, event->place);
}

/* Each query lets one operation run, so that polling ends. */
cudaError_t cudaEventQuery(cudaEvent_t event) {
    FAKE_CALL_AS("a wait", false)
    require_record(event);
    if (is_pending(event) && !fake_sticky[event->device]) {
        run_to(event->stream, event->stream->ended + 1);
        return cudaErrorNotReady;
    }
    run_to(event->stream, event->place);
    return fake_sticky[event->device] ? fake_sticky[event->device] : fake_planned_failure(__func__);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    FAKE_CALL
    require_record(start);
    require_record(end);
    FAKE_REQUIRE(start->device == end->device, "timed events are of one device");
    FAKE_REQUIRE(!is_pending(start) && !is_pending(end), "timed events have been reached");
    *ms = (float)(end->milliseconds - start->milliseconds);
    return cudaSuccess;
}
