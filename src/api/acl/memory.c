/* Exported: allocation, copies and fills. */
#include <acl/acl.h>

#include <stdlib.h>

#include "api/result.h"
#include "runtime/copy.h"
#include "runtime/memory.h"

/* The bytes that aclrtMalloc adds after rounding up, and aclrtMallocAlign32 does not. */
enum { SLACK = 32 };

static unc_status get_info(aclrtMemAttr attr, size_t *available, size_t *total) {
    UNC_TRY(unc_require(available, "free"));
    UNC_TRY(unc_require(total, "total"));
    if ((unsigned)attr > ACL_HBM_MEM_P2P_NORMAL) {
        return unc_fail(UNC_INVALID, "attr is %d; an aclrtMemAttr from 0 to %d is required", attr,
                        ACL_HBM_MEM_P2P_NORMAL);
    }
    return unc_memory_info(available, total);
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total) {
    return UNC_ACL(get_info(attr, free, total));
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    (void)policy;
    return UNC_ACL(devPtr ? unc_memory_allocate(devPtr, size, SLACK)
                          : unc_require(devPtr, "devPtr"));
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    (void)policy;
    return UNC_ACL(devPtr ? unc_memory_allocate(devPtr, size, 0) : unc_require(devPtr, "devPtr"));
}

aclError aclrtFree(void *devPtr) {
    return UNC_ACL(devPtr ? unc_memory_free(devPtr, false) : unc_require(devPtr, "devPtr"));
}

aclError aclrtMallocHost(void **hostPtr, size_t size) {
    return UNC_ACL(hostPtr ? unc_memory_allocate_pinned(hostPtr, size, 0)
                           : unc_require(hostPtr, "hostPtr"));
}

aclError aclrtFreeHost(void *hostPtr) {
    return UNC_ACL(hostPtr ? unc_memory_free(hostPtr, true) : unc_require(hostPtr, "hostPtr"));
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                     aclrtMemcpyKind kind) {
    return UNC_ACL(unc_copy_now(&(struct unc_copy){dst, destMax, src, count, (int)kind}));
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
    const struct unc_copy copy = {dst, destMax, src, count, (int)kind};
    size_t failed;
    return UNC_ACL(unc_copy_queue(&copy, 1, &failed, stream, UNC_SITE));
}

/* The attributes only say where the addresses are, which the table of allocations knows. */
aclError aclrtMemcpyBatchAsync(void **dsts, size_t *destMaxs, void **srcs, size_t *sizes,
                               size_t numBatches, aclrtMemcpyBatchAttr *attrs, size_t *attrsIndexes,
                               size_t numAttrs, size_t *failIndex, aclrtStream stream) {
    unc_enter(__func__, UNC_SITE);
    (void)attrs, (void)attrsIndexes, (void)numAttrs;
    const char *missing = !dsts ? "dsts" : !destMaxs ? "destMaxs" : !srcs ? "srcs" : "sizes";
    size_t failed = SIZE_MAX;
    struct unc_copy *copies = NULL;
    unc_status status;
    if (!dsts || !destMaxs || !srcs || !sizes) {
        status = unc_require(NULL, missing);
    } else if (numBatches == 0) {
        status = unc_fail(UNC_INVALID, "numBatches is 0; at least one copy is required");
    } else if (!(copies = calloc(numBatches, sizeof *copies))) {
        status = unc_fail(UNC_NO_MEMORY, "numBatches is %zu; the host has no memory for so many",
                          numBatches);
    } else {
        for (size_t i = 0; i < numBatches; i++) {
            copies[i] =
                (struct unc_copy){dsts[i], destMaxs[i], srcs[i], sizes[i], UNC_BY_ADDRESSES};
        }
        status = unc_copy_queue(copies, numBatches, &failed, stream, UNC_SITE);
    }
    free(copies);
    if (failed != SIZE_MAX) {
        unc_explain("in copy %zu, %s", failed, unc_pending());
    }
    if (failIndex) {
        *failIndex = failed;
    }
    return UNC_ACL(status);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count) {
    return UNC_ACL(unc_fill_now(&(struct unc_fill){devPtr, maxCount, (unsigned char)value, count}));
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
    const struct unc_fill fill = {devPtr, maxCount, (unsigned char)value, count};
    return UNC_ACL(unc_fill_queue(&fill, stream, UNC_SITE));
}
