/* Capturing and replaying graphs. */
#include "work.h"

#define GLOBAL ACL_MODEL_RI_CAPTURE_MODE_GLOBAL
enum { BYTES = MANY * sizeof(float), UNSUPPORTED = ACL_ERROR_RT_FEATURE_NOT_SUPPORT };

static void copy(void *to, const void *from, aclrtStream stream) {
    assert_ok(aclrtMemcpyAsync(to, BYTES, from, BYTES, ACL_MEMCPY_DEFAULT, stream));
}

static void replay(aclmdlRI graph) {
    assert_ok(aclmdlRIExecuteAsync(graph, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
}

static void a_replay_reads_memory_as_it_is_then(void **state) {
    (void)state;
    void *x = floats_new(MANY, 1), *y = floats_new(MANY, 0), *z = floats_new(MANY, 7);
    void *two = floats_new(MANY, 2);
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(test_stream, GLOBAL));
    assert_ok(queue_relu(y, x, MANY, test_stream));
    copy(z, y, test_stream);
    assert_ok(aclrtMemsetAsync(y, BYTES, 0, BYTES, test_stream));
    assert_ok(aclmdlRICaptureEnd(test_stream, &graph));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(z, MANY, 7));
    replay(graph);
    assert_true(floats_are(z, MANY, 1) && floats_are(y, MANY, 0));
    copy(x, two, test_stream);
    replay(graph);
    assert_true(floats_are(z, MANY, 2));
    assert_ok(aclmdlRIDestroy(graph));
    assert_refused(aclmdlRIExecuteAsync(graph, test_stream), ACL_ERROR_RT_INVALID_HANDLE,
                   "modelRI");
}

/* ggml frees what cached graphs name, and evicts graphs without waiting. */
static void a_queued_replay_outlasts_its_graph_and_memory(void **state) {
    (void)state;
    void *x = floats_new(MANY, 4), *y = floats_new(MANY, 0);
    aclmdlRI graph;
    struct barrier barrier;
    assert_ok(aclmdlRICaptureBegin(test_stream, GLOBAL));
    assert_ok(queue_relu(y, x, MANY, test_stream));
    assert_ok(aclrtFree(x));
    assert_ok(aclmdlRICaptureEnd(test_stream, &graph));
    barrier_close(&barrier, test_stream);
    assert_ok(aclmdlRIExecuteAsync(graph, test_stream));
    assert_ok(aclmdlRIDestroy(graph));
    barrier_open(&barrier);
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(y, MANY, 4));
}

static void an_event_brings_another_stream_in(void **state) {
    (void)state;
    void *x = floats_new(MANY, 6), *y = floats_new(MANY, 0), *z = floats_new(MANY, 0);
    aclrtStream side;
    aclrtEvent event;
    aclmdlRI graph;
    assert_ok(aclrtCreateStream(&side));
    assert_ok(aclrtCreateEvent(&event));
    assert_ok(aclmdlRICaptureBegin(test_stream, GLOBAL));
    assert_ok(aclrtRecordEvent(event, test_stream));
    assert_ok(aclrtStreamWaitEvent(side, event));
    copy(y, x, side);
    assert_ok(aclrtRecordEvent(event, side));
    assert_ok(aclrtStreamWaitEvent(test_stream, event));
    copy(z, y, test_stream);
    assert_refused(aclmdlRICaptureEnd(side, &graph), ACL_ERROR_INVALID_PARAM, "has not begun");
    assert_ok(aclmdlRICaptureEnd(test_stream, &graph));
    assert_ok(aclrtSynchronizeStream(side));
    assert_true(floats_are(y, MANY, 0));
    replay(graph);
    assert_true(floats_are(z, MANY, 6));
}

static void what_no_replay_could_repeat_is_refused(void **state) {
    (void)state;
    void *x = floats_new(4, 1);
    float host[4] = {0};
    aclrtStream doomed;
    assert_ok(aclrtCreateStream(&doomed));
    assert_refused(aclmdlRICaptureBegin(NULL, GLOBAL), ACL_ERROR_INVALID_PARAM, "default stream");
    assert_ok(aclmdlRICaptureBegin(doomed, GLOBAL));
    assert_refused(aclmdlRICaptureBegin(doomed, GLOBAL), UNSUPPORTED, "being captured");
    assert_refused(aclrtSynchronizeStream(doomed), UNSUPPORTED, "being captured");
    assert_refused(aclrtMemset(x, 16, 0, 16), UNSUPPORTED, "blocking fill");
    assert_refused(aclrtMemcpy(x, 16, host, 16, ACL_MEMCPY_DEFAULT), UNSUPPORTED, "blocking copy");
    assert_refused(aclrtMemcpyAsync(x, 16, host, 16, ACL_MEMCPY_DEFAULT, doomed), UNSUPPORTED,
                   "not pinned");
    assert_ok(aclrtMemsetAsync(x, 16, 0, 16, doomed));
    assert_ok(aclrtDestroyStream(doomed)); /* which abandons the capture */
    assert_true(floats_are(x, 4, 1));

    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(test_stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    assert_true(floats_are(x, 4, 1));
    assert_ok(aclmdlRICaptureEnd(test_stream, &graph));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_reads_memory_as_it_is_then),
        cmocka_unit_test(a_queued_replay_outlasts_its_graph_and_memory),
        cmocka_unit_test(an_event_brings_another_stream_in),
        cmocka_unit_test(what_no_replay_could_repeat_is_refused),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
