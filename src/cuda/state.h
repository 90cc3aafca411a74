/* A queue's fault record and cuBLAS handle. The queue's GPU must be this thread's device. */
#ifndef UNC_CUDA_STATE_H
#define UNC_CUDA_STATE_H

#include "cuda/blas.h"

struct unc_cuda_state {
    struct unc_gpu_fault *fault;
    struct cublasContext *blas;
};

enum unc_cuda_part { UNC_CUDA_FAULT, UNC_CUDA_BLAS };

/* Gives the queue's state, having made one part of it if that was missing. */
unc_status unc_cuda_state_of(struct unc_queue queue, enum unc_cuda_part part,
                             struct unc_cuda_state *parts);

/* Fails, once, if a kernel of the queue has met an index out of range. */
unc_status unc_cuda_take_fault(struct unc_queue queue);

/* The queue's work must have ended. */
void unc_cuda_drop_state(struct unc_queue queue);

#endif
