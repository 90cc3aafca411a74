/* What the device code gives the plug-in's host side.
 *
 * The device code keeps no state, allocates nothing and never waits: it only launches kernels on
 * the stream that it is given, each through cudaLaunchKernel, whose result it returns. Several
 * threads may be in here at once. The rules of prim/prim.h hold, and all pointers are the device's.
 */
#ifndef UNC_CUDA_KERNELS_INTERFACE_H
#define UNC_CUDA_KERNELS_INTERFACE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "prim/prim.h"

/* An index out of range, for the queue's next wait to report. It lies in the host's pinned memory.
 */
struct unc_gpu_fault {
    unsigned claimed, raised; /* set before the rest is written, and after */
    const char *name;         /* the argument's, at the host's address */
    int64_t value, least, extent;
};

/* What a launch may want to know of its device. */
struct unc_gpu {
    int multiprocessors;
    int threads_per_multiprocessor;
    int64_t cache_bytes; /* of the L2 */
    struct unc_gpu_fault
        *fault; /* the queue's, for the index and attention primitives; else null */
};

/* False if the primitive has no GPU form; it then runs on the CPU, and neither function below is
 * called for it. */
bool unc_gpu_supports(const struct unc_prim *prim);

/* The device memory that the launch needs for itself, whatever its addresses; mostly 0. */
size_t unc_gpu_scratch_bytes(const struct unc_prim *prim, const struct unc_gpu *gpu);

/* Enqueues the primitive. The stream's device is this thread's. `scratch` is aligned to 256 bytes,
 * holds anything at first, and belongs to this stream alone. */
cudaError_t unc_gpu_launch(const struct unc_prim *prim, void *const *data, void *scratch,
                           cudaStream_t stream, const struct unc_gpu *gpu);

#ifdef __cplusplus
}
#endif

#endif
