/* Copies, and the atomic mode that makes one combine with global memory. The parameter structs have
 * constructors of exact length, since a braced list picks its overload by its number of fields. */
#ifndef UNCANNY_ASCENDC_COPY_H
#define UNCANNY_ASCENDC_COPY_H

#include "system.h"

namespace uncanny {

/* Wraps round as on the chip, and tells the checker if it does. */
constexpr uint16_t field16(int64_t value, const Call &call) {
    if (!__builtin_is_constant_evaluated() && (value < 0 || value > UINT16_MAX)) {
        uncannyKernelNote(&call, UNCANNY_NOTE_WRAPPED_FIELD, value);
    }
    return static_cast<uint16_t>(value);
}

} // namespace uncanny

namespace AscendC {

struct DataCopyParams {
    constexpr DataCopyParams() = default;
    constexpr DataCopyParams(int64_t count, int64_t length, int64_t srcGap, int64_t dstGap,
                             const uncanny::Call &call = uncanny::Call("DataCopyParams"))
        : blockCount(uncanny::field16(count, call)), blockLen(uncanny::field16(length, call)),
          srcStride(uncanny::field16(srcGap, call)), dstStride(uncanny::field16(dstGap, call)) {}
    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    uint16_t srcStride = 0;
    uint16_t dstStride = 0;
};

struct DataCopyExtParams {
    constexpr DataCopyExtParams() = default;
    constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t srcGap, uint32_t dstGap,
                                uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap), rsv(reserved) {
    }
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T> struct DataCopyPadExtParams {
    constexpr DataCopyPadExtParams() = default;
    constexpr DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue{};
};

/* Its value is the element's bits. */
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

} // namespace AscendC

namespace uncanny {

/* The chip moves whole blocks, and drops the rest of a count. But ggml's kernels load half a block
 * of 4-bit elements, so those are rounded up. */
template <typename T> uncannyCopy counted(uint32_t count, const Call &call) {
    if (bitsOf<T> != 4 && count * sizeof(T) % 32 != 0) {
        uncannyKernelNote(&call, UNCANNY_NOTE_RAGGED_COPY, static_cast<int64_t>(count * sizeof(T)));
    }
    uint64_t blocks = (uint64_t{count} * bitsOf<T> + (bitsOf<T> == 4 ? 255 : 0)) / 256;
    return {blocks * 32, 0, 0, 1, sizeof(T), typeOf<T>() + 1, 0, 0, nullptr};
}

/* The units are the bytes in one of blockLen, of srcStride and of dstStride. */
template <typename T, typename Params>
uncannyCopy bursts(const Params &params, uint64_t lengthUnit, uint64_t sourceUnit,
                   uint64_t targetUnit) {
    return {params.blockLen * lengthUnit,
            params.srcStride * sourceUnit,
            params.dstStride * targetUnit,
            params.blockCount,
            sizeof(T),
            typeOf<T>() + 1,
            0,
            0,
            nullptr};
}

template <typename T, typename Params, typename Padding>
uncannyCopy padded(const Params &params, const Padding &padding) {
    uncannyCopy copy = bursts<T>(params, 1, 1, 32);
    copy.left = padding.leftPadding * static_cast<uint32_t>(sizeof(T));
    copy.right = padding.rightPadding * static_cast<uint32_t>(sizeof(T));
    copy.filler = padding.isPad ? &padding.paddingValue : nullptr;
    return copy;
}

inline void transfer(uncannyLocal to, uncannyGlobal from, const uncannyCopy &copy,
                     const Call &call) {
    uncannyCopyIn(&call, to, from, &copy);
}
inline void transfer(uncannyGlobal to, uncannyLocal from, const uncannyCopy &copy,
                     const Call &call) {
    uncannyCopyOut(&call, to, from, &copy);
}
inline void transfer(uncannyLocal to, uncannyLocal from, const uncannyCopy &copy,
                     const Call &call) {
    uncannyCopyWithin(&call, to, from, &copy);
}

} // namespace uncanny

