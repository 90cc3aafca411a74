/* The fake's machine, its threads' devices, and its failures. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/fake/state.h"

_Thread_local int fake_device;
cudaError_t fake_sticky[FAKE_MAX_GPUS];
struct fake_cuda_counts fake_counts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t process;
static bool peers[FAKE_MAX_GPUS][FAKE_MAX_GPUS];
static struct {
    char function[64];
    int spared;
    cudaError_t error;
    bool came;
} plan;

void fake_broken(const char *rule) {
    fprintf(stderr, "fake CUDA: a rule is broken: %s\n", rule);
    abort();
}

long fake_setting(const char *name, long otherwise) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

cudaError_t fake_planned_failure(const char *function) {
    if (plan.came || strcmp(plan.function, function) != 0 || plan.spared-- > 0) {
        return cudaSuccess;
    }
    plan.came = true;
    return plan.error;
}

cudaError_t fake_enter(const char *function, bool needs_context) {
    FAKE_REQUIRE(!process || process == getpid(), "CUDA does not work after a fork");
    pthread_mutex_lock(&lock);
    if (!process) {
        process = getpid();
    }
    return needs_context && fake_sticky[fake_device] ? fake_sticky[fake_device]
                                                     : fake_planned_failure(function);
}

void fake_leave(const cudaError_t *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

void fake_cuda_fail(const char *function, int spared, cudaError_t error) {
    pthread_mutex_lock(&lock);
    snprintf(plan.function, sizeof plan.function, "%s", function);
    plan.spared = spared;
    plan.error = error;
    plan.came = false;
    pthread_mutex_unlock(&lock);
}

bool fake_cuda_heal(void) {
    pthread_mutex_lock(&lock);
    bool came = plan.came;
    memset(&plan, 0, sizeof plan);
    memset(fake_sticky, 0, sizeof fake_sticky);
    pthread_mutex_unlock(&lock);
    return came;
}

struct fake_cuda_counts fake_cuda_count(void) {
    pthread_mutex_lock(&lock);
    struct fake_cuda_counts counts = fake_counts;
    pthread_mutex_unlock(&lock);
    return counts;
}

const char *cudaGetErrorName(cudaError_t error) {
    return error == cudaErrorIllegalAddress ? "cudaErrorIllegalAddress" : "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t error) {
    (void)error;
    return "a planned failure";
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    FAKE_CALL_AS(__func__, false)
    *driverVersion = (int)fake_setting("FAKE_CUDA_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

static int gpu_count(void) {
    return (int)fake_setting("FAKE_CUDA_GPUS", 2);
}

static void require_gpu(int device) {
    FAKE_REQUIRE(device >= 0 && device < gpu_count(), "a device's number is below the count");
}

cudaError_t cudaGetDeviceCount(int *count) {
    FAKE_CALL_AS(__func__, false)
    if (fake_setting("FAKE_CUDA_DRIVER", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000) {
        return cudaErrorInsufficientDriver;
    }
    *count = gpu_count();
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

/* Few multiprocessors, so that the simulated grids are small. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    FAKE_CALL_AS(__func__, false)
    require_gpu(device);
    *prop = (struct cudaDeviceProp){.totalGlobalMem =
                                        (size_t)fake_setting("FAKE_CUDA_MEGABYTES", 65536) << 20,
                                    .major = (int)fake_setting("FAKE_CUDA_MAJOR", 9),
                                    .multiProcessorCount = 4,
                                    .maxThreadsPerMultiProcessor = 2048,
                                    .l2CacheSize = 1 << 20};
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    FAKE_CALL_AS(__func__, false)
    *device = fake_device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    FAKE_CALL_AS(__func__, false)
    require_gpu(device);
    fake_device = device;
    return cudaSuccess;
}

/* GPUs 0 and 1 are peers, and no others. */
cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    FAKE_CALL_AS(__func__, false)
    require_gpu(device);
    require_gpu(peerDevice);
    *canAccessPeer = device + peerDevice == 1;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned int flags) {
    FAKE_CALL
    FAKE_REQUIRE(flags == 0 && fake_device + peerDevice == 1, "only a peer can be enabled");
    bool before = peers[fake_device][peerDevice];
    peers[fake_device][peerDevice] = true;
    return before ? cudaErrorPeerAccessAlreadyEnabled : cudaSuccess;
}

bool fake_reaches(int device, int owner) {
    return device == owner || peers[device][owner];
}
