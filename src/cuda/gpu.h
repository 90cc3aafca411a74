/* The host side of the CUDA plug-in. It is tested against a fake of the CUDA calls, in tests/cuda.
 *
 * It uses the primary contexts, which it shares with any other user of CUDA in the process, so it
 * never resets a device and leaves each thread's current device as it found it. It gives CUDA no
 * host function, so no queue ever waits for the host. */
#ifndef UNC_CUDA_GPU_H
#define UNC_CUDA_GPU_H

#include "cuda/kernels/interface.h"
#include "prim/accelerator.h"

enum { UNC_CUDA_MAX_GPUS = 64 };

extern const struct unc_services *unc_cuda_services;

/* Sets the pending sentence for a failed call, and gives its status. */
unc_status unc_cuda_fail(int gpu, const char *call, cudaError_t error);

static inline unc_status unc_cuda_check(int gpu, const char *call, cudaError_t error) {
    return error == cudaSuccess ? UNC_OK : unc_cuda_fail(gpu, call, error);
}

#define UNC_CUDA(gpu, call, ...) unc_cuda_check((gpu), #call, call(__VA_ARGS__))

struct unc_cuda_visit {
    unc_status status;
    int home; /* the device to go back to, or -1 */
};

struct unc_cuda_visit unc_cuda_enter(int gpu);
void unc_cuda_leave(const struct unc_cuda_visit *visit);

/* Makes `gpu` this thread's device to the end of the enclosing block, if visit.status is UNC_OK. */
#define UNC_CUDA_VISIT(gpu)                                                                        \
    __attribute__((cleanup(unc_cuda_leave), unused)) const struct unc_cuda_visit visit =           \
        unc_cuda_enter(gpu)

/* What a launch needs of a GPU, which is this thread's device. A null `pool` is not asked for. */
unc_status unc_cuda_prepare(int gpu, const struct unc_gpu **facts, cudaMemPool_t *pool);

/* Entries of struct unc_accelerator. */
unc_status unc_cuda_start(int *count, uint64_t *memory);
unc_status unc_cuda_reach(int gpu, int peer, bool enable, bool *possible);

/* For the child of a fork. */
void unc_cuda_note_fork(void);

#endif
