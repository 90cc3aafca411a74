#ifndef UNCANNY_BENCH_KERNEL_H
#define UNCANNY_BENCH_KERNEL_H

#include <acl/acl.h>

// Launches ReLU on 8 blocks, over a multiple of 64 f32 elements. A fault shows at the synchronise.
void launch_relu(void *x, void *y, int64_t elements, aclrtStream stream);

#endif
