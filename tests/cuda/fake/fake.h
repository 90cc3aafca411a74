/* A fake of the CUDA and cuBLAS calls that the plug-in makes, and of no others: there is no
 * cudaLaunchHostFunc, so no call can come from inside a host callback. The plug-in's own sources
 * are linked with it.
 *
 * Work runs as late as CUDA allows: only when something waits for it. Device addresses cannot be
 * touched by the host. A call that breaks a documented rule ends the program.
 *
 * FAKE_CUDA_DRIVER (the toolkit's version), FAKE_CUDA_GPUS (2), FAKE_CUDA_MAJOR (9) and
 * FAKE_CUDA_MEGABYTES (65536) describe the machine, and are read at each use. What follows is for
 * tests to call. */
#ifndef TEST_CUDA_FAKE_H
#define TEST_CUDA_FAKE_H

#include <stdbool.h>

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes one call of a function fail, after `spared` have succeeded. "kernel" names a kernel's run,
 * whose failure is sticky. */
void fake_cuda_fail(const char *function, int spared, cudaError_t error);

/* Forgets a failure, sticky or still to come, and says whether it had come. */
bool fake_cuda_heal(void);

/* Whether to say that no primitive has a GPU form. */
void fake_cuda_refuse_primitives(bool refuse);

struct fake_cuda_counts {
    int objects;  /* allocations, streams and events that are alive */
    int queued;   /* operations that have not run */
    int waits;    /* calls that have made the host wait for the device */
    int kernels;  /* that have run */
    int products; /* calls of cuBLAS that have run */
};

struct fake_cuda_counts fake_cuda_count(void);

#ifdef __cplusplus
}
#endif

#endif
