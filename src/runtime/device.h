/* Emulated devices and their contexts. Each thread has its own current context, as on an NPU, and
 * holds it as a handle, so that it cannot outlive the context unnoticed. */
#ifndef UNC_RUNTIME_DEVICE_H
#define UNC_RUNTIME_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

struct unc_context {
    void *handle;
    int device;
    struct unc_stream *default_stream;
};

unc_status unc_device_check(int64_t device, const char *name);
unc_status unc_device_set(int32_t device);
unc_status unc_device_reset(int32_t device);
unc_status unc_device_synchronize(void);
unc_status unc_device_can_reach(int32_t device, int32_t peer, bool *possible);
unc_status unc_device_enable_peer(int32_t peer);

/* Makes the new context the thread's. */
unc_status unc_context_create(void **handle, int32_t device);
unc_status unc_context_destroy(void *handle);
unc_status unc_context_set(void *handle);

/* A copy of the thread's context. */
unc_status unc_context_get(struct unc_context *context);

/* Locked. The thread's context, in a runtime that is ready. */
unc_status unc_context_current(struct unc_context **context);

/* Locked. Whether work on `device` may use the memory of `owner`. */
bool unc_device_reaches(int device, int owner);

/* Locked. Tells the checker if this call uses something of a device that was reset. A null context
 * is the thread's. */
void unc_device_note_use(int device, const void *context, const char *what);

/* Locked. Starting also drops what a parent process left. */
void unc_devices_start(void);
void unc_devices_stop(void);

#endif
