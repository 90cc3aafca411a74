/* The fake's memory, and the work on it. A device address is in a mapping that allows nothing; the
 * bytes are in a block from malloc, whose bounds the address sanitizer knows. */
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cuda/fake/state.h"

enum { PINNED = -1, ALIGNMENT = 256, PAGE = 4096, STALE = 0xCD };

struct block {
    char *base, *bytes;
    size_t size;
    int device;
};

struct CUmemPoolHandle_st {
    int device;
};

static void *blocks;
static size_t held[FAKE_MAX_GPUS];
static atomic_bool refuses_primitives;

static int compare(const void *left, const void *right) {
    const struct block *a = left, *b = right;
    return (uintptr_t)a->base + a->size <= (uintptr_t)b->base
               ? -1
               : (uintptr_t)b->base + b->size <= (uintptr_t)a->base;
}

static struct block *block_at(const void *address) {
    struct block **found = tfind(&(struct block){(char *)address, NULL, 1, 0}, &blocks, compare);
    return found ? *found : NULL;
}

static size_t capacity(void) {
    return (size_t)fake_setting("FAKE_CUDA_MEGABYTES", 65536) << 20;
}

/* Device addresses are aligned as documented, and no better. */
static cudaError_t allocate(void **memory, size_t size, int device) {
    FAKE_REQUIRE(size > 0, "an allocation has bytes");
    void *bytes;
    if (size > capacity() - (device == PINNED ? 0 : held[device]) ||
        posix_memalign(&bytes, ALIGNMENT, size) != 0) {
        return cudaErrorMemoryAllocation;
    }
    memset(bytes, STALE, size < 1 << 16 ? size : 1 << 16);
    char *base = bytes;
    if (device != PINNED) {
        base =
            mmap(NULL, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        FAKE_REQUIRE(base != MAP_FAILED, "the fake has address space");
        base += ALIGNMENT;
        held[device] += size;
    }
    struct block *block = malloc(sizeof *block);
    *block = (struct block){base, bytes, size, device};
    tsearch(block, &blocks, compare);
    fake_counts.objects++;
    *memory = base;
    return cudaSuccess;
}

/* CUDA may wait for the device here, but does not promise to. */
static void release(void *memory, bool pinned) {
    struct block *block = block_at(memory);
    FAKE_REQUIRE(block && block->base == memory && (block->device == PINNED) == pinned,
                 "memory is freed once, by the function that matches its allocation");
    FAKE_REQUIRE(!fake_is_in_use(block->base, block->size), "queued work's memory is not freed");
    tdelete(block, &blocks, compare);
    if (!pinned) {
        munmap(block->base - ALIGNMENT, block->size + PAGE);
        held[block->device] -= block->size;
    }
    free(block->bytes);
    free(block);
    fake_counts.objects--;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    FAKE_CALL
    return allocate(devPtr, size, fake_device);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags) {
    FAKE_CALL
    FAKE_REQUIRE(flags == cudaHostAllocPortable, "pinned memory serves every device");
    return allocate(pHost, size, PINNED);
}

cudaError_t cudaFree(void *devPtr) {
    FAKE_CALL
    release(devPtr, false);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr) {
    FAKE_CALL
    release(ptr, true);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    FAKE_CALL
    *total = capacity();
    *free = *total - held[fake_device];
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps) {
    FAKE_CALL
    static struct CUmemPoolHandle_st pools[FAKE_MAX_GPUS];
    FAKE_REQUIRE(poolProps->allocType == cudaMemAllocationTypePinned &&
                     poolProps->location.type == cudaMemLocationTypeDevice,
                 "a pool is of pinned device memory");
    *memPool = &pools[poolProps->location.id];
    (*memPool)->device = poolProps->location.id;
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value) {
    FAKE_CALL
    FAKE_REQUIRE(memPool && attr == cudaMemPoolAttrReleaseThreshold && value, "a known attribute");
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
    FAKE_CALL(void) stream;
    return allocate(ptr, size, memPool->device);
}

static void run_free(struct fake_operation *operation, int device) {
    (void)device;
    release(operation->scratch, false);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    FAKE_CALL
    fake_enqueue(hStream, &(struct fake_operation){.run = run_free, .scratch = devPtr});
    return cudaSuccess;
}

/* Where the bytes at an address are; pageable memory is its own. */
static char *bytes_at(void *address, size_t count) {
    const struct block *block = block_at(address);
    size_t offset = block ? (size_t)((char *)address - block->base) : 0;
    FAKE_REQUIRE(!block || count <= block->size - offset, "a copy stays in its allocation");
    return block ? block->bytes + offset : address;
}

static void run_transfer(struct fake_operation *operation, int device) {
    (void)device;
    char *to = bytes_at(operation->data[0], operation->count);
    if (operation->data[1]) {
        memcpy(to, bytes_at(operation->data[1], operation->count), operation->count);
    } else {
        memset(to, operation->byte, operation->count);
    }
}

/* Even pageable memory is read and written late, which "might be synchronous" allows. */
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    FAKE_CALL
    uintptr_t a = (uintptr_t)dst, b = (uintptr_t)src;
    FAKE_REQUIRE((a > b ? a - b : b - a) >= count, "the ends of a copy do not overlap");
    FAKE_REQUIRE(kind == cudaMemcpyDefault, "the fake infers a copy's direction");
    fake_enqueue(stream, &(struct fake_operation){
                             .run = run_transfer, .data = {dst, (void *)src}, .count = count});
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    FAKE_CALL
    FAKE_REQUIRE(block_at(devPtr), "only device and pinned memory is set");
    fake_enqueue(stream, &(struct fake_operation){
                             .run = run_transfer, .data = {devPtr}, .count = count, .byte = value});
    return cudaSuccess;
}

void *fake_for_kernel(void *address, int device) {
    const struct block *block = block_at(address);
    if (address && (!block || (block->device != PINNED && !fake_reaches(device, block->device)))) {
        fake_sticky[device] = cudaErrorIllegalAddress;
    }
    return bytes_at(address, 0);
}

/* The simulation checks the grid's limits and the alignment of each wide access. */
static void run_kernel(struct fake_operation *operation, int device) {
    fake_sticky[device] = fake_planned_failure("kernel");
    void *data[UNC_PRIM_OPERANDS], *scratch = fake_for_kernel(operation->scratch, device);
    for (int i = 0; i < UNC_PRIM_OPERANDS; i++) {
        data[i] = fake_for_kernel(operation->data[i], device);
    }
    if (!fake_sticky[device]) {
        FAKE_REQUIRE(unc_gpu_launch(&operation->prim, data, scratch, NULL, &operation->gpu) ==
                         cudaSuccess,
                     "a kernel keeps to the limits of the hardware");
        fake_counts.kernels++;
    }
}

/* The plug-in's sources are compiled to call these two in place of the simulation's. */

cudaError_t fake_gpu_launch(const struct unc_prim *prim, void *const *data, void *scratch,
                            cudaStream_t stream, const struct unc_gpu *gpu) {
    FAKE_CALL_AS("cudaLaunchKernel", true)
    struct fake_operation operation = {
        .run = run_kernel, .scratch = scratch, .prim = *prim, .gpu = *gpu};
    memcpy(operation.data, data, sizeof operation.data);
    fake_enqueue(stream, &operation);
    return cudaSuccess;
}

bool fake_gpu_supports(const struct unc_prim *prim) {
    return !refuses_primitives && unc_gpu_supports(prim);
}

void fake_cuda_refuse_primitives(bool refuse) {
    refuses_primitives = refuse;
}
