#include "runtime/event.h"

#include <stdlib.h>

#include "base/handle.h"
#include "check/checker.h"
#include "runtime/capture.h"
#include "runtime/flight.h"
#include "runtime/plugin.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

/* One record. It is held by its event until the next, and by the gates that name it. */
struct record {
    int holders;
    int waits;                 /* gates that have not passed */
    struct unc_stream *stream; /* null while it is only awaited */
    uint64_t place;
    bool abandoned;       /* awaited, but its event has been destroyed */
    int64_t time;         /* when it was reached; 0 before that, and after a reset */
    void *mark;           /* on a GPU, once it has been issued */
    struct unc_mark seen; /* the observer's, once it is made */
};

struct event {
    struct record *record;
    uint64_t capture;       /* the number of the capture that took its latest record, or 0 */
    struct record *awaited; /* the next record, if a take came before it */
    bool used_up;           /* the latest record was taken or reset */
};

struct gate {
    struct unc_task task;
    struct record *record;
    int64_t since; /* when a wait came to the head, for the timeline */
};

static void drop_record(struct record *record) {
    if (record && --record->holders == 0) {
        if (record->mark) {
            unc_accelerator->forget(record->stream->queue.gpu, record->mark);
        }
        if (record->seen.number) {
            unc_observe_forget(&record->seen);
        }
        unc_stream_drop(record->stream);
        free(record);
    }
}

