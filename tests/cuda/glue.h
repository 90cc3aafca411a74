/* The tests of the CUDA back end's host side, which all run on the fake. */
#ifndef TEST_CUDA_GLUE_H
#define TEST_CUDA_GLUE_H

#include "cuda/fake/fake.h"
#include "runtime/work.h"

enum { GPU_FAILED = ACL_ERROR_RT_INTERNAL_ERROR };

/* Each test has a runtime of its own, and must leave nothing of CUDA's alive. */
#define glue_test(test) cmocka_unit_test_setup_teardown(test, device_setup, glue_teardown)
int glue_teardown(void **state);

/* Queues an Ascend C kernel of one block. */
int queue_kernel(void (*body)(const void *), const void *arguments, size_t bytes,
                 aclrtStream stream);

/* Queues a kernel that adds 1 to a float. */
int queue_increment(float *x, aclrtStream stream);

int test_failures(void);
int test_order(void);
int test_products(void);
int test_staging(void);

#endif
