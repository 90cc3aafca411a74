// What the host and the kernel agree on.
#pragma once

#include "kernel_operator.h"

constexpr int BUFFER_COUNT = 2; // of each queue: one is filled while the other is used

// Lengths count elements.
struct Tiling {
    uint64_t totalLength;
    uint64_t blockLength; // of one block's range; the last range may be shorter
    uint32_t tileLength;  // of one buffer
    uint32_t elementBytes;
};

extern "C" __global__ __aicore__ void template_name_custom(GM_ADDR x, GM_ADDR y, Tiling tiling);
