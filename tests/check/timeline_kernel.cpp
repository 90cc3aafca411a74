/* Launches a kernel twice. Each of 4 blocks copies 2048 bytes, through a buffer of 8192 or 4096. */
#include <acl/acl.h>
#include <kernel_operator.h>

using namespace AscendC;

constexpr uint32_t blocks = 4, count = 512;

__global__ __aicore__ void pass_on(GM_ADDR from, GM_ADDR to, uint32_t bufferBytes) {
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, bufferBytes);
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(from) + GetBlockIdx() * count);
    out.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(to) + GetBlockIdx() * count);
    LocalTensor<float> tile = queue.AllocTensor<float>();
    DataCopy(tile, in, count);
    queue.EnQue(tile);
    tile = queue.DeQue<float>();
    DataCopy(out, tile, count);
    queue.FreeTensor(tile);
}

int main() {
    constexpr size_t bytes = sizeof(float) * blocks * count;
    void *data = nullptr;
    if (aclInit(nullptr) || aclrtSetDevice(0) ||
        aclrtMalloc(&data, 2 * bytes, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemset(data, bytes, 0, bytes)) {
        return 1;
    }
    auto *from = static_cast<uint8_t *>(data);
    UNCANNY_LAUNCH(pass_on)(blocks, nullptr, nullptr)(from, from + bytes, 8192);
    UNCANNY_LAUNCH(pass_on)(blocks, nullptr, nullptr)(from, from + bytes, 4096);
    return aclrtSynchronizeDevice() || aclFinalize();
}
