/* The lower runtime's functions are ACL's, for a thread that may have no context yet. */
#include "runtime/rt.h"

#include "acl/acl.h"

static aclError enter(void) {
    aclrtContext context = NULL;
    return aclrtGetCurrentContext(&context) == ACL_SUCCESS ? ACL_SUCCESS : aclrtSetDevice(0);
}

rtError_t rtMalloc(void **devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId) {
    (void)type;
    (void)moduleId;
    aclError error = enter();
    return error ? error : aclrtMalloc(devPtr, size, ACL_MEM_MALLOC_HUGE_FIRST);
}

rtError_t rtFree(void *devPtr) {
    aclError error = enter();
    return error ? error : aclrtFree(devPtr);
}

rtError_t rtMemcpy(void *dst, uint64_t destMax, const void *src, uint64_t count,
                   rtMemcpyKind_t kind) {
    aclError error = enter();
    return error ? error : aclrtMemcpy(dst, destMax, src, count, (aclrtMemcpyKind)kind);
}

rtError_t rtDeviceSynchronize(void) {
    aclError error = enter();
    return error ? error : aclrtSynchronizeDevice();
}
