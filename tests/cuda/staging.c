/* Work that runs on the CPU, on copies of a GPU's memory. */
#include "glue.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <aclnnop/aclnn_relu.h>
#include <uncanny/ascendc/core.h>
#include <uncanny/uncanny.h>

static const struct uncannyCall here = {.name = "test", .file = __FILE__, .line = 1};

int queue_kernel(void (*body)(const void *), const void *arguments, size_t bytes,
                 aclrtStream stream) {
    return uncannyKernelLaunch(&here, UNCANNY_LAUNCH_CHECKED, 1, stream, body, arguments, bytes);
}

/* What a launch does to a pointer argument, and what GlobalTensor does to reach an element. */
static void *as_argument(void *pointer) {
    return (char *)pointer + (uncannyGlobalEnter(&here, (intptr_t)pointer) - (intptr_t)pointer);
}

static void *as_element(void *pointer, size_t bytes) {
    return uncannyGlobalAt(&here, (struct uncannyGlobal){pointer, pointer}, bytes, true);
}

static void increment(const void *arguments) {
    *(float *)as_argument(*(void *const *)arguments) += 1;
}

int queue_increment(float *x, aclrtStream stream) {
    return queue_kernel(increment, &x, sizeof x, stream);
}

static void kernels_and_operators_take_turns(void **state) {
    (void)state;
    float *x = floats_new(1, -5), *y = floats_new(1, -1);
    for (int i = 0; i < 10; i++) {
        assert_ok(queue_relu(y, x, 1, test_stream));
        assert_ok(queue_increment(y, test_stream));
        assert_ok(queue_relu(x, y, 1, test_stream));
    }
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(x, 1, 10));
}

static void follow_list(const void *arguments) {
    float **list = as_argument(*(void *const *)arguments);
    *(float *)as_element(list[0], 4) = *(float *)as_element(list[1], 4);
}

static void pointers_in_device_memory_are_followed_and_left_alone(void **state) {
    (void)state;
    float *host[] = {floats_new(1, -1), floats_new(1, 6)}, *after[2];
    void *list = device_new(host, sizeof host);
    assert_ok(queue_kernel(follow_list, &list, sizeof list, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(host[0], 1, 6));
    device_read(after, list, sizeof after);
    assert_memory_equal(after, host, sizeof host);
}

enum { ARENA = (5 << 20) + 3 };

struct meeting {
    char *arena;
    sem_t *staged, *go_on;
};

static void write_some_bytes(const void *arguments) {
    const struct meeting *meeting = arguments;
    char *arena = as_argument(meeting->arena);
    sem_post(meeting->staged);
    sem_wait(meeting->go_on);
    for (size_t i = 0; i < ARENA; i += 1000) {
        arena[i] = 1;
    }
    arena[ARENA - 1] = 1;
}

static void another_streams_writes_to_the_allocation_survive(void **state) {
    (void)state;
    sem_t staged, go_on;
    sem_init(&staged, 0, 0);
    sem_init(&go_on, 0, 0);
    aclrtStream other;
    assert_ok(aclrtCreateStream(&other));
    struct meeting meeting = {device_new(NULL, ARENA), &staged, &go_on};
    assert_ok(queue_kernel(write_some_bytes, &meeting, sizeof meeting, test_stream));
    sem_wait(&staged);
    assert_ok(aclrtMemset(meeting.arena + 1, 1, 2, 1));
    assert_ok(aclrtMemsetAsync(meeting.arena + 2, 1, 3, 1, other));
    sem_post(&go_on);
    assert_ok(aclrtSynchronizeDevice());
    static unsigned char found[ARENA], expected[ARENA];
    memset(expected, POISON, ARENA);
    for (size_t i = 0; i < ARENA; i += 1000) {
        expected[i] = 1;
    }
    expected[1] = 2, expected[2] = 3, expected[ARENA - 1] = 1;
    device_read(found, meeting.arena, ARENA);
    assert_int_equal(memcmp(found, expected, ARENA), 0);
}

static void a_primitive_with_no_gpu_form_runs_on_the_cpu_and_says_so_once(void **state) {
    (void)state;
    void *x = floats_new(MANY, 4), *y = floats_new(MANY, -1);
    int kernels = fake_cuda_count().kernels, terminal = dup(STDERR_FILENO);
    FILE *log = tmpfile();
    dup2(fileno(log), STDERR_FILENO);
    fake_cuda_refuse_primitives(true);
    int status = queue_relu(y, x, MANY, test_stream) | queue_relu(y, y, MANY, test_stream);
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    assert_ok(status);
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(y, MANY, 4));
    assert_int_equal(fake_cuda_count().kernels, kernels);

    char line[1000] = "";
    rewind(log);
    assert_non_null(fgets(line, sizeof line, log));
    assert_non_null(strstr(line, "has no GPU form, so it runs on the CPU"));
    assert_null(fgets(line, sizeof line, log));
    fclose(log);
}

static void borrowed_host_memory_stays_on_the_cpu(void **state) {
    (void)state;
    const int64_t count = 2;
    float host[] = {-1, -1};
    aclTensor *borrowed = uncannyBorrowTensor(&count, 1, ACL_FLOAT, NULL, host);
    aclTensor *device = tensor_new(ACL_FLOAT, 1, &count, NULL, floats_new(count, 3));
    int kernels = fake_cuda_count().kernels;
    uint64_t size;
    aclOpExecutor *executor;
    assert_ok(aclnnReluGetWorkspaceSize(borrowed, borrowed, &size, &executor));
    assert_ok(uncannyRun(executor));
    assert_true(host[1] == 0);
    assert_ok(aclnnReluGetWorkspaceSize(device, borrowed, &size, &executor));
    assert_refused(uncannyRunOnCuda(executor, 0, NULL, 1), 161002, "uncannyBorrowTensor");
    assert_ok(aclnnRelu(NULL, size, executor, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(host[1] == 3);
    assert_int_equal(fake_cuda_count().kernels, kernels);

    assert_ok(aclnnReluGetWorkspaceSize(borrowed, borrowed, &size, &executor));
    assert_refused(uncannyRunOnCuda(executor, 3, NULL, 1), 161002, "gpu is 3", "0 to 2");
    assert_ok(aclDestroyAclOpExecutor(executor) | aclDestroyTensor(borrowed) |
              aclDestroyTensor(device));
}

int test_staging(void) {
    const struct CMUnitTest tests[] = {
        glue_test(kernels_and_operators_take_turns),
        glue_test(pointers_in_device_memory_are_followed_and_left_alone),
        glue_test(another_streams_writes_to_the_allocation_survive),
        glue_test(a_primitive_with_no_gpu_form_runs_on_the_cpu_and_says_so_once),
        glue_test(borrowed_host_memory_stays_on_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
