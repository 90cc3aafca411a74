/* Calls into each of the runtime's vendor-named libraries, and prints "0 0 3". */
#include <stdio.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_relu.h"

int main(void) {
    float values[] = {-1, 0, 3};
    const int64_t dims[] = {3};
    void *data = NULL;
    uint64_t workspace_size = 0;
    aclOpExecutor *executor = NULL;

    if (aclInit(NULL) || aclrtSetDevice(0) ||
        aclrtMalloc(&data, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemcpy(data, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE)) {
        return 1;
    }
    aclTensor *x = aclCreateTensor(dims, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, dims, 1, data);
    if (aclnnReluGetWorkspaceSize(x, x, &workspace_size, &executor) ||
        aclnnRelu(NULL, workspace_size, executor, NULL) || aclrtSynchronizeStream(NULL) ||
        aclrtMemcpy(values, sizeof values, data, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST)) {
        return 1;
    }
    printf("%g %g %g\n", values[0], values[1], values[2]);
    return aclDestroyTensor(x) || aclrtFree(data) || aclrtResetDevice(0) || aclFinalize();
}
