// How a kernel reports an index out of range.
#ifndef UNC_CUDA_KERNELS_FAULT_H
#define UNC_CUDA_KERNELS_FAULT_H

#include "cuda/kernels/common.h"

// The first fault is kept. The thread must still skip the access.
DEVICE_INLINE void raise_fault(unc_gpu_fault *fault, const char *name, int64_t value,
                               int64_t extent, int64_t least = 0) {
    if (atomicExch(&fault->claimed, 1U) == 0) {
        fault->name = name;
        fault->value = value;
        fault->least = least;
        fault->extent = extent;
        __threadfence_system();
        *static_cast<volatile unsigned *>(&fault->raised) = 1;
    }
}

#endif
