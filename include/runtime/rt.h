/* The few functions of the vendor's lower runtime that tutorials call. They need no aclInit: the
 * first starts the runtime, and gives a thread without a context that of device 0. */
#ifndef UNCANNY_RUNTIME_RT_H
#define UNCANNY_RUNTIME_RT_H

#include <stdint.h>

#include "../uncanny/export.h"

/* The codes are ACL's. */
typedef int32_t rtError_t;
#define RT_ERROR_NONE 0

/* All of these are the same device memory. */
typedef uint32_t rtMemType_t;
#define RT_MEMORY_DEFAULT 0U
#define RT_MEMORY_HBM 2U
#define RT_MEMORY_DDR 4U

/* Ours, for GmAlloc: memory that the host may touch too, even when the devices are GPUs. */
#define UNCANNY_MEMORY_SHARED 0x80000000U

typedef enum {
    RT_MEMCPY_HOST_TO_HOST,
    RT_MEMCPY_HOST_TO_DEVICE,
    RT_MEMCPY_DEVICE_TO_HOST,
    RT_MEMCPY_DEVICE_TO_DEVICE
} rtMemcpyKind_t;

UNCANNY_API rtError_t rtMalloc(void **devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
UNCANNY_API rtError_t rtFree(void *devPtr);
UNCANNY_API rtError_t rtMemcpy(void *dst, uint64_t destMax, const void *src, uint64_t count,
                               rtMemcpyKind_t kind);
UNCANNY_API rtError_t rtDeviceSynchronize(void);

#endif
