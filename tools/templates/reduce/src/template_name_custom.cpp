// Sums rows in float32. Several blocks may share a row, so each tile's sum is added atomically.
#include "kernel.h"

using namespace AscendC;

template <typename T> class Kernel {
public:
    __aicore__ inline Kernel(GM_ADDR x, GM_ADDR y, const Tiling &tiling) : tiling_(tiling) {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
        pipe_.InitBuffer(inputs_, BUFFER_COUNT, tiling.tileLength * sizeof(T));
        pipe_.InitBuffer(sums_, BUFFER_COUNT, sizeof(float));
        auto floatTileBytes = static_cast<uint32_t>(tiling.tileLength * sizeof(float));
        pipe_.InitBuffer(widened_, floatTileBytes);
        pipe_.InitBuffer(work_, floatTileBytes);
    }

    __aicore__ inline void Process() {
        uint64_t begin = GetBlockIdx() * tiling_.tilesPerBlock;
        uint64_t end = min(begin + tiling_.tilesPerBlock, tiling_.tileCount);
        SetAtomicAdd<float>();
        for (uint64_t tile = begin; tile < end; ++tile) {
            uint64_t row = tile / tiling_.tilesPerRow;
            uint64_t column = tile % tiling_.tilesPerRow * tiling_.tileLength;
            uint64_t length = min(tiling_.rowLength - column, uint64_t{tiling_.tileLength});
            CopyIn(row * tiling_.rowLength + column, static_cast<uint32_t>(length));
            Compute(static_cast<int32_t>(length));
            CopyOut(row);
        }
        SetAtomicNone();
    }

private:
    __aicore__ inline void CopyIn(uint64_t offset, uint32_t length) {
        LocalTensor<T> tile = inputs_.AllocTensor<T>();
        DataCopyExtParams burst{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
        DataCopyPad(tile, x_[offset], burst, DataCopyPadExtParams<T>{false, 0, 0, 0});
        inputs_.EnQue(tile);
    }

    __aicore__ inline void Compute(int32_t length) {
        LocalTensor<T> tile = inputs_.DeQue<T>();
        LocalTensor<float> sum = sums_.AllocTensor<float>();
        if constexpr (sizeof(T) == sizeof(half)) {
            Cast(widened_.Get<float>(), tile, RoundMode::CAST_NONE, length);
            PipeBarrier<PIPE_V>();
            ReduceSum(sum, widened_.Get<float>(), work_.Get<float>(), length);
        } else {
            ReduceSum(sum, tile, work_.Get<float>(), length);
        }
        sums_.EnQue(sum);
        inputs_.FreeTensor(tile);
    }

    __aicore__ inline void CopyOut(uint64_t row) {
        LocalTensor<float> sum = sums_.DeQue<float>();
        DataCopyPad(y_[row], sum, DataCopyExtParams{1, sizeof(float), 0, 0, 0});
        sums_.FreeTensor(sum);
    }

    Tiling tiling_;
    TPipe pipe_;
    TQue<TPosition::VECIN, BUFFER_COUNT> inputs_;
    TQue<TPosition::VECOUT, BUFFER_COUNT> sums_;
    TBuf<TPosition::VECCALC> widened_, work_;
    GlobalTensor<T> x_;
    GlobalTensor<float> y_;
};

extern "C" __global__ __aicore__ void template_name_custom(GM_ADDR x, GM_ADDR y, Tiling tiling) {
    if (tiling.elementBytes == sizeof(half)) {
        Kernel<half>(x, y, tiling).Process();
    } else {
        Kernel<float>(x, y, tiling).Process();
    }
}
