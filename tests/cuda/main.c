/* Starting the back end. These come first, as a start that succeeds is remembered. */
#include "glue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <uncanny/uncanny.h>

int glue_teardown(void **state) {
    fake_cuda_heal();
    fake_cuda_refuse_primitives(false);
    device_teardown(state);
    assert_int_equal(fake_cuda_count().objects, 0);
    return 0;
}

static void the_start_says_what_is_missing(void **state) {
    (void)state;
    const char *const rows[][3] = {
        {"UNCANNY_CUDA_PLUGIN", "/no/such/plugin.so", "no CUDA plug-in: /no/such/plugin.so"},
        {"UNCANNY_CUDA_PLUGIN", "libm.so.6", "not the CUDA plug-in"},
        {"FAKE_CUDA_DRIVER", "0", "no NVIDIA driver"},
        {"FAKE_CUDA_DRIVER", "10020", "too old: it supports CUDA 10.2"},
        {"FAKE_CUDA_GPUS", "0", "no GPU"},
        {"FAKE_CUDA_MAJOR", "7", "compute capability 7.0; 8.0 or later"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        setenv(rows[i][0], rows[i][1], 1);
        assert_refused(aclInit(NULL), GPU_FAILED, "aclInit", rows[i][2]);
        assert_refused(aclrtSetDevice(0), GPU_FAILED, rows[i][2]);
        unsetenv(rows[i][0]);
        setenv("UNCANNY_CUDA_PLUGIN", FAKE_PLUGIN, 1);
    }
    const char *const calls[] = {"cudaDriverGetVersion", "cudaGetDeviceCount",
                                 "cudaGetDeviceProperties"};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        fake_cuda_fail(calls[i], 0, cudaErrorUnknown);
        assert_refused(aclInit(NULL), GPU_FAILED, calls[i], "cudaErrorUnknown");
    }
    setenv("FAKE_CUDA_GPUS", "3", 1);
}

static void assert_setting(const char *name, const char *expected) {
    const char *value;
    assert_ok(uncannyGetSetting(name, &value));
    assert_string_equal(value, expected);
}

static size_t free_on(int gpu) {
    size_t available, total;
    assert_int_equal(cudaSetDevice(gpu) | cudaMemGetInfo(&available, &total), cudaSuccess);
    return available;
}

static void devices_are_the_gpus(void **state) {
    (void)state;
    assert_setting("backend", "cuda");
    assert_setting("devices", "3");
    assert_setting("memory", "68719476736");
    device_restart("UNCANNY_DEVICES", "4");
    assert_setting("memory", "34359738368");
    unsetenv("UNCANNY_DEVICES");

    device_restart("ASCEND_RT_VISIBLE_DEVICES", "2,0");
    size_t on_two = free_on(2), on_zero = free_on(0);
    int current = -1;
    cudaSetDevice(1);
    void *x = floats_new(8, -3);
    assert_ok(queue_relu(x, x, 8, test_stream));
    assert_ok(aclrtSynchronizeDevice());
    assert_true(floats_are(x, 8, 0));
    cudaGetDevice(&current);
    assert_int_equal(current, 1);
    assert_true(free_on(2) < on_two && free_on(0) == on_zero);

    int32_t can = 1;
    assert_ok(aclrtDeviceCanAccessPeer(&can, 0, 1));
    assert_int_equal(can, 0);
    assert_refused(aclrtDeviceEnablePeerAccess(1, 0), 207000, "cannot reach");
    unsetenv("ASCEND_RT_VISIBLE_DEVICES");
}

static void a_forked_child_is_told_that_cuda_cannot_work(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        _exit(aclInit(NULL) == GPU_FAILED && strstr(aclGetRecentErrMsg(), "fork") ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void) {
    setenv("UNCANNY_BACKEND", "Cuda", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_says_what_is_missing),
        glue_test(devices_are_the_gpus),
        glue_test(a_forked_child_is_told_that_cuda_cannot_work),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    failed += test_order();
    failed += test_products();
    failed += test_staging();
    return failed + test_failures();
}
