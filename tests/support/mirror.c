#include "support/mirror.h"

#include <stdlib.h>
#include <string.h>

#include <uncanny/uncanny.h>

enum { GUARD = 256, MOST_MIRRORS = 8 };

static struct mirror {
    char *host, *device;
    char *before; /* all of the device's allocation, as it was sent */
    size_t start, bytes;
} mirrors[MOST_MIRRORS];
static int mirror_count;

bool on_gpu(void) {
    const char *backend = NULL;
    assert_ok(uncannyGetSetting("backend", &backend));
    return backend && strcmp(backend, "cpu") != 0;
}

/* Tensors over the same bytes share a copy, so that work in place stays in place. */
static char *copy_of(char *host, size_t bytes) {
    struct mirror *mirror = mirrors;
    while (mirror < mirrors + mirror_count && (mirror->host != host || mirror->bytes != bytes)) {
        mirror++;
    }
    if (mirror == mirrors + mirror_count) {
        size_t start = GUARD + (uintptr_t)host % GUARD;
        char *before = malloc(start + bytes + GUARD);
        if (!before || ++mirror_count > MOST_MIRRORS) {
            abort();
        }
        memset(before, 0xff, start + bytes + GUARD); /* a NaN, should it be read */
        memcpy(before + start, host, bytes);
        *mirror =
            (struct mirror){host, device_new(before, start + bytes + GUARD), before, start, bytes};
    }
    return mirror->device + mirror->start;
}

aclTensor *tensor_over(aclDataType type, int rank, const int64_t *shape, const int64_t *strides,
                       const void *data) {
    int64_t size = (int64_t)aclDataTypeSize(type);
    int64_t below = 0, above = size, dense = 1;
    for (int axis = rank - 1; axis >= 0; dense *= shape[axis--]) {
        int64_t reach = (strides ? strides[axis] : dense) * (shape[axis] - 1) * size;
        *(reach < 0 ? &below : &above) += llabs(reach);
    }
    if (on_gpu() && dense > 0) {
        return tensor_new(type, rank, shape, strides,
                          copy_of((char *)data - below, below + above) + below);
    }
    aclTensor *tensor = uncannyBorrowTensor(shape, rank, type, strides, (void *)data);
    assert_non_null(tensor);
    return tensor;
}

/* Only changes come back, since two mirrors may hold some of the same bytes. */
void await_results(void) {
    assert_ok(aclrtSynchronizeStream(test_stream));
    while (mirror_count > 0) {
        struct mirror *mirror = &mirrors[--mirror_count];
        size_t end = mirror->start + mirror->bytes;
        char *after = malloc(end + GUARD);
        device_read(after, mirror->device, end + GUARD);
        assert_memory_equal(after, mirror->before, mirror->start);
        assert_memory_equal(after + end, mirror->before + end, GUARD);
        for (size_t i = mirror->start; i < end; i++) {
            if (after[i] != mirror->before[i]) {
                mirror->host[i - mirror->start] = after[i];
            }
        }
        assert_ok(aclrtFree(mirror->device));
        free(mirror->before);
        free(after);
    }
}
