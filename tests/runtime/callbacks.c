/* Callbacks and host functions. */
#include "work.h"

#include <pthread.h>
#include <stdatomic.h>

static uint64_t this_thread(void) {
    return (uint64_t)pthread_self();
}

struct note {
    void *memory;
    float expected;
    bool seen;
    uint64_t thread;
    aclrtContext context;
    int status;
};

static void look(void *argument) {
    struct note *note = argument;
    note->status = aclrtSetCurrentContext(note->context);
    note->seen = floats_are(note->memory, MANY, note->expected);
    note->thread = this_thread();
}

static struct note new_note(void *memory, float expected) {
    struct note note = {.memory = memory, .expected = expected};
    assert_ok(aclrtGetCurrentContext(&note.context));
    return note;
}

static void a_host_function_runs_between_its_neighbours(void **state) {
    (void)state;
    void *x = floats_new(MANY, 2), *y = floats_new(MANY, -1);
    struct note note = new_note(y, 2);
    assert_ok(queue_relu(y, x, MANY, test_stream));
    assert_ok(aclrtLaunchHostFunc(test_stream, look, &note));
    assert_ok(aclrtMemsetAsync(y, MANY * 4, 0, MANY * 4, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(note.seen && note.status == 0 && note.thread != this_thread());
    assert_true(floats_are(y, MANY, 0));
}

static void *process_one(void *status) {
    *(int *)status = aclrtProcessReport(-1);
    return NULL;
}

static void a_callback_runs_on_its_subscriber(void **state) {
    (void)state;
    void *x = floats_new(MANY, 3), *y = floats_new(MANY, -1);
    struct note note = new_note(y, 3);
    int status = -1;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, process_one, &status), 0);
    assert_ok(aclrtSubscribeReport((uint64_t)thread, test_stream));
    assert_ok(queue_relu(y, x, MANY, test_stream));
    assert_ok(aclrtLaunchCallback(look, &note, ACL_CALLBACK_BLOCK, test_stream));
    assert_ok(aclrtMemsetAsync(y, MANY * 4, 0, MANY * 4, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(note.seen && note.thread == (uint64_t)thread);
    assert_ok(aclrtUnSubscribeReport((uint64_t)thread, test_stream));
    pthread_join(thread, NULL);
    assert_ok(status);
}

static void count(void *calls) {
    ++*(atomic_int *)calls;
}

static void only_a_blocking_callback_holds_the_stream(void **state) {
    (void)state;
    atomic_int calls = 0;
    assert_ok(aclrtSubscribeReport(this_thread(), test_stream));
    assert_ok(aclrtLaunchCallback(count, &calls, ACL_CALLBACK_NO_BLOCK, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_int_equal(calls, 0);
    assert_ok(aclrtProcessReport(0));
    assert_int_equal(calls, 1);

    /* Waiting for one's own callback is refused, even by way of another stream. */
    aclrtStream other;
    aclrtEvent event;
    assert_ok(aclrtCreateStream(&other));
    assert_ok(aclrtCreateEvent(&event));
    assert_ok(aclrtLaunchCallback(count, &calls, ACL_CALLBACK_BLOCK, test_stream));
    assert_ok(aclrtRecordEvent(event, test_stream));
    assert_ok(aclrtStreamWaitEvent(other, event));
    assert_refused(aclrtSynchronizeStream(test_stream), 100000, "never end");
    assert_refused(aclrtSynchronizeStream(other), 100000, "never end");
    assert_ok(aclrtProcessReport(1000));
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(calls, 2);
    assert_int_equal(aclrtProcessReport(1), ACL_ERROR_RT_REPORT_TIMEOUT);
    assert_ok(aclrtUnSubscribeReport(this_thread(), test_stream));
}

static void wait_for_own_stream(void *argument) {
    struct note *note = argument;
    aclrtSetCurrentContext(note->context);
    note->status = aclrtSynchronizeStream(test_stream);
    note->seen = aclFinalize() == ACL_ERROR_INVALID_PARAM;
}

static void a_host_function_cannot_hang_its_own_stream(void **state) {
    (void)state;
    struct note note = new_note(NULL, 0);
    assert_ok(aclrtLaunchHostFunc(test_stream, wait_for_own_stream, &note));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_int_equal(note.status, ACL_ERROR_INVALID_PARAM);
    assert_true(note.seen);
}

static void finalizing_runs_host_functions_and_drops_orphans(void **state) {
    (void)state;
    atomic_int callbacks = 0, functions = 0;
    assert_ok(aclrtSubscribeReport(1, test_stream)); /* no such thread will ever poll */
    for (int i = 0; i < 2; i++) {
        assert_ok(aclrtLaunchCallback(count, &callbacks, ACL_CALLBACK_BLOCK, test_stream));
        assert_ok(aclrtLaunchHostFunc(test_stream, count, &functions));
    }
    device_restart("UNCANNY_THREADS", NULL);
    assert_int_equal(callbacks, 0);
    assert_int_equal(functions, 2);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    assert_refused(aclrtLaunchCallback(count, NULL, ACL_CALLBACK_BLOCK, test_stream), 107015,
                   "aclrtSubscribeReport");
    assert_refused(aclrtUnSubscribeReport(5, test_stream), 107012, "threadId is 5");
    assert_refused(aclrtSubscribeReport(0, test_stream), 100000, "threadId is 0");
    assert_ok(aclrtSubscribeReport(5, test_stream));
    assert_refused(aclrtSubscribeReport(6, test_stream), 107012, "already has thread 5");
    assert_refused(aclrtLaunchCallback(NULL, NULL, ACL_CALLBACK_BLOCK, test_stream), 100000, "fn");
    assert_refused(aclrtLaunchCallback(count, NULL, 2, test_stream), 100000, "blockType is 2");
    assert_refused(aclrtLaunchHostFunc(test_stream, NULL, NULL), 100000, "fn is null");
    assert_refused(aclrtProcessReport(-2), 100000, "timeout is -2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_function_runs_between_its_neighbours),
        cmocka_unit_test(a_callback_runs_on_its_subscriber),
        cmocka_unit_test(only_a_blocking_callback_holds_the_stream),
        cmocka_unit_test(a_host_function_cannot_hang_its_own_stream),
        cmocka_unit_test(finalizing_runs_host_functions_and_drops_orphans),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
