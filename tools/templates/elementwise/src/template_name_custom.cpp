// y = TEMPLATE_FORMULA. Each block moves its range through the unified buffer, a tile at a time.
#include "kernel.h"

using namespace AscendC;

template <typename T> class Kernel {
public:
    __aicore__ inline Kernel(GM_ADDR x, GM_ADDR y, const Tiling &tiling) : tiling_(tiling) {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x), tiling.totalLength);
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y), tiling.totalLength);
        pipe_.InitBuffer(inputs_, BUFFER_COUNT, tiling.tileLength * sizeof(T));
        pipe_.InitBuffer(outputs_, BUFFER_COUNT, tiling.tileLength * sizeof(T));
    }

    __aicore__ inline void Process() {
        uint64_t begin = GetBlockIdx() * tiling_.blockLength;
        uint64_t end = min(begin + tiling_.blockLength, tiling_.totalLength);
        for (uint64_t offset = begin; offset < end; offset += tiling_.tileLength) {
            auto length = static_cast<uint32_t>(min(end - offset, uint64_t{tiling_.tileLength}));
            CopyIn(offset, length);
            Compute(length);
            CopyOut(offset, length);
        }
    }

private:
    // DataCopy moves only multiples of 32 bytes. DataCopyPad moves any number.
    __aicore__ inline static DataCopyExtParams Burst(uint32_t length) {
        return {1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(uint64_t offset, uint32_t length) {
        LocalTensor<T> x = inputs_.AllocTensor<T>();
        DataCopyPad(x, x_[offset], Burst(length), DataCopyPadExtParams<T>{false, 0, 0, 0});
        inputs_.EnQue(x);
    }

    __aicore__ inline void Compute(uint32_t length) {
        LocalTensor<T> x = inputs_.DeQue<T>();
        LocalTensor<T> y = outputs_.AllocTensor<T>();
        TEMPLATE_INSTRUCTION(y, x, length);
        outputs_.EnQue(y);
        inputs_.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint64_t offset, uint32_t length) {
        LocalTensor<T> y = outputs_.DeQue<T>();
        DataCopyPad(y_[offset], y, Burst(length));
        outputs_.FreeTensor(y);
    }

    Tiling tiling_;
    TPipe pipe_;
    TQue<TPosition::VECIN, BUFFER_COUNT> inputs_;
    TQue<TPosition::VECOUT, BUFFER_COUNT> outputs_;
    GlobalTensor<T> x_, y_;
};

extern "C" __global__ __aicore__ void template_name_custom(GM_ADDR x, GM_ADDR y, Tiling tiling) {
    if (tiling.elementBytes == sizeof(half)) {
        Kernel<half>(x, y, tiling).Process();
    } else {
        Kernel<float>(x, y, tiling).Process();
    }
}
