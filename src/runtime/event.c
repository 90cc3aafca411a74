#include "runtime/event.h"

#include <stdlib.h>

#include "base/handle.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

/* One record. It is held by its event until the next, and by the gates that name it. */
struct record {
    int holders;
    int waits; /* gates that have not passed */
    struct unc_stream *stream;
    uint64_t place;
    int64_t time; /* when it was reached; 0 before that, and after a reset */
};

struct event {
    struct record *record;
};

struct gate {
    struct unc_task task;
    struct record *record;
};

static void drop_record(struct record *record) {
    if (record && --record->holders == 0) {
        unc_stream_drop(record->stream);
        free(record);
    }
}

static void free_event(void *event) {
    drop_record(((struct event *)event)->record);
    free(event);
}

void unc_events_start(void) {
    unc_handle_end_all(UNC_KIND_EVENT, NULL);
}

void unc_events_stop(void) {
    unc_handle_end_all(UNC_KIND_EVENT, free_event);
}

static unc_status find_event(struct event **event, void *handle, const char *name) {
    UNC_TRY(unc_runtime_ready());
    *event = unc_handle_peek(UNC_KIND_EVENT, handle);
    return *event ? UNC_OK : unc_handle_refuse(UNC_KIND_EVENT, handle, name);
}

unc_status unc_event_create(void **handle) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    struct event *event = calloc(1, sizeof *event);
    void *made = event ? unc_handle_new(UNC_KIND_EVENT, event) : NULL;
    if (!made) {
        free(event);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another event");
    }
    *handle = made;
    return UNC_OK;
}

unc_status unc_event_destroy(void *handle) {
    UNC_HOLD_LOCK;
    struct event *event;
    UNC_TRY(find_event(&event, handle, "event"));
    free_event(unc_handle_end(UNC_KIND_EVENT, handle));
    return UNC_OK;
}

static bool pass_record(struct unc_task *task, struct unc_stream *stream) {
    (void)stream;
    struct record *record = ((struct gate *)task)->record;
    record->time = unc_now();
    drop_record(record);
    return true;
}

static bool pass_reset(struct unc_task *task, struct unc_stream *stream) {
    (void)stream;
    struct record *record = ((struct gate *)task)->record;
    record->time = 0;
    drop_record(record);
    return true;
}

static bool pass_wait(struct unc_task *task, struct unc_stream *stream) {
    struct record *record = ((struct gate *)task)->record;
    if (!unc_stream_reached(record->stream, record->place, stream)) {
        return false;
    }
    record->waits--;
    drop_record(record);
    return true;
}

unc_status unc_event_record(void *handle, void *stream_handle) {
    UNC_HOLD_LOCK;
    struct event *event;
    struct unc_stream *stream;
    UNC_TRY(find_event(&event, handle, "event"));
    UNC_TRY(unc_stream_find(&stream, stream_handle));
    struct record *record = malloc(sizeof *record);
    struct gate *gate = record ? unc_task_new(stream, sizeof *gate) : NULL;
    if (!gate) {
        free(record);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another record");
    }
    *record = (struct record){.holders = 2, .stream = stream, .place = stream->queued + 1};
    *gate = (struct gate){{.pass = pass_record}, record};
    unc_stream_hold(stream);
    drop_record(event->record);
    event->record = record;
    unc_stream_push(stream, &gate->task, 0);
    return UNC_OK;
}

/* Queues a gate on the event's latest record, if it has one. */
static unc_status push_gate(void *handle, void *stream_handle,
                            bool (*pass)(struct unc_task *task, struct unc_stream *stream)) {
    UNC_HOLD_LOCK;
    struct event *event;
    struct unc_stream *stream;
    UNC_TRY(find_event(&event, handle, "event"));
    UNC_TRY(unc_stream_find(&stream, stream_handle));
    if (!event->record) {
        return UNC_OK;
    }
    struct gate *gate = unc_task_new(stream, sizeof *gate);
    if (!gate) {
        return UNC_NO_MEMORY;
    }
    *gate = (struct gate){{.pass = pass}, event->record};
    event->record->holders++;
    event->record->waits += pass == pass_wait;
    unc_stream_push(stream, &gate->task, 0);
    return UNC_OK;
}

unc_status unc_event_reset(void *handle, void *stream) {
    return push_gate(handle, stream, pass_reset);
}

unc_status unc_event_make_wait(void *handle, void *stream) {
    return push_gate(handle, stream, pass_wait);
}

unc_status unc_event_synchronize(void *handle) {
    UNC_HOLD_LOCK;
    struct event *event;
    UNC_TRY(find_event(&event, handle, "event"));
    struct record *record = event->record;
    if (!record) {
        return UNC_OK;
    }
    record->holders++;
    unc_status status = unc_stream_wait(record->stream, record->place);
    status = status == UNC_OK ? unc_stream_fault(record->stream, record->place) : status;
    drop_record(record);
    return status;
}

static bool is_reached(const struct record *record) {
    return !record || record->stream->ended >= record->place;
}

unc_status unc_event_query(void *handle, bool *reached, bool *passed) {
    UNC_HOLD_LOCK;
    struct event *event;
    UNC_TRY(find_event(&event, handle, "event"));
    *reached = is_reached(event->record);
    *passed = *reached && (!event->record || event->record->waits == 0);
    return UNC_OK;
}

static unc_status time_of(void *handle, const char *name, int64_t *time) {
    struct event *event;
    UNC_TRY(find_event(&event, handle, name));
    if (!is_reached(event->record)) {
        return unc_fail(UNC_NOT_COMPLETE,
                        "%s has not been reached by its stream; synchronise with it first", name);
    }
    if (!event->record || event->record->time == 0) {
        return unc_fail(UNC_NOT_RECORDED, "%s has no time; aclrtRecordEvent gives it one", name);
    }
    *time = event->record->time;
    return UNC_OK;
}

unc_status unc_event_elapsed(void *start, void *end, float *milliseconds) {
    UNC_HOLD_LOCK;
    int64_t from, to;
    UNC_TRY(time_of(start, "startEvent", &from));
    UNC_TRY(time_of(end, "endEvent", &to));
    *milliseconds = (float)((double)(to - from) / 1e6);
    return UNC_OK;
}
