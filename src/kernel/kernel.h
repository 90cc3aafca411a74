/* Running an Ascend C kernel: what the layer above sees. */
#ifndef UNC_KERNEL_KERNEL_H
#define UNC_KERNEL_KERNEL_H

#include "base/chip.h"
#include "base/host.h"
#include "uncanny/ascendc/core.h"

enum { UNC_MAX_BLOCKS = 65535 };

/* An allocation of global memory. Reads may go on from `size` to `padded`. */
struct unc_extent {
    const char *base;
    size_t size, padded;
    ptrdiff_t shift; /* from an address in it to where the host finds that byte; 0 but on a GPU */
};

struct unc_kernel {
    struct uncannyCall launch; /* the kernel's name, and the line that launched it */
    int64_t blocks;            /* 1 to UNC_MAX_BLOCKS */
    void (*body)(const void *closure);
    const void *closure;
    int64_t tiling_key;
    bool reads_host; /* the CPU-debug form lets a kernel read any host memory */
    const struct unc_chip *chip;
    /* Finds the allocation at an address. With none, a `shift` other than 0 stops the kernel. */
    bool (*find)(void *stage, const void *address, struct unc_extent *found);
    void *stage; /* null unless global memory is on a GPU */
};

/* Runs every block, with a seat of the pool. After a fault no further block starts, and the pending
 * sentence is that of the lowest block that had one. */
unc_status unc_kernel_run(const struct unc_kernel *kernel);

/* The same, for a thread that has yet to take a seat. */
unc_status unc_kernel_run_unseated(const struct unc_kernel *kernel);

/* What this thread last set as the tiling key of its launches. */
int64_t unc_kernel_tiling_key(void);

#endif
