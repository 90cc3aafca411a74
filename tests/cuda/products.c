/* Which matrix products go to cuBLAS, and what happens when it is missing or fails. Their values
 * are for the operators' tests. */
#include "glue.h"

#include <aclnnop/aclnn_mm.h>

/* y[2,2] = x[2,2] x[2,2], whose second input has the given strides. */
static int queue_square(void *y, void *x, const int64_t *strides, aclrtStream stream) {
    const int64_t shape[] = {2, 2};
    aclTensor *left = tensor_new(ACL_FLOAT, 2, shape, NULL, x);
    aclTensor *right = tensor_new(ACL_FLOAT, 2, shape, strides, x);
    aclTensor *out = tensor_new(ACL_FLOAT, 2, shape, NULL, y);
    uint64_t size;
    aclOpExecutor *executor;
    assert_ok(aclnnMmGetWorkspaceSize(left, right, out, 0, &size, &executor));
    assert_ok(aclDestroyTensor(left) | aclDestroyTensor(right) | aclDestroyTensor(out));
    return aclnnMm(NULL, 0, executor, stream);
}

static void only_products_that_cublas_takes_need_it(void **state) {
    (void)state;
    void *x = floats_new(4, 3), *y = floats_new(4, -1);
    fake_cuda_fail("dlopen", 0, cudaErrorUnknown);
    assert_ok(queue_square(y, x, (const int64_t[]){0, 0}, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(y, 4, 18));
    assert_ok(queue_square(y, x, NULL, test_stream));
    assert_refused(aclrtSynchronizeStream(test_stream), GPU_FAILED, "needs cuBLAS", "libcublas.so");
}

static void each_failure_of_cublas_is_reported_and_passes(void **state) {
    (void)state;
    const char *const calls[] = {"cublasCreate_v2", "cublasSetStream_v2", "cublasSetMathMode",
                                 "cublasGemmStridedBatchedEx"};
    void *x = floats_new(4, 3), *y = floats_new(4, -1);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        fake_cuda_fail(calls[i], 0, cudaErrorUnknown);
        assert_ok(queue_square(y, x, NULL, test_stream));
        assert_refused(aclrtSynchronizeStream(test_stream), GPU_FAILED, calls[i],
                       "EXECUTION_FAILED");
    }
    assert_ok(queue_square(y, x, NULL, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    assert_true(floats_are(y, 4, 18));
}

static void products_keep_their_streams_order(void **state) {
    (void)state;
    aclrtStream other;
    assert_ok(aclrtCreateStream(&other));
    const aclrtStream streams[] = {test_stream, other};
    int before = fake_cuda_count().products;
    for (int i = 0; i < 2; i++) {
        void *x = floats_new(4, 3), *y = floats_new(4, -1), *z = floats_new(4, -1);
        assert_ok(queue_relu(y, x, 4, streams[i]));
        assert_ok(queue_square(z, y, (const int64_t[]){1, 2}, streams[i]));
        assert_ok(queue_relu(x, z, 4, streams[i]));
        assert_ok(aclrtSynchronizeStream(streams[i]));
        assert_true(floats_are(x, 4, 18));
    }
    assert_int_equal(fake_cuda_count().products, before + 2);
    assert_ok(aclrtDestroyStream(other));
}

int test_products(void) {
    const struct CMUnitTest tests[] = {
        glue_test(only_products_that_cublas_takes_need_it), /* first: a load is remembered */
        glue_test(each_failure_of_cublas_is_reported_and_passes),
        glue_test(products_keep_their_streams_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
