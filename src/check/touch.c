#include "check/touch.h"

void unc_touch(struct unc_work *work, const struct unc_toucher *by, const void *address,
               size_t bytes, bool write) {
    (void)work, (void)by, (void)address, (void)bytes, (void)write;
}

size_t unc_written_run(const void *address, size_t bytes, bool *written) {
    (void)address;
    *written = true;
    return bytes;
}

void unc_set_written(const void *address, size_t bytes) {
    (void)address, (void)bytes;
}

void unc_set_garbage(const struct unc_toucher *by, const void *address, size_t bytes) {
    (void)by, (void)address, (void)bytes;
}
