// What the host and the kernel agree on.
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

struct Tiling {
    TCubeTiling cube;
    uint32_t elementBytes; // of a and b
};

extern "C" __global__ __aicore__ void template_name_custom(GM_ADDR a, GM_ADDR b, GM_ADDR c,
                                                           GM_ADDR workspace, Tiling tiling);
