/* What Uncanny adds to the vendor's interfaces. A program that uses these links with -luncanny
 * and no longer builds for an NPU. */
#ifndef UNCANNY_UNCANNY_H
#define UNCANNY_UNCANNY_H

#include "../aclnn/acl_meta.h"

/* The version of the loaded library, such as "0.1.0". */
UNCANNY_API const char *uncannyGetVersion(void);

/* The value in force of "backend", "isa", "threads", "soc", "devices" or "memory" (bytes for each
 * device), as text. Starts the runtime if need be. The text lasts as long as the calling thread. */
UNCANNY_API aclError uncannyGetSetting(const char *name, const char **value);

/* A tensor over the caller's own host memory, for any aclnn operator, with no copy. `data` is the
 * element at index 0; `strides` count elements, may be negative, and are dense if null. The caller
 * vouches for the bounds, and keeps the memory alive until the stream is synchronised. Gives null
 * on failure. Release it with aclDestroyTensor. */
UNCANNY_API aclTensor *uncannyBorrowTensor(const int64_t *dims, uint64_t rank, aclDataType type,
                                           const int64_t *strides, void *data);

/* In place of an operator's second phase, when all its tensors are borrowed: runs it to its end on
 * this thread and the pool. It needs no aclInit, context or stream, and works after aclFinalize and
 * in a forked child, so a library can use it without disturbing its program. A success uses the
 * executor up, unless that is repeatable. */
UNCANNY_API aclnnStatus uncannyRun(aclOpExecutor *executor);

/* As uncannyRun, when the borrowed memory is that of CUDA device `gpu`: enqueues the operator on
 * `stream`, a cudaStream_t of that device, and unless `wait` is 0 waits for the stream. It needs
 * the CUDA plug-in, whatever UNCANNY_BACKEND says. */
UNCANNY_API aclnnStatus uncannyRunOnCuda(aclOpExecutor *executor, int gpu, void *stream, int wait);

#endif
