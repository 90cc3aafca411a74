/* Printing and assertions in a kernel. Output goes to the program's stdout as each block runs. */
#ifndef UNCANNY_ASCENDC_DEBUG_H
#define UNCANNY_ASCENDC_DEBUG_H

#include <assert.h>
#include <stdio.h>

#include "system.h"

namespace uncanny {

template <typename T> auto printable(T value) {
    if constexpr (isFloat16<T>) {
        return static_cast<double>(value);
    } else if constexpr (std::is_same_v<T, RegisterName>) {
        return static_cast<int64_t>(value);
    } else {
        return value;
    }
}

/* The formats are the user's own literals, one call further out. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

template <typename... A> int print(const char *format, A... arguments) {
    return ::printf(format, printable(arguments)...);
}

template <typename... A>
[[noreturn]] void failAssertion(const Call &call, const char *text, const char *format = "",
                                A... arguments) {
    char words[256];
    snprintf(words, sizeof words, format, printable(arguments)...);
    uncannyKernelFault(&call, "%s does not hold%s%s", text, words[0] ? ": " : "", words);
}

#pragma GCC diagnostic pop

} // namespace uncanny

namespace AscendC {

/* As a template it beats the C library's wherever both are visible and there is an argument. */
template <typename... A> inline int printf(const char *format, A... arguments) {
    return uncanny::print(format, arguments...);
}
template <typename... A> inline void PRINTF(const char *format, A... arguments) {
    uncanny::print(format, arguments...);
}

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t *extents) : shapeDim(rank < 8 ? rank : 8) {
        for (int axis = 0; axis < shapeDim; axis++) {
            shape[axis] = extents[axis];
        }
    }
    uint8_t shapeDim = 0;
    uint32_t shape[8] = {};
};

template <typename T>
inline void DumpTensor(const LocalTensor<T> &tensor, uint32_t desc, uint32_t count,
                       const ShapeInfo &shape = {},
                       const uncanny::Call &call = uncanny::Call("DumpTensor")) {
    uncannyKernelDump(&call, uncannyLocalAt(&call, tensor.place(), count * sizeof(T)),
                      uncanny::typeOf<T>(), count,
                      shape.shapeDim ? shape.shape[shape.shapeDim - 1] : 0, desc);
}
template <typename T>
inline void DumpTensor(const GlobalTensor<T> &tensor, uint32_t desc, uint32_t count,
                       const ShapeInfo &shape = {},
                       const uncanny::Call &call = uncanny::Call("DumpTensor")) {
    uncannyKernelDump(&call, uncannyGlobalAt(&call, tensor.place(), count * sizeof(T), false),
                      uncanny::typeOf<T>(), count,
                      shape.shapeDim ? shape.shape[shape.shapeDim - 1] : 0, desc);
}

[[noreturn]] inline void Trap(const uncanny::Call &call = uncanny::Call("Trap")) {
    uncannyKernelFault(&call, "the kernel stopped itself");
}

} // namespace AscendC

/* A condition, then perhaps a format and its arguments. */
#define UNCANNY_ASSERT(name, text, condition, ...)                                                 \
    ((condition) ? void() : ::uncanny::failAssertion(::uncanny::Call(name), text, ##__VA_ARGS__))
#define ascendc_assert(condition, ...)                                                             \
    UNCANNY_ASSERT("ascendc_assert", #condition, condition, ##__VA_ARGS__)

#ifndef ASSERT
#define ASSERT(condition) UNCANNY_ASSERT("ASSERT", #condition, condition)
#endif

/* The C library's would end the whole program, and takes no message. */
#undef assert
#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(condition, ...) UNCANNY_ASSERT("assert", #condition, condition, ##__VA_ARGS__)
#endif

#endif
