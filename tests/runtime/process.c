/* The runtime's start and end, its settings, and its messages. Exits and forks are tested on whole
 * programs, in tests/programs. */
#include "work.h"

#include <stdlib.h>
#include <string.h>

#include <uncanny/uncanny.h>

static void the_first_call_starts_the_runtime(void **state) {
    (void)state;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclInit(""));
    assert_refused(aclInit(NULL), 100002, "aclInit", "test_runtime_process");
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclFinalize());
}

static void nothing_outlives_finalizing(void **state) {
    (void)state;
    device_setup(NULL);
    aclrtStream old = test_stream;
    void *memory = device_new(NULL, 64);
    char *pinned;
    assert_ok(aclrtMallocHost((void **)&pinned, 1));
    *pinned = 'p';
    assert_ok(aclFinalize());
    assert_int_equal(*pinned, 'p');
    assert_refused(aclFinalize(), 100037, "aclFinalize");
    assert_refused(aclrtFree(memory), 100001, "aclrtFree", "aclFinalize");
    assert_refused(aclrtSetDevice(0), 100001, "aclFinalize");

    assert_ok(aclInit(NULL));
    assert_refused(aclrtSynchronizeDevice(), 107002, "no context");
    assert_ok(aclrtSetDevice(0));
    assert_refused(aclrtSynchronizeStream(old), 107017, "aclFinalize");
    assert_refused(aclrtFree(memory), 100000, "devPtr");
    assert_ok(aclrtFreeHost(pinned));
    assert_ok(aclFinalize());
}

static void a_missing_configuration_file_is_refused(void **state) {
    (void)state;
    assert_refused(aclInit("no such folder/acl.json"), 100003, "configPath", "no such folder");
    assert_ok(aclInit("/dev/null"));
    assert_ok(aclFinalize());
}

static void settings_are_read_as_users_write_them(void **state) {
    (void)state;
    const char *const rows[][4] = {
        {"UNCANNY_BACKEND", "CPU", "backend", "cpu"},
        {"UNCANNY_ISA", "Scalar\r", "isa", "scalar"},
        {"UNCANNY_THREADS", " 3 ", "threads", "3"},
        {"UNCANNY_SOC", "ascend310p3", "soc", "Ascend310P3"},
        {"UNCANNY_SOC", "Ascend950PR_9599", "soc", "Ascend950"},
        {"UNCANNY_SOC", "", "soc", "Ascend910B3"},
        {"UNCANNY_DEVICES", "16", "devices", "16"},
        {"UNCANNY_MEMORY", "8G", "memory", "8589934592"},
        {"UNCANNY_MEMORY", "1.5 gib", "memory", "1610612736"},
        {"UNCANNY_MEMORY", "512MB", "memory", "536870912"},
        {"UNCANNY_MEMORY", "1000", "memory", "1000"},
        {"ASCEND_RT_VISIBLE_DEVICES", "4, 5", "devices", "2"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const char *value;
        setenv("UNCANNY_DEVICES", "8", 1);
        setenv(rows[i][0], rows[i][1], 1);
        assert_ok(aclInit(NULL));
        assert_ok(uncannyGetSetting(rows[i][2], &value));
        assert_string_equal(value, rows[i][3]);
        assert_refused(uncannyGetSetting("colour", &value), 100000, "colour");
        assert_ok(aclFinalize());
        unsetenv(rows[i][0]);
    }
    unsetenv("UNCANNY_DEVICES");
}

static void a_bad_setting_fails_the_start(void **state) {
    (void)state;
    const char *const rows[][3] = {
        {"UNCANNY_BACKEND", "tpu", "accepts cpu"},
        {"UNCANNY_ISA", "sse2", "scalar"},
        {"UNCANNY_THREADS", "0", "1 to 1024"},
        {"UNCANNY_THREADS", "2x", "whole number"},
        {"UNCANNY_THREADS", "99999999999999999999", "1 to 1024"},
        {"UNCANNY_SOC", "Ascend1", "Ascend910B1"},
        {"UNCANNY_DEVICES", "17", "1 to 16"},
        {"UNCANNY_MEMORY", "-1G", "8G"},
        {"UNCANNY_MEMORY", "0", "8G"},
        {"UNCANNY_MEMORY", "8Q", "8G"},
        {"UNCANNY_MEMORY", "99999999T", "1024T"},
        {"UNCANNY_CHECK", "maybe", "accepts 0"},
        {"ASCEND_RT_VISIBLE_DEVICES", "1", "UNCANNY_DEVICES"},
        {"ASCEND_RT_VISIBLE_DEVICES", "0,0", "distinct"},
        {"ASCEND_RT_VISIBLE_DEVICES", "all", "commas"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        setenv(rows[i][0], rows[i][1], 1);
        assert_refused(aclInit(NULL), 100000, rows[i][0], rows[i][1], rows[i][2]);
        unsetenv(rows[i][0]);
    }
}

static void messages_come_newest_first_and_once(void **state) {
    (void)state;
    assert_ok(aclInit(NULL));
    assert_null(aclGetRecentErrMsg());
    for (int device = 1; device <= 100; device++) {
        aclrtSetDevice(device);
    }
    const char *text = aclGetRecentErrMsg();
    assert_ptr_equal(strstr(text, "aclrtSetDevice: deviceId is 100;"), text);
    assert_non_null(strstr(text, "(status 107001)\naclrtSetDevice: deviceId is 99;"));
    assert_int_equal(text[strlen(text) - 1], ')');
    assert_null(aclGetRecentErrMsg());
    assert_ok(aclFinalize());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_starts_the_runtime),
        cmocka_unit_test(nothing_outlives_finalizing),
        cmocka_unit_test(a_missing_configuration_file_is_refused),
        cmocka_unit_test(settings_are_read_as_users_write_them),
        cmocka_unit_test(a_bad_setting_fails_the_start),
        cmocka_unit_test(messages_come_newest_first_and_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
