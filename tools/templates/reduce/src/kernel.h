// What the host and the kernel agree on.
#pragma once

#include "kernel_operator.h"

constexpr int BUFFER_COUNT = 2; // of each queue: one is filled while the other is used

// Lengths count elements. No tile crosses the end of a row.
struct Tiling {
    uint64_t rowLength;
    uint64_t tilesPerRow;
    uint64_t tileCount;
    uint64_t tilesPerBlock;
    uint32_t tileLength;
    uint32_t elementBytes;
};

// Adds the sum of each row of x to an element of y.
extern "C" __global__ __aicore__ void template_name_custom(GM_ADDR x, GM_ADDR y, Tiling tiling);
