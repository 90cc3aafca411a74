/* The checker under the sanitizers and on Arm, where pytest's programs do not run: threads that
 * keep every rule make no finding, and one that breaks a rule among them is found. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <aclnnop/aclnn_relu.h>

#include "support/device.h"

enum { THREADS = 3, ROUNDS = 8, LAUNCHES = 40, COUNT = 1100, BYTES = COUNT * sizeof(float) };

static int relu(float *y, float *x, void *workspace, aclrtStream stream) {
    const int64_t shape[] = {COUNT / 2};
    const int64_t strides[] = {2};
    aclTensor *in = aclCreateTensor(shape, 1, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, NULL, 0, x);
    aclTensor *out = aclCreateTensor(shape, 1, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, NULL, 0, y);
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    return aclnnReluGetWorkspaceSize(in, out, &size, &executor) ||
           aclnnRelu(workspace, size, executor, stream) || aclDestroyTensor(in) ||
           aclDestroyTensor(out);
}

static void add_one(void *number) {
    *(float *)number += 1;
}

/* Two streams fill alternate elements side by side. Gives 0 if every call and value is right. */
static int run_round(int round, aclrtStream *streams, aclrtEvent event, float *pinned, bool waits) {
    float *x = NULL;
    int failed =
        aclrtMalloc((void **)&x, round % 8 ? 4 * BYTES : 3 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
    float *y = x + COUNT;
    for (int i = 0; i < COUNT; i++) {
        pinned[i] = (float)(i - 1);
    }
    failed |= aclrtLaunchHostFunc(streams[0], add_one, pinned + 2) ||
              aclrtMemcpyAsync(x, BYTES, pinned, BYTES, ACL_MEMCPY_DEFAULT, streams[0]) ||
              aclrtRecordEvent(event, streams[0]) || aclrtStreamWaitEvent(streams[1], event);
    for (int i = 0; i < (round == 1 ? 30 * LAUNCHES : LAUNCHES); i++) {
        failed |= relu(y + i % 2, x + i % 2, y + (ptrdiff_t)COUNT * (1 + i % 2), streams[i % 2]);
    }
    failed |= aclrtRecordEvent(event, streams[1]) ||
              (waits && aclrtStreamWaitEvent(streams[0], event)) ||
              aclrtMemcpyAsync(pinned, BYTES, y, BYTES, ACL_MEMCPY_DEFAULT, streams[0]) ||
              aclrtSynchronizeStream(streams[0]) || aclrtSynchronizeEvent(event) || aclrtFree(x);
    return failed ||
           (waits && (pinned[0] != 0 || pinned[2] != 2 || pinned[COUNT - 1] != COUNT - 2));
}

static void *run_rounds(void *forgets) {
    aclrtStream streams[2] = {0};
    aclrtEvent event = NULL;
    float *pinned = NULL;
    int failed = aclrtSetDevice(0) || aclrtCreateStream(&streams[0]) ||
                 aclrtCreateStream(&streams[1]) || aclrtCreateEvent(&event) ||
                 aclrtMallocHost((void **)&pinned, BYTES);
    for (int round = 0; !failed && round < ROUNDS; round++) {
        failed = run_round(round, streams, event, pinned, !forgets || round != ROUNDS / 2);
    }
    failed = failed || aclrtFreeHost(pinned) || aclrtDestroyEvent(event) ||
             aclrtDestroyStream(streams[0]) || aclrtDestroyStream(streams[1]);
    return failed ? "failed" : NULL;
}

/* Gives what the checker said meanwhile. */
static const char *run_threads(bool one_forgets) {
    FILE *said = tmpfile();
    int terminal = dup(STDERR_FILENO);
    assert_true(said && dup2(fileno(said), STDERR_FILENO) == STDERR_FILENO);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, run_rounds, one_forgets && i == 0 ? "forgets" : NULL);
    }
    bool failed = false;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        failed |= result != NULL;
    }
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    static char text[1 << 14];
    rewind(said);
    text[fread(text, 1, sizeof text - 1, said)] = '\0';
    fclose(said);
    fputs(text, stderr);
    assert_false(failed);
    return text;
}

static void threads_that_keep_the_rules_are_clean(void **state) {
    (void)state;
    assert_string_equal(run_threads(false), "");
}

static void a_race_among_them_is_found(void **state) {
    (void)state;
    const char *said = strstr(run_threads(true), "uncanny: ");
    assert_true(said && strstr(said, "[stream-race]") && !strstr(said + 1, "uncanny: "));
}

static int finish(void **state) {
    assert_ok(aclrtDestroyStream(test_stream));
    return device_teardown(state);
}

int main(void) {
    setenv("UNCANNY_CHECK", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_keep_the_rules_are_clean),
        cmocka_unit_test(a_race_among_them_is_found),
    };
    return cmocka_run_group_tests(tests, device_setup, finish);
}
