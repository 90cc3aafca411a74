/* aclnn's objects, and the life of an executor. */
#include "support/device.h"

#include <math.h>
#include <pthread.h>

#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_layer_norm.h>
#include <aclnnop/aclnn_log.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_swi_glu.h>
#include <aclnnop/aclnn_swi_glu_grad.h>
#include <aclnnop/aclnn_swish.h>
#include <uncanny/uncanny.h>

static const int64_t two = 2;
static uint64_t size;

static float *pair_new(float first, float second) {
    return device_new((const float[]){first, second}, sizeof(float[2]));
}

static aclTensor *pair_tensor(void *data) {
    return tensor_new(ACL_FLOAT, 1, &two, NULL, data);
}

static void assert_pair(const void *device, float first, float second) {
    float found[2];
    assert_ok(aclrtSynchronizeStream(test_stream));
    device_read(found, device, sizeof found);
    assert_true(fabsf(found[0] - first) <= 1e-6F && fabsf(found[1] - second) <= 1e-6F);
}

static aclOpExecutor *relu_of(void *x, void *y) {
    aclTensor *in = pair_tensor(x), *out = pair_tensor(y);
    aclOpExecutor *executor;
    assert_ok(aclnnReluGetWorkspaceSize(in, out, &size, &executor));
    assert_ok(aclDestroyTensor(in) | aclDestroyTensor(out));
    return executor;
}

static void a_launch_uses_its_executor_up(void **state) {
    (void)state;
    float *y = pair_new(9, 9);
    aclOpExecutor *executor = relu_of(pair_new(-1, 2), y);
    assert_refused(aclnnLog(NULL, 0, executor, test_stream), 161002,
                   "aclnnLog:", "from aclnnReluGetWorkspaceSize");
    assert_pair(y, 9, 9);
    assert_ok(aclnnRelu(NULL, 0, executor, test_stream));
    assert_pair(y, 0, 2);
    assert_refused(aclnnRelu(NULL, 0, executor, test_stream), 161002, "used up", "Repeatable");
    assert_refused(aclDestroyAclOpExecutor(executor), 161002, "executor");
    assert_refused(aclnnRelu(NULL, 0, NULL, test_stream), 161001, "executor is null");
    assert_refused(aclnnRelu(NULL, 0, (aclOpExecutor *)y, test_stream), 161002, "never made");
    assert_refused(aclSetAclOpExecutorRepeatable(NULL), 561103, "executor is null");
}

static void the_second_phase_checks_addresses_again(void **state) {
    (void)state;
    float *x = pair_new(1, 2), *y = pair_new(9, 9);
    aclOpExecutor *unbound = relu_of(NULL, y), *freed = relu_of(x, y);
    assert_ok(aclrtFree(x));
    assert_refused(aclnnRelu(NULL, 0, unbound, test_stream), 161001, "self", "null address");
    assert_refused(aclnnRelu(NULL, 0, freed, test_stream), 161002, "self", "freed");
    assert_pair(y, 9, 9);
    assert_ok(aclDestroyAclOpExecutor(unbound) | aclDestroyAclOpExecutor(freed));
}

static void *launch_relu(void *executor) {
    return (void *)(intptr_t)(aclrtSetDevice(0) | aclnnRelu(NULL, 0, executor, test_stream));
}

static void the_phases_may_be_on_two_threads(void **state) {
    (void)state;
    float *y = pair_new(9, 9);
    pthread_t thread;
    void *status;
    assert_int_equal(pthread_create(&thread, NULL, launch_relu, relu_of(pair_new(3, -3), y)), 0);
    pthread_join(thread, &status);
    assert_null(status);
    assert_pair(y, 3, 0);
}

static void wait_for_lock(void *lock) {
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
}

