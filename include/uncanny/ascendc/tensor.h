/* Tensors are views: copying one copies no data, and a const one can still be written through.
 * Moving a view is never an error; only an access is checked. */
#ifndef UNCANNY_ASCENDC_TENSOR_H
#define UNCANNY_ASCENDC_TENSOR_H

#include "types.h"

namespace uncanny {

/* An index that knows its line, for operators, which can have no default argument. */
struct Index {
    template <typename T>
    Index(T index, const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : value(static_cast<int64_t>(index)), call("operator()", file, line) {}
    int64_t value;
    Call call;
};

/* In integers, since a view may stray outside its memory as long as it is not used there. */
template <typename T> inline char *advance(char *data, uint64_t elements) {
    uint64_t bytes = bitsOf<T> == 4 ? elements / 2 : elements * sizeof(T);
    return reinterpret_cast<char *>(reinterpret_cast<uintptr_t>(data) + bytes);
}

inline uncannyGlobal globalAt(const volatile void *address) {
    char *data = static_cast<char *>(const_cast<void *>(address));
    return {data, data};
}

/* Kernels read a scalar as another type than it was written, and at any address. */
template <typename T> inline T load(const void *address) {
    std::remove_cv_t<T> value;
    __builtin_memcpy(static_cast<void *>(&value), address, sizeof value);
    return value;
}

/* A value's first 8 bytes. */
template <typename T> inline uint64_t wordOf(const T &value) {
    uint64_t word = 0;
    __builtin_memcpy(&word, &value, sizeof value < sizeof word ? sizeof value : sizeof word);
    return word;
}

template <typename T> constexpr uncannyUse use(uncannyHow how) {
    return {how, typeOf<std::remove_cv_t<T>>()};
}

inline void note(uncannyNote what, const volatile void *address, const Call &call) {
    uncannyKernelNote(&call, what, reinterpret_cast<intptr_t>(address));
}

template <typename Action> struct Expression;

} // namespace uncanny

namespace AscendC {

template <typename T> class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    LocalTensor(uncannyLocal place, uint32_t bytes) : place_(place), bytes_(bytes) {}

    /* Computes `a + b` and the like into this tensor. */
    template <typename Action> void operator=(const uncanny::Expression<Action> &value) const {
        value.assignTo(*this);
    }
    LocalTensor operator[](uint32_t offset) const {
        char *data = uncanny::advance<T>(place_.data, offset);
        uint64_t moved = uint64_t{offset} * uncanny::bitsOf<T> / 8;
        return {{data, place_.buffer}, moved < bytes_ ? static_cast<uint32_t>(bytes_ - moved) : 0};
    }
    T &operator()(uncanny::Index index) const {
        return *static_cast<T *>(
            at(static_cast<uint32_t>(index.value), UNCANNY_REFER, 0, index.call));
    }
    T GetValue(uint32_t index, const uncanny::Call &call = uncanny::Call("GetValue")) const {
        return uncanny::load<T>(at(index, UNCANNY_GET, 0, call));
    }
    template <typename U>
    void SetValue(uint32_t index, U value,
                  const uncanny::Call &call = uncanny::Call("SetValue")) const {
        T element = static_cast<T>(value);
        __builtin_memcpy(at(index, UNCANNY_SET, uncanny::wordOf(element), call), &element,
                         sizeof element);
    }
    template <typename U> LocalTensor<U> ReinterpretCast() const { return {place_, bytes_}; }

    uint32_t GetSize() const { return bytes_ * 8 / uncanny::bitsOf<T>; }
    void SetSize(uint32_t count) { bytes_ = count * uncanny::bitsOf<T> / 8; }
    uint32_t GetLength() const { return bytes_; }
    void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
    T *GetPhyAddr(uint32_t offset = 0,
                  const uncanny::Call &call = uncanny::Call("GetPhyAddr")) const {
        uncanny::note(UNCANNY_NOTE_RAW_BUFFER, place_.buffer, call);
        return reinterpret_cast<T *>(uncanny::advance<T>(place_.data, offset));
    }

    /* What an instruction hands to the library. */
    uncannyLocal place() const { return place_; }

private:
    void *at(uint32_t index, uncannyHow how, uint64_t bits, const uncanny::Call &call) const {
        static_assert(uncanny::bitsOf<T> >= 8, "a 4-bit element has no address of its own");
        return uncannyLocalUse(&call, (*this)[index].place_, sizeof(T), uncanny::use<T>(how), bits);
    }

    uncannyLocal place_{};
    uint32_t bytes_ = 0;
};

enum class CacheMode {
    CACHE_MODE_DISABLE,
    CACHE_MODE_NORMAL,
    CACHE_MODE_LAST,
    CACHE_MODE_PERSISTENT = 4
};
enum class CacheRwMode { READ = 1, WRITE, RW };

template <typename T> class GlobalTensor {
public:
    using PrimType = T;

    GlobalTensor() = default;
    GlobalTensor(uncannyGlobal place, uint64_t count) : place_(place), count_(count) {}

    /* As on the chip, `count` bounds nothing: the allocation does. */
    void SetGlobalBuffer(T *buffer, uint64_t count = 0) {
        *this = {uncanny::globalAt(buffer), count};
    }
    GlobalTensor operator[](uint64_t offset) const {
        return {{uncanny::advance<T>(place_.data, offset), place_.origin},
                offset < count_ ? count_ - offset : 0};
    }
    T &operator()(uncanny::Index index) const {
        return *static_cast<T *>(
            at(static_cast<uint64_t>(index.value), UNCANNY_REFER, 0, index.call));
    }
    T GetValue(uint64_t index, const uncanny::Call &call = uncanny::Call("GetValue")) const {
        return uncanny::load<T>(at(index, UNCANNY_GET, 0, call));
    }
    void SetValue(uint64_t index, T value,
                  const uncanny::Call &call = uncanny::Call("SetValue")) const {
        __builtin_memcpy(at(index, UNCANNY_SET, uncanny::wordOf(value), call), &value,
                         sizeof value);
    }
    template <typename U> GlobalTensor<U> ReinterpretCast() const {
        return {place_, count_ * uncanny::bitsOf<T> / uncanny::bitsOf<U>};
    }

    uint64_t GetSize() const { return count_; }
    T *GetPhyAddr(uint64_t offset = 0) const {
        return reinterpret_cast<T *>(uncanny::advance<T>(place_.data, offset));
    }
    /* A hint that changes no result. */
    template <CacheRwMode = CacheRwMode::RW> void SetL2CacheHint(CacheMode) const {}

    /* What an instruction hands to the library. */
    uncannyGlobal place() const { return place_; }

private:
    void *at(uint64_t index, uncannyHow how, uint64_t bits, const uncanny::Call &call) const {
        static_assert(uncanny::bitsOf<T> >= 8, "a 4-bit element has no address of its own");
        return uncannyGlobalUse(&call, (*this)[index].place_, sizeof(T), uncanny::use<T>(how),
                                bits);
    }

    uncannyGlobal place_{};
    uint64_t count_ = 0;
};

} // namespace AscendC

#endif
