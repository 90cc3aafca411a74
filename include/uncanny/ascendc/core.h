/* The C functions below the Ascend C headers. Compiled kernels call them, so their names, layouts
 * and numbers never change. They are not for direct use. Unless it says otherwise a function runs
 * inside a kernel, and on a broken rule stops that kernel and does not return. */
#ifndef UNCANNY_ASCENDC_CORE_H
#define UNCANNY_ASCENDC_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../export.h"

/* The user's call of an instruction, for messages. */
struct uncannyCall {
    const char *name;
    const char *file;
    int line;
};

/* A place on the chip, and the buffer that bounds it. Both are null in an unset tensor. */
struct uncannyLocal {
    char *data;
    struct uncannyBuffer *buffer;
};

/* A place in global memory, and the address that it was reached from: its allocation bounds it. */
struct uncannyGlobal {
    char *data;
    const char *origin;
};

/* Launching; these run on the host. */

enum uncannyLaunchForm {
    UNCANNY_LAUNCH_CHEVRONS, /* has no status, so a refusal also fails the next synchronise */
    UNCANNY_LAUNCH_CHECKED,  /* returns a refusal */
    UNCANNY_LAUNCH_DEBUG     /* starts the runtime, waits, and ends the program on a fault */
};

/* Queues `blocks` calls of body(copy), with a copy of the `bytes` at `closure`. `call` names the
 * kernel and the launch's line; its strings must outlive the launch. Gives an aclError. */
UNCANNY_API int uncannyKernelLaunch(const struct uncannyCall *call, enum uncannyLaunchForm form,
                                    int64_t blocks, void *stream, void (*body)(const void *),
                                    const void *closure, size_t bytes);

/* A block's own state. */

enum uncannyRegister {
    UNCANNY_BLOCK_INDEX,
    UNCANNY_BLOCK_COUNT,
    UNCANNY_SUB_BLOCK_INDEX,
    UNCANNY_SUB_BLOCK_COUNT,
    UNCANNY_ON_CUBE,
    UNCANNY_TASK_TYPE,
    UNCANNY_TILING_KEY, /* on the host: that of this thread's later launches */
    UNCANNY_PIPE,
    UNCANNY_WORKSPACE,
    UNCANNY_CYCLE
};

UNCANNY_API int64_t uncannyKernelGet(const struct uncannyCall *call, enum uncannyRegister which);
UNCANNY_API void uncannyKernelSet(const struct uncannyCall *call, enum uncannyRegister which,
                                  int64_t value);

/* Stops the kernel with a sentence. On the host it prints the sentence and aborts. */
UNCANNY_API void uncannyKernelFault(const struct uncannyCall *call, const char *format, ...)
    __attribute__((noreturn, format(printf, 2, 3)));

/* Checked addresses for scalar access. */
UNCANNY_API void *uncannyLocalAt(const struct uncannyCall *call, struct uncannyLocal place,
                                 size_t bytes);
UNCANNY_API void *uncannyGlobalAt(const struct uncannyCall *call, struct uncannyGlobal place,
                                  size_t bytes, bool write);

#endif
