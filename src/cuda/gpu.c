/* The plug-in's GPUs and its failures. */
#include "cuda/gpu.h"

#include <pthread.h>

/* The oldest chips that the kernels are compiled for. */
enum { OLDEST_MAJOR = 8 };

const struct unc_services *unc_cuda_services;

/* CUDA does not work in a child that was forked after its first call. */
static bool forked;

/* Written once, by the first start that succeeds, which the runtime's lock orders before any use.
 */
static int gpu_count;
static uint64_t least_memory;
static struct {
    struct unc_gpu facts;
    int major, minor;
    cudaMemPool_t pool; /* made at its first use, under `pools_lock` */
} gpus[UNC_CUDA_MAX_GPUS];
static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;

unc_status unc_cuda_fail(int gpu, const char *call, cudaError_t error) {
    if (error == cudaErrorMemoryAllocation) {
        unc_cuda_services->explain("GPU %d is out of memory in %s", gpu, call);
        return UNC_NO_MEMORY;
    }
    unc_cuda_services->explain("%s on GPU %d gave %s: %s", call, gpu, cudaGetErrorName(error),
                               cudaGetErrorString(error));
    return UNC_GPU;
}

static unc_status check_process(void) {
    if (forked) {
        unc_cuda_services->explain(
            "this process is a fork of one that had used CUDA, which cannot work "
            "here; start a new process, or fork before the first use");
    }
    return forked ? UNC_GPU : UNC_OK;
}

struct unc_cuda_visit unc_cuda_enter(int gpu) {
    int home = gpu;
    unc_status status = check_process();
    status = status == UNC_OK ? UNC_CUDA(gpu, cudaGetDevice, &home) : status;
    if (status == UNC_OK && home != gpu) {
        status = UNC_CUDA(gpu, cudaSetDevice, gpu);
    }
    return (struct unc_cuda_visit){status, status == UNC_OK && home != gpu ? home : -1};
}

void unc_cuda_leave(const struct unc_cuda_visit *visit) {
    if (visit->home >= 0) {
        cudaSetDevice(visit->home); /* if that GPU is barred, the thread had no use for it */
    }
}

/* A pool of our own, since the device's returns its memory at every synchronise. */
static unc_status make_pool(int gpu) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = gpu}};
    cudaMemPool_t pool;
    UNC_TRY(UNC_CUDA(gpu, cudaMemPoolCreate, &pool, &properties));
    gpus[gpu].pool = pool;
    uint64_t kept = 64 << 20;
    return UNC_CUDA(gpu, cudaMemPoolSetAttribute, pool, cudaMemPoolAttrReleaseThreshold, &kept);
}

unc_status unc_cuda_prepare(int gpu, const struct unc_gpu **facts, cudaMemPool_t *pool) {
    if (gpus[gpu].major < OLDEST_MAJOR) {
        unc_cuda_services->explain("GPU %d has compute capability %d.%d; %d.0 or later is required",
                                   gpu, gpus[gpu].major, gpus[gpu].minor, OLDEST_MAJOR);
        return UNC_GPU;
    }
    *facts = &gpus[gpu].facts;
    if (!pool) {
        return UNC_OK;
    }
    pthread_mutex_lock(&pools_lock);
    unc_status status = gpus[gpu].pool ? UNC_OK : make_pool(gpu);
    *pool = gpus[gpu].pool;
    pthread_mutex_unlock(&pools_lock);
    return status;
}

static unc_status count_gpus(int *count) {
    int driver = 0;
    UNC_TRY(UNC_CUDA(0, cudaDriverGetVersion, &driver));
    if (driver == 0) {
        unc_cuda_services->explain("there is no NVIDIA driver: libcuda.so.1 could not be loaded");
        return UNC_GPU;
    }
    cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaErrorInsufficientDriver) {
        unc_cuda_services->explain(
            "the NVIDIA driver is too old: it supports CUDA %d.%d, and the plug-in "
            "was built with CUDA %d",
            driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
        return UNC_GPU;
    }
    if (error == cudaErrorNoDevice || (error == cudaSuccess && *count == 0)) {
        unc_cuda_services->explain("there is no GPU: the NVIDIA driver finds none, or "
                                   "CUDA_VISIBLE_DEVICES hides them all");
        return UNC_GPU;
    }
    return unc_cuda_check(0, "cudaGetDeviceCount", error);
}

static unc_status find_gpus(void) {
    int count = 0;
    UNC_TRY(count_gpus(&count));
    count = count < UNC_CUDA_MAX_GPUS ? count : UNC_CUDA_MAX_GPUS;
    least_memory = UINT64_MAX;
    for (int gpu = 0; gpu < count; gpu++) {
        struct cudaDeviceProp found;
        UNC_TRY(UNC_CUDA(gpu, cudaGetDeviceProperties, &found, gpu));
        gpus[gpu].facts = (struct unc_gpu){
            found.multiProcessorCount, found.maxThreadsPerMultiProcessor, found.l2CacheSize, NULL};
        gpus[gpu].major = found.major;
        gpus[gpu].minor = found.minor;
        if (found.major >= OLDEST_MAJOR && found.totalGlobalMem < least_memory) {
            least_memory = found.totalGlobalMem;
        }
    }
    if (least_memory == UINT64_MAX) {
        const struct unc_gpu *unused;
        return unc_cuda_prepare(0, &unused, NULL); /* says that it is too old */
    }
    gpu_count = count;
    return UNC_OK;
}

unc_status unc_cuda_start(int *count, uint64_t *memory) {
    UNC_TRY(check_process());
    UNC_TRY(gpu_count ? UNC_OK : find_gpus());
    *count = gpu_count;
    *memory = least_memory;
    return UNC_OK;
}

unc_status unc_cuda_reach(int gpu, int peer, bool enable, bool *possible) {
    UNC_CUDA_VISIT(gpu);
    UNC_TRY(visit.status);
    int can = 0;
    UNC_TRY(UNC_CUDA(gpu, cudaDeviceCanAccessPeer, &can, gpu, peer));
    *possible = can;
    cudaError_t error = can && enable ? cudaDeviceEnablePeerAccess(peer, 0) : cudaSuccess;
    return error == cudaErrorPeerAccessAlreadyEnabled
               ? UNC_OK
               : unc_cuda_check(gpu, "cudaDeviceEnablePeerAccess", error);
}

void unc_cuda_note_fork(void) {
    forked = true;
}
