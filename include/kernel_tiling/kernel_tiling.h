/* The tilings that the host fills and an instruction reads. They are plain data, so they can be
 * copied to the device as bytes. */
#ifndef UNCANNY_KERNEL_TILING_H
#define UNCANNY_KERNEL_TILING_H

#include <stdint.h>

/* A product of M x Ka by Kb x N, cut among cores. The fields from depthA1 on plan the chip's inner
 * buffers; of them only isBias and iterateOrder change what a kernel sees. */
struct TCubeTiling {
    int32_t usedCoreNum;
    int32_t M, N, Ka, Kb;
    int32_t singleCoreM, singleCoreN, singleCoreK;
    int32_t baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN;
    int32_t isBias;
    int32_t transLength;
    int32_t iterateOrder; /* 0: tiles go down a column of tiles first; 1: along a row */
    int32_t shareMode, shareL1Size, shareL0CSize, shareUbSize;
    int32_t batchM, batchN, singleBatchM, singleBatchN;
    int32_t stepKa, stepKb;
    int32_t dbL0A, dbL0B, dbL0C;
    int32_t reserved; /* kernels copy tilings in words of 8 bytes */
};

struct UnPadTiling {
    uint32_t srcHeight, srcWidth;
};

#endif