static void each_launch_keeps_the_addresses_that_it_had(void **state) {
    (void)state;
    aclTensor *x = pair_tensor(NULL), *y = pair_tensor(NULL);
    aclIntArray *row = aclCreateIntArray(&two, 1);
    aclOpExecutor *executor;
    assert_ok(
        aclnnLayerNormGetWorkspaceSize(x, row, NULL, NULL, 0, y, NULL, NULL, &size, &executor));
    assert_ok(aclSetAclOpExecutorRepeatable(executor));
    float *results[] = {pair_new(9, 9), pair_new(9, 9)};
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    assert_ok(aclrtLaunchHostFunc(test_stream, wait_for_lock, &lock));
    for (int i = 0; i < 2; i++) {
        assert_ok(AclSetTensorAddr(executor, 0, x, pair_new(1, i ? 0 : 2)));
        assert_ok(aclSetTensorAddr(executor, i ? 1 : 3, y, results[i])); /* both ways to count */
        assert_ok(aclnnLayerNorm(NULL, 0, executor, test_stream));
    }
    assert_refused(aclSetTensorAddr(executor, 2, y, NULL), 161002, "index is 2");
    assert_refused(aclSetTensorAddr(executor, 0, NULL, NULL), 161001, "tensor is null");
    assert_ok(aclDestroyAclOpExecutor(executor));
    assert_ok(aclDestroyTensor(x) | aclDestroyTensor(y) | aclDestroyIntArray(row));
    pthread_mutex_unlock(&lock);
    assert_pair(results[0], -1, 1);
    assert_pair(results[1], 1, -1);
}

static void scalars_of_each_type_are_copied(void **state) {
    (void)state;
    struct {
        aclDataType type;
        uint64_t bits;
    } twos[] = {{ACL_FLOAT, 0x40000000}, {ACL_FLOAT16, 0x4000},
                {ACL_BF16, 0x4000},      {ACL_DOUBLE, UINT64_C(1) << 62},
                {ACL_INT8, 0xff02},      {ACL_INT16, 2},
                {ACL_INT32, 2},          {ACL_INT64, 2},
                {ACL_UINT8, 0xff02}};
    for (size_t i = 0; i < sizeof twos / sizeof *twos; i++) {
        float *x = pair_new(1, -1);
        aclTensor *tensor = pair_tensor(x);
        aclScalar *beta = aclCreateScalar(&twos[i].bits, twos[i].type);
        twos[i].bits = 0;
        aclOpExecutor *executor;
        assert_ok(aclnnSwishGetWorkspaceSize(tensor, beta, tensor, &size, &executor));
        assert_ok(aclDestroyScalar(beta) | aclDestroyTensor(tensor));
        assert_ok(aclnnSwish(NULL, 0, executor, test_stream));
        assert_pair(x, 0.880797078F, -0.119202922F);
    }
}

static void a_list_owns_its_members(void **state) {
    (void)state;
    const aclTensor *tensors[] = {pair_tensor(NULL), NULL, pair_tensor(NULL)};
    const aclScalar *scalar = aclCreateScalar(&(float){1}, ACL_FLOAT);
    assert_ok(aclDestroyTensorList(aclCreateTensorList(tensors, 3)));
    assert_ok(aclDestroyScalarList(aclCreateScalarList(&scalar, 1)));
    assert_refused(aclDestroyTensor(tensors[2]), 161002, "aclDestroyTensor", "destroyed");
    assert_refused(aclDestroyScalar(scalar), 161002, "destroyed");
    assert_refused(!aclCreateTensorList(tensors, 3), true, "value[0]", "destroyed");
}

static void bad_objects_are_refused(void **state) {
    (void)state;
    aclFloatArray *floats = aclCreateFloatArray((const float[]){1, 2}, 2);
    aclBoolArray *bools = aclCreateBoolArray(NULL, 0);
    assert_refused(aclDestroyIntArray((aclIntArray *)floats), 161002, "is an aclFloatArray");
    assert_ok(aclDestroyFloatArray(floats) | aclDestroyBoolArray(bools) | aclDestroyTensor(NULL));
    assert_refused(aclDestroyBoolArray(bools), 161002, "destroyed");
    assert_refused(!aclCreateIntArray(NULL, 2), true, "aclCreateIntArray", "value is null");
    assert_refused(!aclCreateIntArray(&two, UINT64_MAX), true, "size is");
    assert_refused(!aclCreateScalar(NULL, ACL_FLOAT), true, "value is null");
    assert_refused(!aclCreateScalar(&size, ACL_STRING), true, "ACL_STRING");
    assert_refused(!aclCreateTensor(NULL, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL),
                   true, "viewDims is null");
}

