/* Work reaches the GPU at once, and counts as ended only when the GPU has finished it. */
#include "glue.h"

#include <sched.h>
#include <stdlib.h>

static void launches_and_events_never_wait(void **state) {
    (void)state;
    void *x = floats_new(4, 2), *y = floats_new(4, -1), *z = floats_new(4, -1);
    aclrtStream other;
    aclrtEvent event;
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtCreateStream(&other));
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateEvent(&event));
    struct fake_cuda_counts before = fake_cuda_count();
    for (int i = 0; i < 100; i++) {
        assert_ok(queue_relu(y, x, 4, test_stream));
    }
    assert_ok(aclrtRecordEvent(event, test_stream));
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtStreamWaitEvent(other, event));
    assert_ok(aclrtMemcpyAsync(z, 16, y, 16, ACL_MEMCPY_DEVICE_TO_DEVICE, other));
    assert_int_equal(fake_cuda_count().queued, before.queued + 103);
    assert_int_equal(fake_cuda_count().waits, before.waits);
    assert_ok(aclrtSynchronizeStream(other));
    assert_int_equal(fake_cuda_count().waits, before.waits + 1);
    assert_true(floats_are(z, 4, 2));
    assert_true(is_reached(event));
}

static void an_event_waits_for_no_later_work(void **state) {
    (void)state;
    void *x = floats_new(4, 2), *y = floats_new(4, -1), *z = floats_new(4, -1);
    aclrtEvent event;
    assert_ok(aclrtCreateEvent(&event));
    assert_ok(queue_relu(y, x, 4, test_stream));
    assert_ok(aclrtRecordEvent(event, test_stream));
    assert_ok(queue_relu(z, x, 4, test_stream));
    assert_false(is_reached(event));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_true(floats_are(y, 4, 2) && floats_are(z, 4, -1));
}

static void polling_sees_a_wait_pass(void **state) {
    (void)state;
    aclrtStream other;
    aclrtEvent event;
    assert_ok(aclrtCreateStream(&other));
    assert_ok(aclrtCreateEvent(&event));
    assert_ok(aclrtRecordEvent(event, test_stream));
    assert_ok(aclrtStreamWaitEvent(other, event));
    for (aclrtEventWaitStatus status = ACL_EVENT_WAIT_STATUS_NOT_READY;
         status != ACL_EVENT_WAIT_STATUS_COMPLETE; sched_yield()) {
        assert_ok(aclrtQueryEventWaitStatus(event, &status));
    }
    assert_int_equal(fake_cuda_count().queued, 0);
}

struct sighting {
    const float *pinned;
    float seen;
    sem_t done;
};

static void look(void *argument) {
    struct sighting *sighting = argument;
    sighting->seen = *sighting->pinned;
    sem_post(&sighting->done);
}

static void a_host_function_follows_the_gpu_with_nobody_waiting(void **state) {
    (void)state;
    device_restart("UNCANNY_THREADS", "1");
    unsetenv("UNCANNY_THREADS");
    void *x = floats_new(1, 7), *pinned;
    assert_ok(aclrtMallocHost(&pinned, 4));
    struct sighting sighting = {.pinned = pinned};
    sem_init(&sighting.done, 0, 0);
    assert_ok(aclrtMemcpyAsync(pinned, 4, x, 4, ACL_MEMCPY_DEVICE_TO_HOST, test_stream));
    assert_ok(aclrtLaunchHostFunc(test_stream, look, &sighting));
    sem_wait(&sighting.done);
    assert_true(sighting.seen == 7);
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_ok(aclrtFreeHost(pinned));
}

static void a_free_waits_for_the_gpu(void **state) {
    (void)state;
    void *x = floats_new(4, 2), *y = floats_new(4, -1);
    int objects = fake_cuda_count().objects;
    assert_ok(queue_relu(y, x, 4, test_stream));
    assert_ok(aclrtFree(x));
    assert_int_equal(fake_cuda_count().objects, objects);
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_int_equal(fake_cuda_count().objects, objects - 1);
    assert_true(floats_are(y, 4, 2));
}

static void a_stream_that_is_never_synchronised_stays_short(void **state) {
    (void)state;
    void *x = floats_new(1, 2);
    for (int i = 0; i < 5000; i++) {
        assert_ok(aclrtMemsetAsync(x, 4, 0, 4, test_stream));
    }
    assert_in_range(fake_cuda_count().queued, 1, 4096);
}

static void times_need_one_gpu(void **state) {
    (void)state;
    aclrtEvent events[2];
    for (int device = 0; device < 2; device++) {
        assert_ok(aclrtSetDevice(device));
        assert_ok(aclrtCreateEvent(&events[device]));
        assert_ok(aclrtRecordEvent(events[device], NULL));
        assert_ok(aclrtSynchronizeDevice());
    }
    float ms;
    assert_refused(aclrtEventElapsedTime(&ms, events[0], events[1]), 100000, "different GPUs");
}

int test_order(void) {
    const struct CMUnitTest tests[] = {
        glue_test(launches_and_events_never_wait),
        glue_test(an_event_waits_for_no_later_work),
        glue_test(polling_sees_a_wait_pass),
        glue_test(a_host_function_follows_the_gpu_with_nobody_waiting),
        glue_test(a_free_waits_for_the_gpu),
        glue_test(a_stream_that_is_never_synchronised_stays_short),
        glue_test(times_need_one_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
