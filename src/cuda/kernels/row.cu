// This primitive has no GPU form.
#include "cuda/kernels/families.h"

bool supports(const unc_row &) {
    return false;
}

size_t scratch_bytes(const unc_row &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_row &, const gpu_work &) {
    return cudaErrorNotSupported;
}