static void the_activations_check_their_arguments(void **state) {
    (void)state;
    aclTensor *pair = pair_tensor(NULL);
    aclTensor *odd = tensor_new(ACL_FLOAT, 1, &(int64_t){3}, NULL, NULL);
    aclTensor *half = tensor_new(ACL_FLOAT16, 1, &two, NULL, NULL);
    aclTensor *whole = tensor_new(ACL_INT32, 1, &two, NULL, NULL);
    aclScalar *huge = aclCreateScalar(&(double){1e300}, ACL_DOUBLE);
    aclOpExecutor *e;
    assert_refused(aclnnReluGetWorkspaceSize(pair, NULL, &size, &e), 161001, "out is null");
    assert_refused(aclnnReluGetWorkspaceSize(pair, pair, NULL, &e), 161001, "workspaceSize");
    assert_refused(aclnnReluGetWorkspaceSize(pair, pair, &size, NULL), 161001, "executor");
    assert_refused(aclnnReluGetWorkspaceSize(pair, odd, &size, &e), 161002, "[3]; expected [2]");
    assert_refused(aclnnReluGetWorkspaceSize(pair, half, &size, &e), 161002, "ACL_FLOAT16");
    assert_refused(aclnnLogGetWorkspaceSize(whole, whole, &size, &e), 161002, "out", "ACL_INT32");
    assert_refused(aclnnGeluV2GetWorkspaceSize(pair, 2, pair, &size, &e), 161002, "approximate");
    assert_refused(aclnnSwishGetWorkspaceSize(pair, huge, pair, &size, &e), 161002, "betaOptional");
    assert_refused(aclnnSwiGluGetWorkspaceSize(odd, 0, pair, &size, &e), 161002, "[3]", "even");
    assert_refused(aclnnSwiGluGetWorkspaceSize(pair, -2, pair, &size, &e), 161002, "dim is -2");
    assert_refused(aclnnSwiGluGradGetWorkspaceSize(pair, pair, 0, pair, &size, &e), 161002,
                   "yGrad has shape [2]; expected [1]");
    assert_ok(aclDestroyTensor(pair) | aclDestroyTensor(odd) | aclDestroyTensor(half) |
              aclDestroyTensor(whole) | aclDestroyScalar(huge));
}

static void borrowed_memory_needs_no_runtime(void **state) {
    (void)state;
    aclOpExecutor *executor = relu_of(pair_new(1, 2), pair_new(1, 2));
    assert_refused(uncannyRun(executor), 161002, "self", "uncannyBorrowTensor");
    assert_ok(aclDestroyAclOpExecutor(executor));
    device_teardown(NULL);

    float x[] = {-1, 4}, y[] = {9, 9};
    aclTensor *in = uncannyBorrowTensor(&two, 1, ACL_FLOAT, &(int64_t){-1}, x + 1);
    aclTensor *out = uncannyBorrowTensor(&two, 1, ACL_FLOAT, NULL, y);
    assert_ok(aclnnReluGetWorkspaceSize(in, out, &size, &executor));
    assert_ok(uncannyRun(executor));
    assert_true(y[0] == 4 && y[1] == 0);
    assert_ok(aclDestroyTensor(in) | aclDestroyTensor(out));
    device_setup(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_uses_its_executor_up),
        cmocka_unit_test(the_second_phase_checks_addresses_again),
        cmocka_unit_test(the_phases_may_be_on_two_threads),
        cmocka_unit_test(each_launch_keeps_the_addresses_that_it_had),
        cmocka_unit_test(scalars_of_each_type_are_copied),
        cmocka_unit_test(a_list_owns_its_members),
        cmocka_unit_test(bad_objects_are_refused),
        cmocka_unit_test(the_activations_check_their_arguments),
        cmocka_unit_test(borrowed_memory_needs_no_runtime),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
