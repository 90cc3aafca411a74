#include "work.h"

#include <sched.h>
#include <stdlib.h>

#include <aclnnop/aclnn_relu.h>

static void wait_for_opening(void *barrier) {
    while (sem_wait(&((struct barrier *)barrier)->open) != 0) {
    }
}

void barrier_close(struct barrier *barrier, aclrtStream stream) {
    sem_init(&barrier->open, 0, 0);
    assert_ok(aclrtLaunchHostFunc(stream, wait_for_opening, barrier));
}

void barrier_open(struct barrier *barrier) {
    sem_post(&barrier->open);
}

int queue_relu(void *y, void *x, int64_t count, aclrtStream stream) {
    aclTensor *in = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, x);
    aclTensor *out = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, y);
    uint64_t size;
    aclOpExecutor *executor;
    int status = aclnnReluGetWorkspaceSize(in, out, &size, &executor);
    aclDestroyTensor(in);
    aclDestroyTensor(out);
    if (status == 0 && (status = aclnnRelu(NULL, size, executor, stream)) != 0) {
        aclDestroyAclOpExecutor(executor);
    }
    return status;
}

void *floats_new(int64_t count, float value) {
    float *host = malloc(count * sizeof *host);
    for (int64_t i = 0; i < count; i++) {
        host[i] = value;
    }
    void *device = device_new(host, count * sizeof *host);
    free(host);
    return device;
}

bool floats_are(const void *device, int64_t count, float value) {
    size_t bytes = count * sizeof(float);
    float *host = malloc(bytes);
    bool same = aclrtMemcpy(host, bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST) == 0;
    for (int64_t i = 0; same && i < count; i++) {
        same = host[i] == value;
    }
    free(host);
    return same;
}

bool is_reached(aclrtEvent event) {
    aclrtEventRecordedStatus status;
    assert_ok(aclrtQueryEventStatus(event, &status));
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

void poll_until_reached(aclrtEvent event) {
    while (!is_reached(event)) {
        sched_yield();
    }
}
