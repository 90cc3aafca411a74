/* What every compiled test needs: cmocka, a running device, and short ways to move data. */
#ifndef TEST_SUPPORT_DEVICE_H
#define TEST_SUPPORT_DEVICE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <acl/acl.h>
#include <aclnn/aclnn_base.h>

#include "support/random.h"

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

/* Asserts a status of 0, and shows the library's message otherwise. */
#define assert_ok(status) check_status((status), 0, __FILE__, __LINE__, (const char *)NULL)

/* Asserts a status, and that the recent messages hold each of the given words. */
#define assert_refused(status, expected, ...)                                                      \
    check_status((status), (expected), __FILE__, __LINE__, __VA_ARGS__, (const char *)NULL)

void check_status(int status, int expected, const char *file, int line, ...);

/* A stream on device 0, live between device_setup and device_teardown. */
extern aclrtStream test_stream;

/* cmocka fixtures. The setup ends the program as skipped if the machine lacks UNCANNY_ISA. */
int device_setup(void **state);
int device_teardown(void **state);

/* Restarts the runtime with one variable changed; a null value unsets it. Frees all memory. */
void device_restart(const char *variable, const char *value);

/* Device memory that holds a copy of `host`, or POISON in every byte if `host` is null. */
enum { POISON = 0xA5 };
void *device_new(const void *host, size_t bytes);
void device_read(void *host, const void *device, size_t bytes);

/* An ND tensor; null strides mean dense. */
aclTensor *tensor_new(aclDataType type, int rank, const int64_t *shape, const int64_t *strides,
                      void *data);

/* Whether UNCANNY_TEST_HUGE=1 asks for the tests that need many gigabytes. */
bool huge_tests_wanted(void);

/* Whether this build is many times slower than usual, under a sanitizer or an emulator. Tests then
 * take fewer samples of the same ground. */
bool quick_tests(void);

#ifdef __cplusplus
}
#endif

#endif
