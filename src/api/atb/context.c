#include "api/atb/context.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <uncanny/atb_core.h>

#include "api/atb/registry.h"
#include "api/atb/result.h"
#include "base/handle.h"

enum { EXECUTE_PRELAUNCH = 1, OPTIONS = 3 };

/* The execute type is each thread's own, as two threads split one launch over one context. The
 * system gives an ended thread's id to a new one, which takes over its entry but not its choice. */
struct thread_choice {
    struct thread_choice *next;
    pthread_t thread;
    uint64_t serial;
    int32_t execute_type;
};

struct context {
    struct unc_atb_object object;
    void **streams; /* at least one; null is the default stream */
    uint64_t stream_count;
    int32_t options[OPTIONS];
    struct thread_choice *choices;
    bool synchronize;
};

static const struct {
    const char *call;
    int32_t most;
} options[OPTIONS] = {
    [UNCANNY_ATB_ASYNC_TILING] = {"Context::SetAsyncTilingCopyStatus", 1},
    [UNCANNY_ATB_EXECUTE_TYPE] = {"Context::SetExecuteType", 2},
    [UNCANNY_ATB_LAUNCH_MODE] = {"Context::SetLaunchMode", 1},
};

static _Thread_local struct unc_atb_caller caller;

/* A number that no other thread has had. Needs the registry's lock. */
static uint64_t thread_serial(void) {
    static uint64_t threads;
    static _Thread_local uint64_t serial;
    return serial ? serial : (serial = ++threads);
}

static void release(struct unc_atb_object *object) {
    struct context *context = (struct context *)object;
    for (struct thread_choice *choice; (choice = context->choices); free(choice)) {
        context->choices = choice->next;
    }
    free(context->streams);
    free(context);
}

static bool is_on(const char *variable) {
    const char *value = getenv(variable);
    return value && strtol(value, NULL, 10) == 1;
}

static unc_status add(const void *address, const void *where) {
    UNC_TRY(unc_require(where, "context"));
    struct context *context = address ? malloc(sizeof *context) : NULL;
    void **streams = context ? calloc(1, sizeof *streams) : NULL;
    if (!streams) {
        free(context);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another context");
    }
    *context = (struct context){.object = {address, UNC_ATB_IS_CONTEXT, release},
                                .streams = streams,
                                .stream_count = 1,
                                .synchronize = is_on("ATB_STREAM_SYNC_EVERY_KERNEL_ENABLE") ||
                                               is_on("ATB_STREAM_SYNC_EVERY_RUNNER_ENABLE") ||
                                               is_on("ATB_STREAM_SYNC_EVERY_OPERATION_ENABLE")};
    return unc_atb_add(&context->object);
}

/* Lets go of the lock before anything is printed. */
static int32_t finish(const char *call, unc_status status) {
    unc_atb_unlock();
    return unc_atb_result(call, status);
}

int32_t uncannyAtbAddContext(const void *context, const void *where) {
    return unc_atb_result("CreateContext", add(context, where));
}

static unc_status find(struct context **context, const void *address) {
    *context = unc_atb_find(address, UNC_ATB_IS_CONTEXT);
    return *context ? UNC_OK : UNC_ATB_CONTEXT;
}

int32_t uncannyAtbCheckContext(const char *call, const void *context) {
    struct context *found;
    unc_atb_lock();
    return finish(call, find(&found, context));
}

/* Null if this thread has not chosen an execute type. */
static int32_t *option_of(struct context *context, int32_t option) {
    if (option != UNCANNY_ATB_EXECUTE_TYPE) {
        return &context->options[option];
    }
    for (struct thread_choice *choice = context->choices; choice; choice = choice->next) {
        if (pthread_equal(choice->thread, pthread_self())) {
            choice->execute_type = choice->serial == thread_serial() ? choice->execute_type : 0;
            choice->serial = thread_serial();
            return &choice->execute_type;
        }
    }
    return NULL;
}

static unc_status set_option(const void *address, int32_t option, int32_t value) {
    struct context *context;
    UNC_TRY(find(&context, address));
    if (value < 0 || value > options[option].most) {
        return unc_fail(UNC_INVALID, "the argument is %d; 0 to %d are allowed", value,
                        options[option].most);
    }
    int32_t *stored = option_of(context, option);
    if (stored) {
        *stored = value;
        return UNC_OK;
    }
    struct thread_choice *choice = malloc(sizeof *choice);
    if (!choice) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for this thread's choice");
    }
    *choice = (struct thread_choice){context->choices, pthread_self(), thread_serial(), value};
    context->choices = choice;
    return UNC_OK;
}

