// The smallest useful Ascend C kernel, with a pipe, two queues and one tile for each block.
#include "kernel.h"

#include <kernel_operator.h>

using namespace AscendC;

namespace {

constexpr uint32_t BLOCKS = 8;

__global__ __aicore__ void relu(GM_ADDR x, GM_ADDR y, uint32_t length) {
    GlobalTensor<float> source;
    GlobalTensor<float> target;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(x) + GetBlockIdx() * length, length);
    target.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y) + GetBlockIdx() * length, length);
    const uint32_t bytes = length * sizeof(float);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 1, bytes);
    pipe.InitBuffer(outputs, 1, bytes);

    LocalTensor<float> in = inputs.AllocTensor<float>();
    DataCopy(in, source, length);
    inputs.EnQue(in);

    in = inputs.DeQue<float>();
    LocalTensor<float> out = outputs.AllocTensor<float>();
    Relu(out, in, length);
    outputs.EnQue(out);
    inputs.FreeTensor(in);

    out = outputs.DeQue<float>();
    DataCopy(target, out, length);
    outputs.FreeTensor(out);
}

} // namespace

void launch_relu(void *x, void *y, int64_t elements, aclrtStream stream) {
    const auto length = static_cast<uint32_t>(elements / BLOCKS);
    // What `uncanny cc` makes of relu<<<BLOCKS, nullptr, stream>>>(x, y, length).
    auto launch = UNCANNY_LAUNCH(relu)(BLOCKS, nullptr, stream);
    launch(static_cast<GM_ADDR>(x), static_cast<GM_ADDR>(y), length);
}
