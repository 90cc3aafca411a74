/* The host side of the CUDA plug-in. This code has not run on a GPU: it is tested against a fake of
 * the CUDA calls, in tests/cuda.
 *
 * It uses the primary contexts, which it shares with any other user of CUDA in the process, so it
 * never resets a device and leaves each thread's current device as it found it. It gives CUDA no
 * host function, so no queue ever waits for the host. */
#ifndef UNC_CUDA_PLUGIN_H
#define UNC_CUDA_PLUGIN_H

#include "cuda/kernels.h"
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
    __attribute__((cleanup(unc_cuda_leave))) const struct unc_cuda_visit visit = unc_cuda_enter(gpu)

/* What a launch needs of a GPU, which is this thread's device. A null `pool` is not asked for. */
unc_status unc_cuda_prepare(int gpu, const struct unc_gpu **facts, cudaMemPool_t *pool);

/* Work is enqueued between these two, so that a merge can have the GPUs to itself. */
void unc_cuda_begin_work(int gpu);
void unc_cuda_end_work(void);

/* The entries of struct unc_accelerator, by file. */

unc_status unc_cuda_allocate(int gpu, void **memory, size_t bytes, bool pinned);
void unc_cuda_release(int gpu, void *memory, bool pinned);
unc_status unc_cuda_available(int gpu, size_t *bytes);
unc_status unc_cuda_transfer(struct unc_queue queue, const struct unc_transfer *transfer);
unc_status unc_cuda_transfer_now(int gpu, const struct unc_transfer *transfer);
unc_status unc_cuda_merge(int gpu, char *to, const char *before, const char *after, size_t count);

unc_status unc_cuda_open(struct unc_queue *queue);
void unc_cuda_close(struct unc_queue queue);
unc_status unc_cuda_run(struct unc_queue queue, const struct unc_prim *prim, void *const *data);
unc_status unc_cuda_borrow(struct unc_queue queue, void **memory, size_t bytes);
unc_status unc_cuda_give_back(struct unc_queue queue, void *memory);
unc_status unc_cuda_mark(struct unc_queue queue, void **mark);
unc_status unc_cuda_follow(struct unc_queue queue, void *mark);
unc_status unc_cuda_wait(struct unc_queue queue, void *mark);
unc_status unc_cuda_query(struct unc_queue queue, void *mark);
unc_status unc_cuda_elapsed(int gpu, void *start, void *end, float *milliseconds);
void unc_cuda_forget(int gpu, void *mark);

#endif
