#include "runtime/flight.h"

#include "runtime/plugin.h"
#include "runtime/runtime.h"

/* Jobs that are posted or running. Written under the lock, before unc_pool_progress. */
static atomic_int watchers;

bool unc_flight_issue(struct unc_stream *stream) {
    struct unc_task *task = unc_in_flight(stream) ? stream->last_issued->next : stream->first;
    for (; task && task->issue; task = task->next) {
        unc_status status = unc_task_do(task, stream);
        if (status == UNC_NOT_COMPLETE) {
            break;
        }
        stream->issued = (unc_in_flight(stream) ? stream->issued : stream->ended) + 1;
        stream->last_issued = task;
        stream->awaited_thread = 0;
        if (status != UNC_OK) {
            unc_stream_keep_fault(stream, status, task, stream->issued);
        }
    }
    if (task) {
        unc_flight_watch(stream);
    }
    return unc_in_flight(stream);
}

/* Another thread may have landed some of these tasks, or all. */
static void land(struct unc_stream *stream, uint64_t place, unc_status status) {
    if (status != UNC_OK && stream->ended < place) {
        unc_stream_keep_fault(stream, status, NULL, stream->ended + 1);
    }
    while (stream->ended < place) {
        if (stream->first->pass) {
            stream->first->pass(stream->first, stream);
        }
        unc_stream_end_first(stream);
    }
    unc_streams_poll();
}

void unc_flight_wait(struct unc_stream *stream, uint64_t place, void *mark) {
    place = mark ? place : stream->issued;
    pthread_mutex_unlock(&unc_runtime_lock);
    unc_status status = unc_accelerator->wait(stream->queue, mark);
    pthread_mutex_lock(&unc_runtime_lock);
    land(stream, place, status);
}

void unc_flight_query(struct unc_stream *stream, uint64_t place, void *mark) {
    unc_status status = unc_accelerator->query(stream->queue, mark);
    if (status != UNC_NOT_COMPLETE) {
        land(stream, place, status);
    }
}

static bool watch(struct unc_job *job) {
    struct unc_stream *stream = (void *)((char *)job - offsetof(struct unc_stream, watch));
    UNC_HOLD_LOCK;
    if (unc_in_flight(stream)) {
        unc_flight_wait(stream, 0, NULL);
    }
    stream->watched = false;
    unc_stream_drop(stream);
    unc_streams_poll(); /* whatever is still held up asks again */
    watchers--;
    unc_pool_progress();
    return false;
}

void unc_flight_watch(struct unc_stream *stream) {
    if (unc_in_flight(stream) && !stream->watched) {
        stream->watched = true;
        stream->watch.run = watch;
        watchers++;
        unc_stream_hold(stream);
        unc_pool_post(&stream->watch);
    }
}

void unc_flight_start(void) {
    watchers = 0;
}

static bool none_watches(void *unused) {
    (void)unused;
    return watchers == 0;
}

void unc_flight_stop(void) {
    if (watchers > 0) {
        pthread_mutex_unlock(&unc_runtime_lock);
        unc_pool_wait(none_watches, NULL, NULL);
        pthread_mutex_lock(&unc_runtime_lock);
    }
}
