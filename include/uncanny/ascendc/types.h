/* The element types, positions and constants that every instruction shares. */
#ifndef UNCANNY_ASCENDC_TYPES_H
#define UNCANNY_ASCENDC_TYPES_H

#include "call.h"
#include "half.h"
#include "qualifiers.h"

namespace AscendC {

/* Two to a byte, the first in the low bits. Only tensors hold it. */
struct int4b_t {
    uint8_t pair;
};

enum class TPosition : int32_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    MAX
};
using QuePosition = TPosition;

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint8_t ONE_REPEAT_HALF_SIZE = 128;
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t B16_BYTE_SIZE = 2;
constexpr uint8_t B32_BYTE_SIZE = 4;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr uint8_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr uint8_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr uint8_t B32_DATA_NUM_PER_REPEAT = 64;

} // namespace AscendC

/* The old name. Not an alias, since kernels add to it. */
namespace tik2 {
using namespace AscendC;
}

using AscendC::int4b_t;

namespace uncanny {

template <typename T>
inline constexpr int bitsOf = std::is_same_v<T, int4b_t> ? 4 : 8 * static_cast<int>(sizeof(T));

/* The aclDataType of an element type, or -1. */
template <typename T> constexpr int typeOf() {
    if constexpr (std::is_same_v<T, bool>) {
        return 12;
    } else if constexpr (std::is_integral_v<T>) {
        constexpr int bySize[2][4] = {{4, 7, 8, 10}, {2, 6, 3, 9}};
        return bySize[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
    } else {
        return std::is_same_v<T, float>        ? 0
               : std::is_same_v<T, half>       ? 1
               : std::is_same_v<T, double>     ? 11
               : std::is_same_v<T, bfloat16_t> ? 27
               : std::is_same_v<T, int4b_t>    ? 29
                                               : -1;
    }
}

} // namespace uncanny

#endif
