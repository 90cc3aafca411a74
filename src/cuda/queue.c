/* Queues are CUDA streams, and marks are CUDA events. */
#include "cuda/queue.h"
#include "cuda/memory.h"
#include "cuda/state.h"

unc_status unc_cuda_open(struct unc_queue *queue) {
    UNC_CUDA_VISIT(queue->gpu);
    UNC_TRY(visit.status);
    const struct unc_gpu *facts;
    UNC_TRY(unc_cuda_prepare(queue->gpu, &facts, NULL));
    cudaStream_t stream;
    UNC_TRY(UNC_CUDA(queue->gpu, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking));
    queue->stream = stream;
    return UNC_OK;
}

void unc_cuda_close(struct unc_queue queue) {
    UNC_CUDA_VISIT(queue.gpu);
    if (visit.status == UNC_OK) {
        unc_cuda_drop_state(queue);
        cudaStreamDestroy(queue.stream);
    }
}

/* Scratch memory is allocated and freed in stream order, so a user's stream needs no state here. */
unc_status unc_cuda_borrow(struct unc_queue queue, void **memory, size_t bytes) {
    UNC_CUDA_VISIT(queue.gpu);
    UNC_TRY(visit.status);
    const struct unc_gpu *facts;
    cudaMemPool_t pool;
    UNC_TRY(unc_cuda_prepare(queue.gpu, &facts, &pool));
    return UNC_CUDA(queue.gpu, cudaMallocFromPoolAsync, memory, bytes, pool, queue.stream);
}

unc_status unc_cuda_give_back(struct unc_queue queue, void *memory) {
    UNC_CUDA_VISIT(queue.gpu);
    UNC_TRY(visit.status);
    return UNC_CUDA(queue.gpu, cudaFreeAsync, memory, queue.stream);
}

static unc_status multiply(struct unc_queue queue, const struct unc_matmul *product,
                           void *const *data) {
    struct unc_cuda_state state;
    UNC_TRY(unc_cuda_state_of(queue, UNC_CUDA_BLAS, &state));
    unc_cuda_begin_work(queue.gpu);
    unc_status status = unc_cuda_blas_run(queue.gpu, state.blas, product, data);
    unc_cuda_end_work();
    return status;
}

unc_status unc_cuda_run(struct unc_queue queue, const struct unc_prim *prim, void *const *data) {
    int gpu = queue.gpu;
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    const struct unc_gpu *facts;
    UNC_TRY(unc_cuda_prepare(gpu, &facts, NULL));
    if (prim->kind == UNC_PRIM_MATMUL && unc_cuda_blas_takes(&prim->matmul)) {
        return multiply(queue, &prim->matmul, data);
    }
    struct unc_gpu told = *facts;
    if (prim->kind == UNC_PRIM_INDEX || prim->kind == UNC_PRIM_ATTENTION) {
        struct unc_cuda_state state;
        UNC_TRY(unc_cuda_state_of(queue, UNC_CUDA_FAULT, &state));
        told.fault = state.fault;
    }
    size_t bytes = unc_gpu_scratch_bytes(prim, &told);
    void *scratch = NULL;
    UNC_TRY(bytes > 0 ? unc_cuda_borrow(queue, &scratch, bytes) : UNC_OK);
    unc_cuda_begin_work(gpu);
    cudaError_t launched = unc_gpu_launch(prim, data, scratch, queue.stream, &told);
    unc_cuda_end_work();
    cudaError_t freed = scratch ? cudaFreeAsync(scratch, queue.stream) : cudaSuccess;
    UNC_TRY(unc_cuda_check(gpu, "cudaLaunchKernel", launched));
    return unc_cuda_check(gpu, "cudaFreeAsync", freed);
}

unc_status unc_cuda_mark(struct unc_queue queue, void **mark) {
    UNC_CUDA_VISIT(queue.gpu);
    UNC_TRY(visit.status);
    cudaEvent_t event;
    UNC_TRY(UNC_CUDA(queue.gpu, cudaEventCreate, &event));
    unc_status status = UNC_CUDA(queue.gpu, cudaEventRecord, event, queue.stream);
    if (status == UNC_OK) {
        *mark = event;
    } else {
        cudaEventDestroy(event);
    }
    return status;
}

unc_status unc_cuda_follow(struct unc_queue queue, void *mark) {
    UNC_CUDA_VISIT(queue.gpu);
    UNC_TRY(visit.status);
    return UNC_CUDA(queue.gpu, cudaStreamWaitEvent, queue.stream, mark, 0);
}

/* The runtime takes a failure of these two for the end of the work, and frees its memory. So they
 * ask even if the visit fails, as CUDA allows from any device. */
unc_status unc_cuda_wait(struct unc_queue queue, void *mark) {
    UNC_CUDA_VISIT(queue.gpu);
    UNC_TRY(mark ? UNC_CUDA(queue.gpu, cudaEventSynchronize, mark)
                 : UNC_CUDA(queue.gpu, cudaStreamSynchronize, queue.stream));
    UNC_TRY(visit.status);
    return unc_cuda_take_fault(queue);
}

unc_status unc_cuda_query(struct unc_queue queue, void *mark) {
    UNC_CUDA_VISIT(queue.gpu);
    cudaError_t error = cudaEventQuery(mark);
    UNC_TRY(error == cudaErrorNotReady ? UNC_NOT_COMPLETE
                                       : unc_cuda_check(queue.gpu, "cudaEventQuery", error));
    return unc_cuda_take_fault(queue);
}

unc_status unc_cuda_elapsed(int gpu, void *start, void *end, float *milliseconds) {
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    return UNC_CUDA(gpu, cudaEventElapsedTime, milliseconds, start, end);
}

void unc_cuda_forget(int gpu, void *mark) {
    UNC_CUDA_VISIT(gpu);
    if (visit.status == UNC_OK) {
        cudaEventDestroy(mark);
    }
}