static void free_event(void *object) {
    struct event *event = object;
    if (event->awaited) {
        event->awaited->abandoned = true;
        if (unc_is_checking()) {
            unc_check_awaited(&event->awaited->seen);
        }
        drop_record(event->awaited);
        unc_streams_poll();
    }
    drop_record(event->record);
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

static bool end_wait(struct unc_task *task, struct unc_stream *stream) {
    struct record *record = ((struct gate *)task)->record;
    if (record->seen.number) {
        unc_observe_waited(stream->number, &record->seen, ((struct gate *)task)->since);
    }
    record->waits--;
    drop_record(record);
    return true;
}

static bool pass_wait(struct unc_task *task, struct unc_stream *stream) {
    struct gate *gate = (struct gate *)task;
    struct record *record = gate->record;
    gate->since = gate->since || !record->seen.number ? gate->since : unc_observe_time();
    return unc_stream_reached(record->stream, record->place, stream) && end_wait(task, stream);
}

static bool pass_take(struct unc_task *task, struct unc_stream *stream) {
    const struct record *record = ((struct gate *)task)->record;
    if (record->abandoned) {
        unc_explain(
            "the stream waited for the record of an event, which was destroyed without one");
        unc_stream_keep_fault(stream, UNC_NOT_RECORDED, task, stream->ended + 1);
        return end_wait(task, stream);
    }
    return record->stream && pass_wait(task, stream);
}

static unc_status issue_record(struct unc_task *task, struct unc_stream *stream) {
    return unc_accelerator->mark(stream->queue, &((struct gate *)task)->record->mark);
}

/* If the GPU cannot be made to wait, the gate stays, and the host waits for it. */
static unc_status issue_wait(struct unc_task *task, struct unc_stream *stream) {
    const struct record *record = ((struct gate *)task)->record;
    if (!record->mark || unc_accelerator->follow(stream->queue, record->mark) != UNC_OK) {
        return UNC_NOT_COMPLETE;
    }
    task->pass = end_wait;
    return UNC_OK;
}

static unc_status issue_reset(struct unc_task *task, struct unc_stream *stream) {
    (void)task, (void)stream;
    return UNC_OK;
}

/* Held once, for its event. */
static struct record *new_record(void) {
    struct record *record = calloc(1, sizeof *record);
    if (record) {
        record->holders = 1;
    }
    return record;
}

unc_status unc_event_record(void *handle, void *stream_handle) {
    UNC_HOLD_LOCK;
    struct event *event;
    struct unc_stream *stream;
    UNC_TRY(find_event(&event, handle, "event"));
    UNC_TRY(unc_stream_find_or_capturing(&stream, stream_handle));
    if (stream->capture) {
        drop_record(event->record);
        *event = (struct event){.capture = unc_capture_number(stream->capture),
                                .awaited = event->awaited};
        return UNC_OK;
    }
    struct record *record = event->awaited ? event->awaited : new_record();
    struct gate *gate = record ? unc_task_new(stream, sizeof *gate) : NULL;
    if (!gate) {
        free(event->awaited ? NULL : record);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another record");
    }
    record->holders++;
    record->stream = stream;
    record->place = stream->queued + 1;
    *gate = (struct gate){{.pass = pass_record, .issue = issue_record}, record, 0};
    unc_stream_hold(stream);
    drop_record(event->record);
    bool awaited = event->awaited;
    *event = (struct event){.record = record, .used_up = awaited};
    if (unc_is_observing()) {
        record->seen = unc_observe_mark(stream->number);
    }
    bool unblinds = awaited && unc_is_checking();
    if (unblinds) {
        unc_check_awaited(&record->seen);
    }
    unc_stream_push(stream, &gate->task, 0);
    if (unblinds) {
        unc_streams_poll(); /* a stream may be parked for it already */
    }
    return UNC_OK;
}

/* Queues a gate on the event's latest record, if it has one. */
static unc_status push_gate(void *handle, void *stream_handle,
                            bool (*pass)(struct unc_task *task, struct unc_stream *stream)) {
    UNC_HOLD_LOCK;
    struct event *event;
    struct unc_stream *stream;
    UNC_TRY(find_event(&event, handle, "event"));
    /* A record from outside a capture cannot be part of its graph. */
    UNC_TRY(event->record ? unc_stream_find(&stream, stream_handle)
                          : unc_stream_find_or_capturing(&stream, stream_handle));
    if (!event->record) {
        return pass == pass_wait ? unc_capture_join(stream, event->capture) : UNC_OK;
    }
    struct gate *gate = unc_task_new(stream, sizeof *gate);
    if (!gate) {
        return UNC_NO_MEMORY;
    }
    *gate = (struct gate){
        {.pass = pass, .issue = pass == pass_wait ? issue_wait : issue_reset}, event->record, 0};
    event->used_up |= pass == pass_reset;
    event->record->holders++;
    event->record->waits += pass == pass_wait;
    if (pass == pass_wait && unc_is_observing()) {
        unc_observe_follow(stream->number, &event->record->seen);
    }
    unc_stream_push(stream, &gate->task, 0);
    return UNC_OK;
}

unc_status unc_event_reset(void *handle, void *stream) {
    return push_gate(handle, stream, pass_reset);
}

unc_status unc_event_make_wait(void *handle, void *stream) {
    return push_gate(handle, stream, pass_wait);
}

unc_status unc_event_take(void *handle, void *stream_handle) {
    UNC_HOLD_LOCK;
    struct event *event;
    struct unc_stream *stream;
    UNC_TRY(find_event(&event, handle, "event"));
    UNC_TRY(unc_stream_find_or_capturing(&stream, stream_handle));
    if (event->capture && !event->used_up) {
        event->used_up = true;
        return unc_capture_join(stream, event->capture);
    }
    UNC_TRY(unc_stream_find(&stream, stream_handle));
    bool has_record = event->record && !event->used_up;
    bool first = !has_record && !event->awaited;
    if (first) {
        event->awaited = new_record();
    }
    struct record *record = has_record ? event->record : event->awaited;
    struct gate *gate = record ? unc_task_new(stream, sizeof *gate) : NULL;
    if (!gate) {
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another wait");
    }
    *gate = (struct gate){{.pass = pass_take, .issue = issue_wait}, record, 0};
    event->used_up = true;
    record->holders++;
    record->waits++;
    if (has_record && unc_is_observing()) {
        unc_observe_follow(stream->number, &record->seen);
    } else if (unc_is_checking()) {
        unc_check_await(stream->number, first);
    }
    unc_stream_push(stream, &gate->task, 0);
    return UNC_OK;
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
    int64_t since = unc_is_observing() ? unc_observe_time() : 0;
    unc_status status = unc_stream_wait_for_mark(record->stream, record->place, &record->mark);
    if (status == UNC_OK && unc_is_observing()) {
        unc_observe_waited(UNC_HOST, &record->seen, since);
    }
    status = status == UNC_OK ? unc_stream_fault(record->stream, record->place) : status;
    drop_record(record);
    return status;
}

static bool is_reached(const struct record *record) {
    if (record && record->stream->ended < record->place) {
        if (record->mark) {
            unc_flight_query(record->stream, record->place, record->mark);
        } else {
            unc_flight_watch(record->stream);
        }
    }
    bool reached = !record || record->stream->ended >= record->place;
    if (record && reached && unc_is_checking()) {
        unc_observe_waited(UNC_HOST, &record->seen, 0);
    } else if (!reached) {
        unc_stream_release(record->stream, record->place);
    }
    return reached;
}

unc_status unc_event_query(void *handle, bool *reached, bool *passed) {
    UNC_HOLD_LOCK;
    struct event *event;
    UNC_TRY(find_event(&event, handle, "event"));
    *reached = is_reached(event->record);
    *passed = *reached && (!event->record || event->record->waits == 0);
    if (*reached && !*passed) {
        unc_stream_release(NULL, 0);
        unc_streams_watch();
    }
    return UNC_OK;
}

static unc_status find_timed(void *handle, const char *name, const struct record **record) {
    struct event *event;
    UNC_TRY(find_event(&event, handle, name));
    if (!is_reached(event->record)) {
        return unc_fail(UNC_NOT_COMPLETE,
                        "%s has not been reached by its stream; synchronise with it first", name);
    }
    if (!event->record || event->record->time == 0) {
        return unc_fail(UNC_NOT_RECORDED, "%s has no time; aclrtRecordEvent gives it one", name);
    }
    *record = event->record;
    return UNC_OK;
}

unc_status unc_event_elapsed(void *start, void *end, float *milliseconds) {
    UNC_HOLD_LOCK;
    const struct record *from, *to;
    UNC_TRY(find_timed(start, "startEvent", &from));
    UNC_TRY(find_timed(end, "endEvent", &to));
    if (!unc_settings.cuda) {
        *milliseconds = (float)((double)(to->time - from->time) / 1e6);
        return UNC_OK;
    }
    if (!from->mark || !to->mark) {
        return unc_fail(UNC_NOT_RECORDED, "%s has no time, as the GPU failed to record it",
                        from->mark ? "endEvent" : "startEvent");
    }
    if (from->stream->queue.gpu != to->stream->queue.gpu) {
        return unc_fail(UNC_INVALID, "startEvent and endEvent were recorded on different GPUs, "
                                     "which share no clock");
    }
    return unc_accelerator->elapsed(to->stream->queue.gpu, from->mark, to->mark, milliseconds);
}