namespace AscendC {

#define UNCANNY_DATA_COPY(Target, Source)                                                          \
    template <typename T>                                                                          \
    inline void DataCopy(const Target<T> &dst, const Source<T> &src, uint32_t count,               \
                         const uncanny::Call &call = uncanny::Call("DataCopy")) {                  \
        uncanny::transfer(dst.place(), src.place(), uncanny::counted<T>(count, call), call);       \
    }                                                                                              \
    template <typename T>                                                                          \
    inline void DataCopy(const Target<T> &dst, const Source<T> &src, const DataCopyParams &params, \
                         const uncanny::Call &call = uncanny::Call("DataCopy")) {                  \
        uncanny::transfer(dst.place(), src.place(), uncanny::bursts<T>(params, 32, 32, 32), call); \
    }
UNCANNY_DATA_COPY(LocalTensor, GlobalTensor)
UNCANNY_DATA_COPY(GlobalTensor, LocalTensor)
UNCANNY_DATA_COPY(LocalTensor, LocalTensor)
#undef UNCANNY_DATA_COPY

template <typename T>
inline void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
                        const DataCopyExtParams &params, const DataCopyPadExtParams<T> &padding,
                        const uncanny::Call &call = uncanny::Call("DataCopyPad")) {
    uncanny::transfer(dst.place(), src.place(), uncanny::padded<T>(params, padding), call);
}
template <typename T>
inline void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src,
                        const DataCopyParams &params, const DataCopyPadParams &padding,
                        const uncanny::Call &call = uncanny::Call("DataCopyPad")) {
    static_assert(sizeof(T) <= sizeof padding.paddingValue);
    uncanny::transfer(dst.place(), src.place(), uncanny::padded<T>(params, padding), call);
}
template <typename T>
inline void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
                        const DataCopyExtParams &params,
                        const uncanny::Call &call = uncanny::Call("DataCopyPad")) {
    uncanny::transfer(dst.place(), src.place(), uncanny::bursts<T>(params, 1, 32, 1), call);
}
template <typename T>
inline void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src,
                        const DataCopyParams &params,
                        const uncanny::Call &call = uncanny::Call("DataCopyPad")) {
    uncanny::transfer(dst.place(), src.place(), uncanny::bursts<T>(params, 1, 32, 1), call);
}

template <typename T>
inline void InitGlobalMemory(const GlobalTensor<T> &dst, uint64_t count, uncanny::Plain<T> value,
                             const uncanny::Call &call = uncanny::Call("InitGlobalMemory")) {
    size_t bytes = count < SIZE_MAX / sizeof(T) ? count * sizeof(T) : SIZE_MAX;
    char *data = static_cast<char *>(
        uncannyGlobalUse(&call, dst.place(), bytes, uncanny::use<T>(UNCANNY_STORE), 0));
    for (size_t done = 0; done < bytes; done += sizeof(T)) {
        __builtin_memcpy(data + done, &value, sizeof value);
    }
}
template <typename T>
inline void InitOutput(const GlobalTensor<T> &dst, uint32_t count, uncanny::Plain<T> value = T{},
                       const uncanny::Call &call = uncanny::Call("InitOutput")) {
    InitGlobalMemory(dst, count, value, call);
}

template <typename T>
inline void SetAtomicType(const uncanny::Call &call = uncanny::Call("SetAtomicType")) {
    static_assert(std::is_same_v<T, float> || uncanny::isFloat16<T> || std::is_same_v<T, int8_t> ||
                      std::is_same_v<T, int16_t> || std::is_same_v<T, int32_t>,
                  "atomics take float, half, bfloat16_t, int8_t, int16_t or int32_t");
    uncanny::set(UNCANNY_ATOMIC_TYPE, uncanny::typeOf<T>(), call);
}
inline void SetAtomicNone(const uncanny::Call &call = uncanny::Call("SetAtomicNone")) {
    uncanny::set(UNCANNY_ATOMIC, 0, call);
}
template <typename T>
inline void SetAtomicAdd(const uncanny::Call &call = uncanny::Call("SetAtomicAdd")) {
    SetAtomicType<T>(call);
    uncanny::set(UNCANNY_ATOMIC, 1, call);
}
template <typename T>
inline void SetAtomicMax(const uncanny::Call &call = uncanny::Call("SetAtomicMax")) {
    SetAtomicType<T>(call);
    uncanny::set(UNCANNY_ATOMIC, 2, call);
}
template <typename T>
inline void SetAtomicMin(const uncanny::Call &call = uncanny::Call("SetAtomicMin")) {
    SetAtomicType<T>(call);
    uncanny::set(UNCANNY_ATOMIC, 3, call);
}

} // namespace AscendC

#endif
