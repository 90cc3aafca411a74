/* Work for the runtime's tests to queue, and a way to hold a stream still. */
#ifndef TEST_RUNTIME_WORK_H
#define TEST_RUNTIME_WORK_H

#include <semaphore.h>

#include "support/device.h"

/* Floats that are too many to run at once on the caller, and are split among threads. */
enum { MANY = 1 << 18 };

/* Keeps a stream from going on, until it is opened. It must outlast the stream's next wait. */
struct barrier {
    sem_t open;
};

void barrier_close(struct barrier *barrier, aclrtStream stream);
void barrier_open(struct barrier *barrier);

/* Queues y = max(x, 0), and destroys the descriptions at once. Gives the status, asserting nothing,
 * so that any thread or child may call it. */
int queue_relu(void *y, void *x, int64_t count, aclrtStream stream);

/* Device floats that all hold `value`, and whether they all do. */
void *floats_new(int64_t count, float value);
bool floats_are(const void *device, int64_t count, float value);

/* Waits, without synchronising, for an event to be reached. */
void poll_until_reached(aclrtEvent event);
bool is_reached(aclrtEvent event);

#endif
