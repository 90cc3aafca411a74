/* What the plug-in keeps for a queue, once its work needs it. A user's own stream is never closed,
 * so its state lasts. */
#include "cuda/state.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

/* Guards the list, and each state's members. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct state {
    struct state *next;
    struct unc_queue queue;
    struct unc_cuda_state parts;
} * states;

static struct state **find(struct unc_queue queue) {
    struct state **link = &states;
    while (*link && ((*link)->queue.gpu != queue.gpu || (*link)->queue.stream != queue.stream)) {
        link = &(*link)->next;
    }
    return link;
}

static unc_status complete(struct state *state, enum unc_cuda_part part) {
    if (part == UNC_CUDA_BLAS) {
        return state->parts.blas ? UNC_OK : unc_cuda_blas_open(state->queue, &state->parts.blas);
    }
    if (!state->parts.fault) {
        void *memory;
        UNC_TRY(UNC_CUDA(state->queue.gpu, cudaHostAlloc, &memory, sizeof(struct unc_gpu_fault),
                         cudaHostAllocPortable));
        state->parts.fault = memory;
        *state->parts.fault = (struct unc_gpu_fault){0};
    }
    return UNC_OK;
}

unc_status unc_cuda_state_of(struct unc_queue queue, enum unc_cuda_part part,
                             struct unc_cuda_state *parts) {
    pthread_mutex_lock(&lock);
    struct state **link = find(queue);
    *link = *link ? *link : calloc(1, sizeof **link);
    unc_status status = UNC_NO_MEMORY;
    if (*link) {
        (*link)->queue = queue;
        status = complete(*link, part);
        *parts = (*link)->parts;
    } else {
        unc_cuda_services->explain("the host has no memory for a queue's state");
    }
    pthread_mutex_unlock(&lock);
    return status;
}

unc_status unc_cuda_take_fault(struct unc_queue queue) {
    pthread_mutex_lock(&lock);
    struct state *state = *find(queue);
    struct unc_gpu_fault *fault = state ? state->parts.fault : NULL;
    /* Pairs with the fence in raise_fault: later kernels may be running. */
    bool raised = fault && __atomic_load_n(&fault->raised, __ATOMIC_ACQUIRE);
    if (raised) {
        unc_cuda_services->explain("%s holds %" PRId64 "; it must be from %" PRId64 " to %" PRId64,
                                   fault->name, fault->value, fault->least, fault->extent - 1);
        fault->raised = 0;
        __atomic_store_n(&fault->claimed, 0, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return raised ? UNC_INVALID : UNC_OK;
}

void unc_cuda_drop_state(struct unc_queue queue) {
    pthread_mutex_lock(&lock);
    struct state **link = find(queue), *state = *link;
    *link = state ? state->next : NULL;
    pthread_mutex_unlock(&lock);
    if (state && state->parts.fault) {
        cudaFreeHost(state->parts.fault);
    }
    if (state && state->parts.blas) {
        unc_cuda_blas_close(state->parts.blas);
    }
    free(state);
}
