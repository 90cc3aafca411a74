/* What Uncanny adds to the vendor's interfaces. A program that uses these links with -luncanny
 * and no longer builds for an NPU. */
#ifndef UNCANNY_UNCANNY_H
#define UNCANNY_UNCANNY_H

#include "../aclnn/acl_meta.h"

/* The version of the loaded library, such as "0.1.0". */
UNCANNY_API const char *uncannyGetVersion(void);

/* The value in force of "backend", "isa", "threads", "soc", "devices" or "memory" (bytes for each
 * device), as text. Starts the runtime if need be. The text lasts until aclFinalize. */
UNCANNY_API aclError uncannyGetSetting(const char *name, const char **value);

/* A tensor over the caller's own host memory, for any aclnn operator, with no copy. `data` is the
 * element at index 0; `strides` count elements, may be negative, and are dense if null. The caller
 * vouches for the bounds, and keeps the memory alive until the stream is synchronised. Gives null
 * on failure. Release it with aclDestroyTensor. */
UNCANNY_API aclTensor *uncannyBorrowTensor(const int64_t *dims, uint64_t rank, aclDataType type,
                                           const int64_t *strides, void *data);

#endif
