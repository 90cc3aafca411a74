#include "support/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <uncanny/uncanny.h>

enum { SKIPPED = 77 };

aclrtStream test_stream;

void check_status(int status, int expected, const char *file, int line, ...) {
    if (status == 0 && expected == 0) {
        return;
    }
    const char *message = aclGetRecentErrMsg();
    message = message ? message : "";
    bool right = status == expected;
    va_list words;
    va_start(words, line);
    for (const char *word; (word = va_arg(words, const char *));) {
        if (!strstr(message, word)) {
            print_error("the message lacks \"%s\"\n", word);
            right = false;
        }
    }
    va_end(words);
    if (!right) {
        print_error("status %d, expected %d: %s\n", status, expected, message);
        _fail(file, line);
    }
}

int device_setup(void **state) {
    (void)state;
    assert_ok(aclInit(NULL));
    const char *wanted = getenv("UNCANNY_ISA");
    const char *isa = NULL;
    assert_ok(uncannyGetSetting("isa", &isa));
    if (wanted && strcmp(wanted, isa) != 0) {
        printf("skipped: this machine lacks %s\n", wanted);
        exit(SKIPPED);
    }
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&test_stream));
    return 0;
}

int device_teardown(void **state) {
    (void)state;
    assert_ok(aclFinalize());
    return 0;
}

void device_restart(const char *variable, const char *value) {
    device_teardown(NULL);
    assert_int_equal(value ? setenv(variable, value, 1) : unsetenv(variable), 0);
    device_setup(NULL);
}

void *device_new(const void *host, size_t bytes) {
    void *device = NULL;
    assert_ok(aclrtMalloc(&device, bytes ? bytes : 1, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(host ? aclrtMemcpy(device, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE)
                   : aclrtMemset(device, bytes, POISON, bytes));
    return device;
}

void device_read(void *host, const void *device, size_t bytes) {
    assert_ok(aclrtMemcpy(host, bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
}

aclTensor *tensor_new(aclDataType type, int rank, const int64_t *shape, const int64_t *strides,
                      void *data) {
    aclTensor *tensor =
        aclCreateTensor(shape, rank, type, strides, 0, ACL_FORMAT_ND, shape, rank, data);
    assert_non_null(tensor);
    return tensor;
}

bool huge_tests_wanted(void) {
    const char *value = getenv("UNCANNY_TEST_HUGE");
    return value && strcmp(value, "1") == 0;
}

bool quick_tests(void) {
    return TEST_QUICK || getenv("UNCANNY_CUDA_PLUGIN"); /* which names the simulated GPU */
}
