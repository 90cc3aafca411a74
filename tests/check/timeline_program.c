/* Takes each of its arguments as a step. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <acl/acl.h>
#include <aclnnop/aclnn_relu.h>

enum { ROWS = 256, COLUMNS = 1024, BYTES = ROWS * COLUMNS * 4 };

static void must(int status) {
    if (status) {
        exit(EXIT_FAILURE);
    }
}

static aclTensor *tensor_at(void *data) {
    static const int64_t shape[] = {ROWS, COLUMNS};
    static const int64_t strides[] = {COLUMNS, 1};
    return aclCreateTensor(shape, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, shape, 2, data);
}

static void relu(aclTensor *in, aclTensor *out, aclrtStream stream) {
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    must(aclnnReluGetWorkspaceSize(in, out, &size, &executor));
    must(aclnnRelu(NULL, size, executor, stream));
}

/* A fill on one stream, and three operators that wait for it on another. */
static void work(void) {
    must(aclInit(NULL));
    must(aclrtSetDevice(0));
    aclrtStream streams[2];
    void *data[2];
    aclTensor *tensors[2];
    for (int i = 0; i < 2; i++) {
        must(aclrtCreateStream(&streams[i]));
        must(aclrtMalloc(&data[i], BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
        tensors[i] = tensor_at(data[i]);
    }
    aclrtEvent filled;
    must(aclrtCreateEvent(&filled));
    must(aclrtMemsetAsync(data[0], BYTES, 0, BYTES, streams[0]));
    must(aclrtRecordEvent(filled, streams[0]));
    must(aclrtStreamWaitEvent(streams[1], filled));
    for (int i = 0; i < 3; i++) {
        relu(tensors[0], tensors[1], streams[1]);
    }
    must(aclrtSynchronizeStream(streams[1]));
    aclDestroyTensor(tensors[0]);
    aclDestroyTensor(tensors[1]);
    must(aclFinalize());
}

/* They run at the same time. */
static void fork_workers(int count) {
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            work();
            exit(0);
        }
    }
    while (wait(NULL) > 0) {
    }
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "work") == 0) {
            work();
        } else if (strcmp(words[i], "fork") == 0) {
            fork_workers(2);
        } else if (strcmp(words[i], "system") == 0) {
            must(system(words[++i]));
        } else if (strcmp(words[i], "reuse") == 0) {
            int own = open(words[++i], O_WRONLY | O_CREAT, 0600);
            for (int file = 3; file < 32; file++) {
                dup2(own, file);
            }
            must(chdir("/"));
        } else {
            raise(SIGKILL);
        }
    }
    return 0;
}
