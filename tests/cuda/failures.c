/* Any CUDA call may fail. The program is then told, or gets the right result; it never hangs. */
#include "glue.h"

#include <stdlib.h>
#include <string.h>

#include <aclnnop/aclnn_layer_norm.h>

#define POLICY ACL_MEM_MALLOC_HUGE_FIRST

static void a_full_gpu_is_survivable(void **state) {
    (void)state;
    setenv("FAKE_CUDA_MEGABYTES", "8", 1); /* as if another process had taken the rest */
    void *first, *second;
    size_t available, total;
    assert_ok(aclrtMalloc(&first, 6 << 20, POLICY));
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_in_range(available, 1 << 20, 2 << 20);
    assert_refused(aclrtMalloc(&second, 6 << 20, POLICY), 207001, "6291456",
                   "GPU 0 is out of memory");

    /* What was freed counts as free, though the GPU has yet to finish with it. */
    assert_ok(aclrtMemsetAsync(first, 8, 0, 8, test_stream));
    assert_ok(aclrtFree(first));
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_in_range(available, 7 << 20, 8 << 20);
    assert_ok(aclrtMalloc(&second, 6 << 20, POLICY));
    unsetenv("FAKE_CUDA_MEGABYTES");
}

static void a_failed_launch_is_reported_once_at_the_synchronise(void **state) {
    (void)state;
    void *x = floats_new(4, 2), *y = floats_new(4, -1);
    fake_cuda_fail("cudaLaunchKernel", 1, cudaErrorUnknown);
    for (int i = 0; i < 3; i++) {
        assert_ok(queue_relu(y, x, 4, test_stream));
    }
    assert_refused(aclrtSynchronizeStream(test_stream), GPU_FAILED, "task 2 of the stream",
                   "cudaLaunchKernel on GPU 0");
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(y, 4, 2));
}

static void a_sticky_error_fails_all_later_work(void **state) {
    (void)state;
    void *x = floats_new(4, 2), *more;
    aclrtEvent event;
    assert_ok(aclrtCreateEvent(&event));
    fake_cuda_fail("kernel", 0, cudaErrorIllegalAddress);
    assert_ok(queue_relu(x, x, 4, test_stream));
    assert_ok(aclrtRecordEvent(event, test_stream));
    assert_refused(aclrtSynchronizeEvent(event), GPU_FAILED, "cudaErrorIllegalAddress");
    assert_refused(aclrtSynchronizeStream(test_stream), GPU_FAILED, "cudaErrorIllegalAddress");
    assert_ok(queue_relu(x, x, 4, test_stream));
    assert_ok(queue_increment(x, test_stream));
    assert_refused(aclrtSynchronizeDevice(), GPU_FAILED, "cudaErrorIllegalAddress");
    assert_refused(aclrtMalloc(&more, 4, POLICY), GPU_FAILED, "cudaErrorIllegalAddress");
    assert_false(floats_are(x, 4, 2));
}

/* One row, so long that the GPU shares it among blocks, which need scratch memory. */
enum { ROW = 1 << 17 };

static int queue_norm(void *x, aclrtStream stream) {
    const int64_t count = ROW;
    aclTensor *tensor = tensor_new(ACL_FLOAT, 1, &count, NULL, x);
    aclIntArray *shape = aclCreateIntArray(&count, 1);
    uint64_t size;
    aclOpExecutor *executor;
    int status = aclnnLayerNormGetWorkspaceSize(tensor, shape, NULL, NULL, 1, tensor, NULL, NULL,
                                                &size, &executor);
    status = status ? status : aclnnLayerNorm(NULL, size, executor, stream);
    aclDestroyTensor(tensor);
    aclDestroyIntArray(shape);
    return status;
}

#define STEP(call) (status = status ? status : (call))

