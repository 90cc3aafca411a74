/* Streams on a GPU. A task is handed to the stream's queue as soon as all before it have been, or
 * have ended. It is then in flight, and stays in the stream until the GPU is known to have finished
 * it, so host work, gates and frees wait for it as for any other.
 *
 * Nothing watches the GPU until that matters. A thread that waits asks the GPU itself; when a task
 * or another stream is held up, a job of the pool does. All of these are Locked. */
#ifndef UNC_RUNTIME_FLIGHT_H
#define UNC_RUNTIME_FLIGHT_H

#include "runtime/stream.h"

/* This one may be asked without the lock, as a hint. */
static inline bool unc_in_flight(const struct unc_stream *stream) {
    return stream->issued > stream->ended;
}

/* Hands over all that can be, and says whether anything is in flight. */
bool unc_flight_issue(struct unc_stream *stream);

/* Waits for the mark at a place, or else for all in flight, and ends those tasks. It lets go of the
 * lock meanwhile. The caller holds the stream and the mark. */
void unc_flight_wait(struct unc_stream *stream, uint64_t place, void *mark);

/* The same if the mark has been reached, and otherwise nothing. */
void unc_flight_query(struct unc_stream *stream, uint64_t place, void *mark);

/* Sees to it that what is in flight ends with no thread waiting. */
void unc_flight_watch(struct unc_stream *stream);

/* Stopping waits for the jobs that watch, without the lock. */
void unc_flight_start(void);
void unc_flight_stop(void);

#endif
