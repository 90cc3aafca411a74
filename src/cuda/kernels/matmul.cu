// This primitive has no GPU form.
#include "cuda/kernels/families.h"

bool supports(const unc_matmul &) {
    return false;
}

size_t scratch_bytes(const unc_matmul &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_matmul &, const gpu_work &) {
    return cudaErrorNotSupported;
}