/* Uses every part of the back end on device 1, and stops at the first failure. */
static int tour(bool with_norm) {
    int status = 0;
    int32_t can;
    size_t available, total;
    float *pinned = NULL, *x = NULL, ms, one = 1;
    aclrtStream first = NULL, second = NULL;
    aclrtEvent start = NULL, end = NULL;
    STEP(aclrtSetDevice(1));
    STEP(aclrtDeviceCanAccessPeer(&can, 1, 0));
    STEP(aclrtDeviceEnablePeerAccess(0, 0));
    STEP(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    STEP(aclrtCreateStream(&first));
    STEP(aclrtCreateStream(&second));
    STEP(aclrtCreateEvent(&start));
    STEP(aclrtCreateEvent(&end));
    STEP(aclrtMallocHost((void **)&pinned, 4));
    size_t bytes = with_norm ? ROW * sizeof *x : 8;
    STEP(aclrtMalloc((void **)&x, bytes, POLICY));
    STEP(aclrtMemsetAsync(x, bytes, 0, bytes, first));
    STEP(with_norm ? queue_norm(x, first) : 0);
    STEP(aclrtMemcpyAsync(x, 4, &one, 4, ACL_MEMCPY_HOST_TO_DEVICE, first));
    STEP(queue_increment(x, first));
    STEP(aclrtSynchronizeStream(first));
    STEP(queue_relu(x + 1, x, 1, first));
    STEP(aclrtRecordEvent(start, first));
    STEP(aclrtStreamWaitEvent(second, start));
    STEP(aclrtMemcpyAsync(pinned, 4, x + 1, 4, ACL_MEMCPY_DEVICE_TO_HOST, second));
    STEP(aclrtRecordEvent(end, second));
    STEP(aclrtSynchronizeEvent(end));
    if (status == 0) {
        poll_until_reached(start);
    }
    STEP(aclrtSynchronizeDevice());
    STEP(aclrtEventElapsedTime(&ms, start, end));
    assert_true(status != 0 || (pinned && *pinned == 2));
    if (pinned) {
        assert_ok(aclrtFreeHost(pinned));
    }
    return status;
}

static void each_call_may_fail_at_each_use(void **state) {
    (void)state;
    /* The host takes over a wait that fails, and nothing more can be done about a failed release.
     */
    enum { TOLD, WITH_NORM, MAY_BE_SILENT };
    const struct {
        const char *name;
        int how;
    } calls[] = {
        {"cudaDeviceCanAccessPeer", TOLD},
        {"cudaDeviceEnablePeerAccess", TOLD},
        {"cudaMemGetInfo", TOLD},
        {"cudaStreamCreateWithFlags", TOLD},
        {"cudaHostAlloc", TOLD},
        {"cudaMalloc", TOLD},
        {"cudaMemsetAsync", TOLD},
        {"cudaMemcpyAsync", TOLD},
        {"cudaLaunchKernel", TOLD},
        {"cudaDeviceSynchronize", TOLD},
        {"cudaEventCreate", TOLD},
        {"cudaEventRecord", TOLD},
        {"cudaEventSynchronize", TOLD},
        {"cudaEventQuery", TOLD},
        {"cudaEventElapsedTime", TOLD},
        {"cudaStreamSynchronize", TOLD},
        {"cudaStreamWaitEvent", MAY_BE_SILENT},
        {"cudaGetDevice", MAY_BE_SILENT},
        {"cudaSetDevice", MAY_BE_SILENT},
        {"cudaFree", MAY_BE_SILENT},
        {"cudaFreeHost", MAY_BE_SILENT},
        {"cudaStreamDestroy", MAY_BE_SILENT},
        {"cudaEventDestroy", MAY_BE_SILENT},
        {"cudaMemPoolCreate", WITH_NORM},
        {"cudaMallocFromPoolAsync", WITH_NORM},
        {"cudaFreeAsync", WITH_NORM},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        int spared = 0;
        for (bool came = true; came; spared += came) {
            cudaSetDevice(0);
            assert_ok(aclInit(NULL));
            fake_cuda_fail(calls[i].name, spared, cudaErrorUnknown);
            int status = tour(calls[i].how == WITH_NORM);
            int last = aclFinalize();
            came = fake_cuda_heal();
            if (came && calls[i].how != MAY_BE_SILENT) {
                assert_refused(status ? status : last, GPU_FAILED, calls[i].name);
            } else if (!came) {
                assert_ok(status | last);
            }
            aclGetRecentErrMsg();
        }
        if (spared == 0) {
            fail_msg("%s was never called", calls[i].name);
        }
    }
}

int test_failures(void) {
    const struct CMUnitTest tests[] = {
        glue_test(a_full_gpu_is_survivable),
        glue_test(a_failed_launch_is_reported_once_at_the_synchronise),
        glue_test(a_sticky_error_fails_all_later_work),
        cmocka_unit_test(each_call_may_fail_at_each_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
