/* The instructions that move elements within the unified buffer and change none. */
#ifndef UNCANNY_ASCENDC_VECTOR_MOVE_H
#define UNCANNY_ASCENDC_VECTOR_MOVE_H

#include "../../kernel_tiling/kernel_tiling.h"
#include "vector_base.h"

namespace AscendC {

/* The offsets and the base are in bytes. */
template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, uint32_t base, int64_t count,
            const uncanny::Call &call = uncanny::Call("Gather")) {
    UNCANNY_TAKES(Gather, has16Or32Bits, T);
    uncanny::compute(call, UNCANNY_GATHER, 0, uncanny::counted(count),
                     {uncanny::operand(dst), uncanny::operand(src), uncanny::operand(offsets),
                      uncanny::figure(base)});
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &offsets, uint32_t base, uncanny::Mask mask,
            int64_t repeats, int64_t dstRepStride,
            const uncanny::Call &call = uncanny::Call("Gather")) {
    UNCANNY_TAKES(Gather, has16Or32Bits, T);
    uncanny::compute(call, UNCANNY_GATHER, 0, uncanny::masked<T, true>(mask, repeats),
                     {uncanny::operand(dst, 1, dstRepStride), uncanny::operand(src),
                      uncanny::operand(offsets, 1, 32 / sizeof(T)), uncanny::figure(base)});
}

struct GatherMaskParams {
    constexpr GatherMaskParams() = default;
    constexpr GatherMaskParams(int32_t src0Block, int32_t repeats, int32_t src0Repeat,
                               int32_t src1Repeat)
        : src0BlockStride(src0Block), repeatTimes(repeats), src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}

    int32_t src0BlockStride = 1, repeatTimes = 0;
    int32_t src0RepeatStride = 8, src1RepeatStride = 8;
};

} // namespace AscendC

namespace uncanny {

template <typename T>
uint64_t gatherMask(const Call &call, const AscendC::LocalTensor<T> &dst,
                    const AscendC::LocalTensor<T> &src, const uncannyOperand &pattern, bool counts,
                    uint32_t count, const AscendC::GatherMaskParams &strides) {
    UNCANNY_TAKES(GatherMask, has16Or32Bits, T);
    uncannyLanes lanes = counts ? counted(0) : repeated(0);
    lanes.repeats = strides.repeatTimes;
    return compute(call, UNCANNY_GATHER_MASK, 0, lanes,
                   {operand(dst), operand(src, strides.src0BlockStride, strides.src0RepeatStride),
                    pattern, figure(counts ? count : 256 / static_cast<uint32_t>(sizeof(T)))});
}

} // namespace uncanny

namespace AscendC {

template <typename T, typename U>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<U> &pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams &strides, uint64_t &kept,
                const uncanny::Call &call = uncanny::Call("GatherMask")) {
    kept =
        uncanny::gatherMask(call, dst, src, uncanny::operand(pattern, 1, strides.src1RepeatStride),
                            reduceMode, mask, strides);
}

template <typename T>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams &strides, uint64_t &kept,
                const uncanny::Call &call = uncanny::Call("GatherMask")) {
    kept = uncanny::gatherMask(call, dst, src, uncanny::figure(pattern), reduceMode, mask, strides);
}

/* Elements that Brcb reads in a repeat. */
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;

struct BrcbRepeatParams {
    constexpr BrcbRepeatParams() = default;
    constexpr BrcbRepeatParams(int32_t dstBlk, int32_t dstRep)
        : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    int32_t dstBlkStride = 1, dstRepStride = 8;
};

template <typename T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t repeats,
          const BrcbRepeatParams &strides, const uncanny::Call &call = uncanny::Call("Brcb")) {
    UNCANNY_TAKES(Brcb, has16Or32Bits, T);
    uncanny::compute(
        call, UNCANNY_BROADCAST_BLOCKS, 0, uncanny::repeated(repeats),
        {uncanny::operand(dst, strides.dstBlkStride, strides.dstRepStride), uncanny::operand(src)});
}

/* The vendor has spelt this name in two ways. The shapes alone say which axis grows. */
#define UNCANNY_BROADCAST_NAMED(Name)                                                              \
    template <typename T, int32_t rank, int32_t axis, bool = false>                                \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t *dstShape,      \
              const uint32_t *srcShape, const LocalTensor<uint8_t> & = {},                         \
              const uncanny::Call &call = uncanny::Call(#Name)) {                                  \
        UNCANNY_TAKES(Name, isElement, T);                                                         \
        static_assert((rank == 1 || rank == 2) && axis >= 0 && axis < rank,                        \
                      #Name " takes one or two axes");                                             \
        uncanny::compute(                                                                          \
            call, UNCANNY_BROADCAST, 0, uncanny::counted(0),                                       \
            {uncanny::operand(dst), uncanny::operand(src),                                         \
             uncanny::figure(rank == 2 ? dstShape[0] : 1), uncanny::figure(dstShape[rank - 1]),    \
             uncanny::figure(rank == 2 ? srcShape[0] : 1), uncanny::figure(srcShape[rank - 1])});  \
    }
UNCANNY_BROADCAST_NAMED(BroadCast)
UNCANNY_BROADCAST_NAMED(Broadcast)
#undef UNCANNY_BROADCAST_NAMED

struct UnPadParams {
    constexpr UnPadParams() = default;
    constexpr UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}

    uint16_t leftPad = 0, rightPad = 0;
};

template <typename T>
void UnPad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const UnPadParams &padding,
           const UnPadTiling &tiling, const uncanny::Call &call = uncanny::Call("UnPad")) {
    UNCANNY_TAKES(UnPad, has16Or32Bits, T);
    uncanny::compute(call, UNCANNY_UNPAD, 0, uncanny::counted(0),
                     {uncanny::operand(dst), uncanny::operand(src),
                      uncanny::figure(tiling.srcHeight), uncanny::figure(tiling.srcWidth),
                      uncanny::figure(padding.leftPad), uncanny::figure(padding.rightPad)});
}

template <typename T>
void UnPad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const UnPadParams &padding,
           const LocalTensor<uint8_t> &, const UnPadTiling &tiling,
           const uncanny::Call &call = uncanny::Call("UnPad")) {
    UnPad(dst, src, padding, tiling, call);
}

} // namespace AscendC

#endif
