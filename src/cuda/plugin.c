/* The plug-in's entry. */
#include <pthread.h>
#include <string.h>

#include "cuda/memory.h"
#include "cuda/queue.h"

__attribute__((visibility("default"))) unc_plug_in uncanny_plug_in;

const struct unc_accelerator *uncanny_plug_in(const struct unc_services *given) {
    static const struct unc_accelerator table = {
        .start = unc_cuda_start,
        .reach = unc_cuda_reach,
        .allocate = unc_cuda_allocate,
        .release = unc_cuda_release,
        .available = unc_cuda_available,
        .transfer_now = unc_cuda_transfer_now,
        .merge = unc_cuda_merge,
        .open = unc_cuda_open,
        .close = unc_cuda_close,
        .supports = unc_gpu_supports,
        .run = unc_cuda_run,
        .transfer = unc_cuda_transfer,
        .borrow = unc_cuda_borrow,
        .give_back = unc_cuda_give_back,
        .mark = unc_cuda_mark,
        .follow = unc_cuda_follow,
        .wait = unc_cuda_wait,
        .query = unc_cuda_query,
        .elapsed = unc_cuda_elapsed,
        .forget = unc_cuda_forget,
    };
    if (strcmp(given->version, UNC_VERSION) != 0) {
        return NULL;
    }
    unc_cuda_services = given;
    pthread_atfork(NULL, NULL, unc_cuda_note_fork);
    return &table;
}