int32_t uncannyAtbSetOption(const void *context, int32_t option, int32_t value) {
    unc_atb_lock();
    return finish(options[option].call, set_option(context, option, value));
}

int32_t uncannyAtbGetOption(const void *context, int32_t option) {
    struct context *found;
    unc_atb_lock();
    const int32_t *stored = find(&found, context) == UNC_OK ? option_of(found, option) : NULL;
    int32_t value = stored ? *stored : 0;
    unc_atb_unlock();
    return value;
}

static unc_status set_streams(const void *address, void *const *streams, uint64_t count,
                              bool only_first) {
    struct context *context;
    UNC_TRY(find(&context, address));
    if (count == 0) {
        return unc_fail(UNC_INVALID, "streams is empty; at least one is required");
    }
    for (uint64_t i = 0; i < count; i++) {
        if (streams[i] && !unc_handle_peek(UNC_KIND_STREAM, streams[i])) {
            unc_handle_refuse(UNC_KIND_STREAM, streams[i], only_first ? "stream" : "it");
            return only_first ? UNC_STREAM
                              : unc_fail(UNC_STREAM, "streams[%" PRIu64 "] is of no use: %s", i,
                                         unc_pending());
        }
    }
    if (!only_first) {
        void **resized = realloc(context->streams, count * sizeof *resized);
        if (!resized) {
            return unc_fail(UNC_NO_MEMORY, "the host has no memory for %" PRIu64 " streams", count);
        }
        context->streams = resized;
        context->stream_count = count;
    }
    memcpy(context->streams, streams, count * sizeof *streams);
    return UNC_OK;
}

int32_t uncannyAtbSetStreams(const void *context, const aclrtStream *streams, uint64_t count,
                             bool onlyFirst) {
    unc_atb_lock();
    return finish(onlyFirst ? "Context::SetExecuteStream" : "Context::SetExecuteStreams",
                  set_streams(context, streams, count, onlyFirst));
}

uint64_t uncannyAtbGetStreams(const void *context, aclrtStream *streams, uint64_t room) {
    struct context *found;
    unc_atb_lock();
    uint64_t count = find(&found, context) == UNC_OK ? found->stream_count : 0;
    for (uint64_t i = 0; i < count && i < room; i++) {
        streams[i] = found->streams[i];
    }
    unc_atb_unlock();
    return count;
}

struct unc_atb_caller unc_atb_set_caller(struct unc_atb_caller next) {
    struct unc_atb_caller former = caller;
    caller = next;
    return former;
}

static uint32_t inherited_id(const void *address) {
    return address == caller.context ? caller.stream_id : 0;
}

static unc_status stream_at(const void *address, uint32_t id, void **stream) {
    struct context *context;
    unc_atb_lock();
    unc_status status = find(&context, address);
    if (status == UNC_OK && id >= context->stream_count) {
        status = unc_fail(UNC_STREAM,
                          "the stream id is %u, but the context has only streams 0 to %" PRIu64
                          "; Context::SetExecuteStreams gives it more",
                          id, context->stream_count - 1);
    }
    *stream = status == UNC_OK ? context->streams[id] : NULL;
    unc_atb_unlock();
    return status;
}

aclrtStream uncannyAtbGetExecuteStream(const void *context) {
    void *stream;
    return stream_at(context, inherited_id(context), &stream) == UNC_OK ? stream : NULL;
}

aclrtStream uncannyAtbGetStreamAt(const void *context, uint32_t streamId) {
    void *stream;
    unc_atb_result("OperationInfra::GetExecuteStream",
                   stream_at(context, streamId ? streamId : inherited_id(context), &stream));
    return stream;
}

unc_status unc_atb_stream_of(const void *context, uint32_t id, void **stream) {
    UNC_TRY(stream_at(context, id, stream));
    if (*stream && !unc_handle_peek(UNC_KIND_STREAM, *stream)) {
        unc_handle_refuse(UNC_KIND_STREAM, *stream, "stream");
        return UNC_STREAM;
    }
    return UNC_OK;
}

unc_status unc_atb_target_of(const void *address, struct unc_atb_target *target) {
    struct context *context;
    UNC_TRY(find(&context, address));
    const int32_t *type = option_of(context, UNCANNY_ATB_EXECUTE_TYPE);
    *target = (struct unc_atb_target){inherited_id(address), type && *type == EXECUTE_PRELAUNCH,
                                      context->synchronize};
    return UNC_OK;
}
