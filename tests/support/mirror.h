/* Tensors over a test's own host arrays. On the CPU they are borrowed, so that a sanitizer sees
 * each byte around them. A GPU gets a copy at the same alignment, between guards. */
#ifndef TEST_SUPPORT_MIRROR_H
#define TEST_SUPPORT_MIRROR_H

#include "support/device.h"

bool on_gpu(void);

/* Null strides mean dense. */
aclTensor *tensor_over(aclDataType type, int rank, const int64_t *shape, const int64_t *strides,
                       const void *data);

/* Waits for test_stream, after which the host arrays hold whatever was written. */
void await_results(void);

#endif
