#include "runtime/device.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/handle.h"
#include "check/checker.h"
#include "runtime/plugin.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"

static struct device {
    struct unc_context *default_context;
    int64_t users; /* aclrtSetDevice less aclrtResetDevice */
    unsigned peers;
    const struct unc_place *reset_at; /* while checking, unless it has been set since */
} devices[UNC_MAX_DEVICES];

static _Thread_local void *current;

void unc_devices_start(void) {
    unc_handle_end_all(UNC_KIND_CONTEXT, NULL);
    memset(devices, 0, sizeof devices);
}

void unc_devices_stop(void) {
    unc_handle_end_all(UNC_KIND_CONTEXT, free);
}

static unc_status check_device(int64_t device, const char *name) {
    UNC_TRY(unc_runtime_ready());
    if (device >= 0 && device < unc_settings.devices) {
        return UNC_OK;
    }
    return unc_fail(UNC_DEVICE,
                    "%s is %" PRId64 "; the devices are 0 to %d (UNCANNY_DEVICES sets how many)",
                    name, device, unc_settings.devices - 1);
}

unc_status unc_device_check(int64_t device, const char *name) {
    UNC_HOLD_LOCK;
    return check_device(device, name);
}

unc_status unc_context_current(struct unc_context **context) {
    UNC_TRY(unc_runtime_ready());
    *context = unc_handle_peek(UNC_KIND_CONTEXT, current);
    if (*context) {
        return UNC_OK;
    }
    return unc_fail(UNC_NO_CONTEXT,
                    "thread %ld has no context%s; each thread calls aclrtSetDevice or "
                    "aclrtSetCurrentContext first",
                    syscall(SYS_gettid), current ? ", as its last one was destroyed" : "");
}

static unc_status new_context(struct unc_context **made, int device) {
    struct unc_context *context = malloc(sizeof *context);
    void *handle = context ? unc_handle_new(UNC_KIND_CONTEXT, context) : NULL;
    if (!handle) {
        free(context);
        return unc_fail(UNC_NO_MEMORY, "the host has no memory for another context");
    }
    *context = (struct unc_context){handle, device, NULL};
    unc_status status = unc_stream_new(&context->default_stream, context);
    if (status != UNC_OK) {
        unc_handle_end(UNC_KIND_CONTEXT, handle);
        free(context);
        return status;
    }
    *made = context;
    return UNC_OK;
}

unc_status unc_device_set(int32_t device) {
    UNC_HOLD_LOCK;
    UNC_TRY(check_device(device, "deviceId"));
    if (!devices[device].default_context) {
        UNC_TRY(new_context(&devices[device].default_context, device));
    }
    devices[device].users++;
    devices[device].reset_at = NULL;
    current = devices[device].default_context->handle;
    return UNC_OK;
}

/* The last reset only waits. Objects and bindings stay, since ggml goes on using both. */
unc_status unc_device_reset(int32_t device) {
    UNC_HOLD_LOCK;
    UNC_TRY(check_device(device, "deviceId"));
    if (unc_is_checking() && devices[device].users > 0) {
        devices[device].reset_at = unc_place_here();
    }
    if (devices[device].users > 1) {
        devices[device].users--;
        return UNC_OK;
    }
    devices[device].users = 0;
    return unc_streams_finish(device);
}

/* A context of the user's own keeps its device. */
void unc_device_note_use(int device, const void *context, const char *what) {
    struct device *used = &devices[device];
    if (!used->reset_at || used->default_context->handle != (context ? context : current)) {
        return;
    }
    if (used->users == 0) {
        unc_check_after_reset(what, device, used->reset_at);
    } else {
        unc_check_after_early_reset(what, device, used->reset_at);
        used->reset_at = NULL; /* the first use says it all */
    }
}

unc_status unc_device_synchronize(void) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    return unc_streams_finish(context->device);
}

static unc_status reach(int device, int peer, bool enable, bool *possible) {
    const int *gpu = unc_settings.gpu;
    *possible = true;
    return gpu[device] == gpu[peer]
               ? UNC_OK
               : unc_accelerator->reach(gpu[device], gpu[peer], enable, possible);
}

unc_status unc_device_can_reach(int32_t device, int32_t peer, bool *possible) {
    UNC_HOLD_LOCK;
    UNC_TRY(check_device(device, "deviceId"));
    UNC_TRY(check_device(peer, "peerDeviceId"));
    return reach(device, peer, false, possible);
}

unc_status unc_device_enable_peer(int32_t peer) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(unc_context_current(&context));
    UNC_TRY(check_device(peer, "peerDeviceId"));
    bool possible;
    UNC_TRY(reach(context->device, peer, true, &possible));
    if (!possible) {
        return unc_fail(UNC_UNSUPPORTED,
                        "peerDeviceId is %d, whose GPU that of device %d cannot reach; copy the "
                        "memory instead",
                        peer, context->device);
    }
    devices[context->device].peers |= 1U << peer;
    return UNC_OK;
}

bool unc_device_reaches(int device, int owner) {
    return device == owner || (devices[device].peers >> owner & 1);
}

unc_status unc_context_create(void **handle, int32_t device) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(check_device(device, "deviceId"));
    UNC_TRY(new_context(&context, device));
    current = *handle = context->handle;
    return UNC_OK;
}

static unc_status find_context(struct unc_context **context, void *handle) {
    UNC_TRY(unc_runtime_ready());
    *context = unc_handle_peek(UNC_KIND_CONTEXT, handle);
    if (*context) {
        return UNC_OK;
    }
    return unc_handle_refuse(UNC_KIND_CONTEXT, handle, "context") == UNC_NULL ? UNC_NULL
                                                                              : UNC_NO_CONTEXT;
}

unc_status unc_context_destroy(void *handle) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(find_context(&context, handle));
    if (context == devices[context->device].default_context) {
        return unc_fail(UNC_INVALID,
                        "context is the default context of device %d; only one from "
                        "aclrtCreateContext can be destroyed",
                        context->device);
    }
    free(unc_handle_end(UNC_KIND_CONTEXT, handle));
    return unc_streams_destroy(handle);
}

unc_status unc_context_set(void *handle) {
    UNC_HOLD_LOCK;
    struct unc_context *context;
    UNC_TRY(find_context(&context, handle));
    current = handle;
    return UNC_OK;
}

unc_status unc_context_get(struct unc_context *context) {
    UNC_HOLD_LOCK;
    struct unc_context *found;
    UNC_TRY(unc_context_current(&found));
    *context = *found;
    return UNC_OK;
}
