/* A GPU's memory, and copies to and from it. */
#include <pthread.h>
#include <stdatomic.h>

#include "cuda/memory.h"

/* A merge holds this for writing, and whatever enqueues a write to memory holds it for reading. */
static pthread_rwlock_t merging = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* A bit for each GPU that has had work. Set under `merging`, which orders it before a merge. */
static _Atomic uint64_t used;

void unc_cuda_begin_work(int gpu) {
    pthread_rwlock_rdlock(&merging);
    atomic_fetch_or_explicit(&used, UINT64_C(1) << gpu, memory_order_relaxed);
}

void unc_cuda_end_work(void) {
    pthread_rwlock_unlock(&merging);
}

unc_status unc_cuda_allocate(int gpu, void **memory, size_t bytes, bool pinned) {
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    return pinned ? UNC_CUDA(gpu, cudaHostAlloc, memory, bytes, cudaHostAllocPortable)
                  : UNC_CUDA(gpu, cudaMalloc, memory, bytes);
}

/* A free fails only once the context is lost, and the memory with it. */
void unc_cuda_release(int gpu, void *memory, bool pinned) {
    UNC_CUDA_VISIT(gpu);
    if (visit.status == UNC_OK) {
        (pinned ? cudaFreeHost : cudaFree)(memory);
    }
}

unc_status unc_cuda_available(int gpu, size_t *bytes) {
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    size_t total;
    return UNC_CUDA(gpu, cudaMemGetInfo, bytes, &total);
}

static unc_status enqueue(int gpu, cudaStream_t stream, const struct unc_transfer *transfer) {
    return transfer->from ? UNC_CUDA(gpu, cudaMemcpyAsync, transfer->to, transfer->from,
                                     transfer->count, cudaMemcpyDefault, stream)
                          : UNC_CUDA(gpu, cudaMemsetAsync, transfer->to, transfer->byte,
                                     transfer->count, stream);
}

unc_status unc_cuda_transfer(struct unc_queue queue, const struct unc_transfer *transfer) {
    UNC_CUDA_VISIT(queue.gpu);
    UNC_TRY(visit.status);
    unc_cuda_begin_work(queue.gpu);
    unc_status status = enqueue(queue.gpu, queue.stream, transfer);
    unc_cuda_end_work();
    return status;
}

/* Not cudaMemcpy or cudaMemset: both may return before the device has the bytes. */
unc_status unc_cuda_transfer_now(int gpu, const struct unc_transfer *transfer) {
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    unc_cuda_begin_work(gpu);
    unc_status status = enqueue(gpu, cudaStreamPerThread, transfer);
    unc_cuda_end_work();
    UNC_TRY(status);
    return UNC_CUDA(gpu, cudaStreamSynchronize, cudaStreamPerThread);
}

static unc_status drain(int gpu) {
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    return unc_cuda_check(gpu, "cudaDeviceSynchronize", cudaDeviceSynchronize());
}

static unc_status copy_alone(int gpu, void *to, const void *from, size_t count) {
    UNC_TRY(enqueue(gpu, cudaStreamPerThread, &(struct unc_transfer){to, from, count, 0}));
    return UNC_CUDA(gpu, cudaStreamSynchronize, cudaStreamPerThread);
}

/* The bytes that did not change are read again, as another stream may have written them since. */
static unc_status merge_alone(int gpu, char *to, const char *before, const char *after,
                              size_t count, char *buffer, size_t room) {
    for (int other = 0; other < UNC_CUDA_MAX_GPUS; other++) {
        UNC_TRY(used >> other & 1 ? drain(other) : UNC_OK);
    }
    for (size_t at = 0; at < count; at += room) {
        size_t bytes = count - at < room ? count - at : room;
        UNC_TRY(copy_alone(gpu, buffer, to + at, bytes));
        for (size_t i = 0; i < bytes; i++) {
            char old = before[at + i], new = after[at + i], present = buffer[i];
            buffer[i] = (char)(new == old ? present : new);
        }
        UNC_TRY(copy_alone(gpu, to + at, buffer, bytes));
    }
    return UNC_OK;
}

unc_status unc_cuda_merge(int gpu, char *to, const char *before, const char *after, size_t count) {
    static char buffer[4 << 20]; /* guarded by `merging` */
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    pthread_rwlock_wrlock(&merging);
    unc_status status = merge_alone(gpu, to, before, after, count, buffer, sizeof buffer);
    pthread_rwlock_unlock(&merging);
    return status;
}
