/* The simplified dialect of the training-camp tutorials, which copies between raw pointers and an
 * array on the stack. No NPU accepts it. */
#ifndef UNCANNY_ASCENDC_TUTORIAL_H
#define UNCANNY_ASCENDC_TUTORIAL_H

#include "../../runtime/rt.h"
#include "system.h"

#define GET_BLOCK_IDX() static_cast<uint32_t>(::AscendC::GetBlockIdx())
#define GET_BLOCK_NUM() static_cast<uint32_t>(::AscendC::GetBlockNum())

/* As in CUDA, a NaN loses to a number. */
inline half __hmax(half a, half b) {
    return a > b || __builtin_isnan(static_cast<float>(b)) ? a : b;
}
inline half __hmin(half a, half b) {
    return a < b || __builtin_isnan(static_cast<float>(b)) ? a : b;
}

namespace AscendC {
/* Elements in one unit of this dialect's DataCopy. */
constexpr uint32_t COPY_UNIT = 16;
} // namespace AscendC

namespace uncanny {

/* Bytes that `units` cover, checked against the local side if that is an array. */
template <typename Local, typename T> size_t unitBytes(uint32_t units, const Call &call) {
    using Array = std::remove_reference_t<Local>;
    size_t bytes = size_t{units} * AscendC::COPY_UNIT * sizeof(T);
    if constexpr (std::extent_v<Array> != 0) {
        if (bytes > sizeof(Array)) {
            uncannyKernelFault(&call, "the copy covers %zu bytes, but the local array has %zu",
                               bytes, sizeof(Array));
        }
    }
    return bytes;
}

} // namespace uncanny

namespace AscendC {

/* There is one burst, so the two strides have nothing to separate. */
template <template <typename> class, typename, typename Local, typename T>
inline void DataCopy(Local &&dst, const T *src, uint32_t units, uint32_t /*srcStride*/,
                     uint32_t /*dstStride*/,
                     const uncanny::Call &call = uncanny::Call("DataCopy")) {
    T *local = dst;
    size_t bytes = uncanny::unitBytes<Local, T>(units, call);
    __builtin_memcpy(
        local,
        uncannyGlobalUse(&call, uncanny::globalAt(src), bytes, uncanny::use<T>(UNCANNY_LOAD), 0),
        bytes);
}
template <typename, template <typename> class, typename T, typename Local>
inline void DataCopy(T *dst, Local &&src, uint32_t units, uint32_t /*srcStride*/,
                     uint32_t /*dstStride*/,
                     const uncanny::Call &call = uncanny::Call("DataCopy")) {
    const T *local = src;
    size_t bytes = uncanny::unitBytes<Local, T>(units, call);
    __builtin_memcpy(
        uncannyGlobalUse(&call, uncanny::globalAt(dst), bytes, uncanny::use<T>(UNCANNY_STORE), 0),
        local, bytes);
}

} // namespace AscendC

template <typename T> inline rtError_t rtMalloc(T **memory, uint64_t size, rtMemType_t type) {
    void *address = nullptr;
    rtError_t status = rtMalloc(memory ? &address : nullptr, size, type, 0);
    if (memory && status == RT_ERROR_NONE) {
        *memory = static_cast<T *>(address);
    }
    return status;
}

inline rtError_t rtMemcpy(void *dst, const void *src, uint64_t count, rtMemcpyKind_t kind) {
    return rtMemcpy(dst, count, src, count, kind);
}

#endif
