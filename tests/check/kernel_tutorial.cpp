// A ReLU in the tutorials' dialect, on as many halves as the argument says. Its copies round their
// length down, so it is right only if each block's share is a multiple of 16.
#include <cstdlib>
#include <vector>

#include <kernel_operator.h>

using namespace AscendC;

constexpr uint32_t BLOCKS = 8;

__global__ __aicore__ void relu(const uint32_t *total, half *x, half *y) {
    uint32_t share = *total / GET_BLOCK_NUM();
    uint32_t start = share * GET_BLOCK_IDX();
    half values[256] = {};
    DataCopy<LocalTensor, GM_ADDR>(values, x + start, share / COPY_UNIT, 0, 0);
    for (uint32_t i = 0; i < share; i++) {
        values[i] = __hmax(values[i], half(0));
    }
    DataCopy<GM_ADDR, LocalTensor>(y + start, values, share / COPY_UNIT, 0, 0); // @store
}

int main(int argc, char **argv) {
    auto count = static_cast<uint32_t>(std::strtoul(argv[argc - 1], nullptr, 10));
    std::vector<half> values(count, half(1));
    size_t bytes = count * sizeof(half);
    uint32_t *total = nullptr;
    half *x = nullptr;
    half *y = nullptr;
    rtMalloc(&total, sizeof count, RT_MEMORY_HBM);
    rtMalloc(&x, bytes, RT_MEMORY_HBM);
    rtMalloc(&y, bytes, RT_MEMORY_HBM); // @allocated
    rtMemcpy(total, &count, sizeof count, RT_MEMCPY_HOST_TO_DEVICE);
    rtMemcpy(x, values.data(), bytes, RT_MEMCPY_HOST_TO_DEVICE);
    UNCANNY_LAUNCH(relu)(BLOCKS)(total, x, y);
    rtDeviceSynchronize();
    rtMemcpy(values.data(), y, bytes, RT_MEMCPY_DEVICE_TO_HOST); // @read
    rtFree(total);
    rtFree(x);
    return rtFree(y);
}
