/* Scalar helpers that kernels use without declaring. Many also define their own, so each of these
 * is written to lose against any other overload that fits. */
#ifndef UNCANNY_ASCENDC_HELPERS_H
#define UNCANNY_ASCENDC_HELPERS_H

/* These two put the float overloads of abs and sqrt in the global namespace. */
#include <math.h>
#include <stdlib.h>

#include "types.h"

namespace uncanny {

template <typename T>
inline constexpr bool isScalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || isFloat16<T>;

/* The type of A + B, but that two of a kind stay that kind. */
template <typename A, typename B>
using Common = std::enable_if_t<isScalar<A> && isScalar<B>,
                                std::conditional_t<std::is_same_v<A, B>, A, decltype(A() + B())>>;

/* A parameter that needs a conversion, which ranks below any built-in one. */
struct Whole {
    template <typename T, IfNumber<T> = 0>
    constexpr Whole(T number) : value(static_cast<int64_t>(number)) {}
    int64_t value;
};

/* The chip's helpers are 32 bits wide, so a result that they would cut short is refused. */
template <typename Result>
constexpr Result roundUp(Whole a, Whole b, bool multiply, const Call &call) {
    if (b.value == 0) {
        uncannyKernelFault(&call, "the divisor is 0");
    }
    int64_t result = (a.value + b.value - 1) / b.value * (multiply ? b.value : 1);
    if (result > UINT32_MAX || result < INT32_MIN) {
        uncannyKernelFault(&call, "the result, %lld, does not fit in 32 bits",
                           static_cast<long long>(result));
    }
    return static_cast<Result>(result);
}

} // namespace uncanny

/* The empty pack makes each less specialised than another template of two parameters. */
template <typename A, typename B, typename... None>
constexpr std::enable_if_t<sizeof...(None) == 0, uncanny::Common<A, B>> min(A a, B b, None...) {
    using T = uncanny::Common<A, B>;
    return static_cast<T>(b) < static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
}
template <typename A, typename B, typename... None>
constexpr std::enable_if_t<sizeof...(None) == 0, uncanny::Common<A, B>> max(A a, B b, None...) {
    using T = uncanny::Common<A, B>;
    return static_cast<T>(a) < static_cast<T>(b) ? static_cast<T>(b) : static_cast<T>(a);
}

namespace AscendC {

constexpr uint32_t AlignUp(uncanny::Whole a, uncanny::Whole b,
                           const uncanny::Call &call = uncanny::Call("AlignUp")) {
    return uncanny::roundUp<uint32_t>(a, b, true, call);
}
constexpr uint32_t Ceil(uncanny::Whole a, uncanny::Whole b,
                        const uncanny::Call &call = uncanny::Call("Ceil")) {
    return uncanny::roundUp<uint32_t>(a, b, false, call);
}
constexpr int32_t DivCeil(uncanny::Whole a, uncanny::Whole b,
                          const uncanny::Call &call = uncanny::Call("DivCeil")) {
    return uncanny::roundUp<int32_t>(a, b, false, call);
}

template <typename T, typename U> using IsSameType = std::is_same<T, U>;

struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
};

} // namespace AscendC

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#endif
