/* Comparing and selecting. A tensor of bits has one for each lane, lowest first, and no gap between
 * repeats: its element type and its strides do not matter. */
#ifndef UNCANNY_ASCENDC_VECTOR_SELECT_H
#define UNCANNY_ASCENDC_VECTOR_SELECT_H

#include "vector_elementwise.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <typename T, typename U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE mode, int64_t count, const uncanny::Call &call = uncanny::Call("Compare")) {
    UNCANNY_TAKES(Compare, isFloatingOrInt16Or32, T);
    uncanny::binary(call, UNCANNY_COMPARE, mode, uncanny::counted(count), dst, src0, src1, {});
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE mode, uncanny::Mask mask, int64_t repeats, const BinaryRepeatParams &strides,
             const uncanny::Call &call = uncanny::Call("Compare")) {
    UNCANNY_TAKES(Compare, isFloatingOrInt16Or32, T);
    uncanny::binary(call, UNCANNY_COMPARE, mode, uncanny::masked<T, isSetMask>(mask, repeats), dst,
                    src0, src1, strides);
}

template <typename T, typename U>
void CompareScalar(const LocalTensor<U> &dst, const LocalTensor<T> &src, uncanny::Plain<T> value,
                   CMPMODE mode, int64_t count,
                   const uncanny::Call &call = uncanny::Call("CompareScalar")) {
    UNCANNY_TAKES(CompareScalar, isFloatingOrInt16Or32, T);
    uncanny::unary(call, UNCANNY_COMPARE, mode, uncanny::counted(count), dst, src, {},
                   uncanny::scalar(value));
}

template <typename T, typename U, bool isSetMask = true>
void CompareScalar(const LocalTensor<U> &dst, const LocalTensor<T> &src, uncanny::Plain<T> value,
                   CMPMODE mode, uncanny::Mask mask, int64_t repeats,
                   const UnaryRepeatParams &strides,
                   const uncanny::Call &call = uncanny::Call("CompareScalar")) {
    UNCANNY_TAKES(CompareScalar, isFloatingOrInt16Or32, T);
    uncanny::unary(call, UNCANNY_COMPARE, mode, uncanny::masked<T, isSetMask>(mask, repeats), dst,
                   src, strides, uncanny::scalar(value));
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE mode, int64_t count,
            const uncanny::Call &call = uncanny::Call("Select")) {
    UNCANNY_TAKES(Select, has16Or32Bits, T);
    uncanny::binary(call, UNCANNY_SELECT, mode, uncanny::counted(count), dst, src0, src1, {},
                    uncanny::operand(bits));
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE mode, uncanny::Mask mask, int64_t repeats,
            const BinaryRepeatParams &strides,
            const uncanny::Call &call = uncanny::Call("Select")) {
    UNCANNY_TAKES(Select, has16Or32Bits, T);
    uncanny::binary(call, UNCANNY_SELECT, mode, uncanny::masked<T, isSetMask>(mask, repeats), dst,
                    src0, src1, strides, uncanny::operand(bits));
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src,
            uncanny::Plain<T> value, SELMODE mode, int64_t count,
            const uncanny::Call &call = uncanny::Call("Select")) {
    UNCANNY_TAKES(Select, has16Or32Bits, T);
    uncanny::compute(call, UNCANNY_SELECT, mode, uncanny::counted(count),
                     {uncanny::operand(dst), uncanny::operand(src), uncanny::scalar(value),
                      uncanny::operand(bits)});
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src,
            uncanny::Plain<T> value, SELMODE mode, uncanny::Mask mask, int64_t repeats,
            const BinaryRepeatParams &strides,
            const uncanny::Call &call = uncanny::Call("Select")) {
    UNCANNY_TAKES(Select, has16Or32Bits, T);
    uncanny::compute(call, UNCANNY_SELECT, mode, uncanny::masked<T, isSetMask>(mask, repeats),
                     {uncanny::operand(dst, strides.dstBlkStride, strides.dstRepStride),
                      uncanny::operand(src, strides.src0BlkStride, strides.src0RepStride),
                      uncanny::scalar(value), uncanny::operand(bits)});
}

} // namespace AscendC

#endif
