/* The 16-bit floats. They are trivial two-byte structs, since no built-in type exists on every
 * compiler. Narrowing rounds once, to nearest even. Arithmetic on two of a kind gives that kind;
 * any other mixture is done in float. */
#ifndef UNCANNY_ASCENDC_HALF_H
#define UNCANNY_ASCENDC_HALF_H

#include <stdint.h>
#include <type_traits>

namespace uncanny {

template <typename To, typename From> inline To bitCast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(static_cast<void *>(&to), &from, sizeof to);
    return to;
}

/* A double's bits, for constant expressions, which may not copy bytes. Subnormals become zero. */
constexpr uint64_t constantBits(double value) {
    if (__builtin_isnan(value)) {
        return UINT64_C(0x7ff8) << 48;
    }
    uint64_t sign = __builtin_copysign(1.0, value) < 0 ? UINT64_C(1) << 63 : 0;
    double size = sign ? -value : value;
    if (size < 0x1p-1022 || size > 0x1p1023) {
        return sign | (size > 1 ? UINT64_C(0x7ff) << 52 : 0);
    }
    uint64_t exponent = 1023;
    while (size >= 2) {
        size /= 2;
        exponent++;
    }
    while (size < 1) {
        size *= 2;
        exponent--;
    }
    return sign | exponent << 52 | static_cast<uint64_t>((size - 1) * 0x1p52);
}

/* Conversions for a format with this many fraction bits. */
template <int Fraction> struct Format16 {
    static constexpr int bias = (1 << (14 - Fraction)) - 1;
    static constexpr uint32_t infinity = (2 * bias + 1) << Fraction;

    static constexpr uint16_t narrow(double value) {
        uint64_t bits =
            __builtin_is_constant_evaluated() ? constantBits(value) : bitCast<uint64_t>(value);
        uint64_t sign = bits >> 48 & 0x8000;
        uint64_t size = bits & ~(UINT64_C(1) << 63);
        int exponent = static_cast<int>(size >> 52) - 1023 + bias;
        if (exponent > 2 * bias) {
            bool nan = size > UINT64_C(0x7ff) << 52;
            return static_cast<uint16_t>(sign | infinity | (nan ? 1U << (Fraction - 1) : 0));
        }
        if (exponent < -Fraction) {
            return static_cast<uint16_t>(sign);
        }
        /* A subnormal keeps its leading one, and loses more of its other bits. */
        uint64_t scaled = size & ((UINT64_C(1) << 52) - 1);
        scaled |= static_cast<uint64_t>(exponent > 0 ? exponent : 1) << 52;
        int shift = 52 - Fraction + (exponent > 0 ? 0 : 1 - exponent);
        scaled += (UINT64_C(1) << (shift - 1)) - 1 + (scaled >> shift & 1);
        return static_cast<uint16_t>(sign | scaled >> shift);
    }

    static constexpr float widen(uint16_t bits) {
        uint32_t size = bits & 0x7fffU;
        bool special = size >= infinity;
        if (!__builtin_is_constant_evaluated() && size >> Fraction != 0) {
            uint32_t rebias = (special ? 255 - (2 * bias + 1) : 127 - bias) << 23;
            return bitCast<float>((bits & 0x8000U) << 16 | ((size << (23 - Fraction)) + rebias));
        }
        double value = size == infinity ? __builtin_inf() : __builtin_nan("");
        if (!special) {
            uint32_t doublings = size >> Fraction ? (size >> Fraction) - 1 : 0;
            value = (size - (doublings << Fraction)) * (Fraction == 10 ? 0x1p-24 : 0x1p-133);
            for (; doublings > 0; doublings--) {
                value *= 2;
            }
        }
        return static_cast<float>(bits & 0x8000 ? -value : value);
    }
};

template <typename T>
using IfNumber = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int>;

} // namespace uncanny

struct half {
    uint16_t bits;

    half() = default;
    template <typename T, uncanny::IfNumber<T> = 0>
    constexpr half(T value) : bits(uncanny::Format16<10>::narrow(static_cast<double>(value))) {}
    explicit constexpr half(struct bfloat16_t value);
    constexpr operator float() const { return uncanny::Format16<10>::widen(bits); }
};

struct bfloat16_t {
    uint16_t bits;

    bfloat16_t() = default;
    template <typename T, uncanny::IfNumber<T> = 0>
    constexpr bfloat16_t(T value)
        : bits(uncanny::Format16<7>::narrow(static_cast<double>(value))) {}
    explicit constexpr bfloat16_t(half value) : bfloat16_t(static_cast<float>(value)) {}
    constexpr operator float() const { return uncanny::Format16<7>::widen(bits); }
};

constexpr half::half(bfloat16_t value) : half(static_cast<float>(value)) {}

namespace uncanny {
template <typename T>
inline constexpr bool isFloat16 = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <typename T> using IfFloat16 = std::enable_if_t<isFloat16<T>, int>;
} // namespace uncanny

/* Float has over twice the digits of either, so rounding its result again loses nothing. */
#define UNCANNY_FLOAT16_OPERATOR(op)                                                               \
    template <typename T, uncanny::IfFloat16<T> = 0> constexpr T operator op(T a, T b) {           \
        return T(static_cast<float>(a) op static_cast<float>(b));                                  \
    }                                                                                              \
    template <typename T, typename U, uncanny::IfFloat16<T> = 0>                                   \
    constexpr T &operator op##=(T &a, U b) {                                                       \
        return a = T(a op b);                                                                      \
    }
UNCANNY_FLOAT16_OPERATOR(+)
UNCANNY_FLOAT16_OPERATOR(-)
UNCANNY_FLOAT16_OPERATOR(*)
UNCANNY_FLOAT16_OPERATOR(/)
#undef UNCANNY_FLOAT16_OPERATOR

template <typename T, uncanny::IfFloat16<T> = 0> constexpr T operator-(T value) {
    value.bits ^= 0x8000;
    return value;
}

using float16_t = half;
using float32_t = float;

#endif
