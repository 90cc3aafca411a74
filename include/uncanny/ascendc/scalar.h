/* The instructions of the scalar unit: conversions, and work on the bits of a word. */
#ifndef UNCANNY_ASCENDC_SCALAR_H
#define UNCANNY_ASCENDC_SCALAR_H

#include "vector_elementwise.h"

namespace AscendC {

/* Rounds and saturates as Cast does. */
template <typename From, typename To, RoundMode mode>
To ScalarCast(From value, const uncanny::Call &call = uncanny::Call("ScalarCast")) {
    UNCANNY_TAKES(ScalarCast, isFloatingOrInt16Or32, From);
    UNCANNY_TAKES(ScalarCast, isFloatingOrInt16Or32, To);
    uint64_t bits = uncanny::compute(call, UNCANNY_CAST_SCALAR, mode, uncanny::repeated(0),
                                     {uncanny::scalar(To{}), uncanny::scalar(value)});
    return uncanny::load<To>(&bits);
}

template <typename T> constexpr float ToFloat(T value) {
    UNCANNY_TAKES(ToFloat, isFloating, T);
    return value;
}

constexpr bfloat16_t ToBfloat16(float value) {
    return value;
}

/* The position of the lowest bit that has this value, or -1. */
template <int bit> constexpr int64_t ScalarGetSFFValue(uint64_t word) {
    static_assert(bit == 0 || bit == 1, "a bit is 0 or 1");
    return __builtin_ffsll(static_cast<long long>(bit ? word : ~word)) - 1;
}

template <int bit> constexpr int64_t ScalarGetCountOfValue(uint64_t word) {
    static_assert(bit == 0 || bit == 1, "a bit is 0 or 1");
    return __builtin_popcountll(bit ? word : ~word);
}

constexpr int64_t ScalarCountLeadingZero(uint64_t word) {
    return word ? __builtin_clzll(word) : 64;
}

} // namespace AscendC

/* The word with one bit cleared, and set. The vendor's compiler knows these in no namespace. */
constexpr uint64_t sbitset0(uint64_t word, int64_t position) {
    return word & ~(uint64_t{1} << (position & 63));
}

constexpr uint64_t sbitset1(uint64_t word, int64_t position) {
    return word | uint64_t{1} << (position & 63);
}

#endif
