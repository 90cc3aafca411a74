/* Matrix products by cuBLAS, which is loaded at the first that needs it: it is hundreds of
 * megabytes, and the plug-in must open without it. */
#ifndef UNC_CUDA_BLAS_H
#define UNC_CUDA_BLAS_H

#include "cuda/gpu.h"

struct cublasContext;

/* Makes a handle that works on the queue. One thread at a time may be in here. */
unc_status unc_cuda_blas_open(struct unc_queue queue, struct cublasContext **handle);
void unc_cuda_blas_close(struct cublasContext *handle);

/* Whether cuBLAS can do the product as it stands, with no copy and no further rounding. */
bool unc_cuda_blas_takes(const struct unc_matmul *product);

unc_status unc_cuda_blas_run(int gpu, struct cublasContext *handle,
                             const struct unc_matmul *product, void *const *data);

#endif
