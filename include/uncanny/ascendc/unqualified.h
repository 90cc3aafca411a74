/* Kernels call `ReduceSum<float>(...)` with neither `AscendC::` nor a using-directive. The vendor's
 * compiler, Clang and C++20 find it by its arguments; in C++17 GCC does so only once it has seen
 * some template of that name. These are such templates, and nothing can call them.
 *
 * Each makes a user's global type of the same name ambiguous, so plain words such as Add, Compare
 * and Relu are left out. */
#ifndef UNCANNY_ASCENDC_UNQUALIFIED_H
#define UNCANNY_ASCENDC_UNQUALIFIED_H

#if !defined(__clang__) && __cplusplus <= 201703L

namespace uncanny::unqualified {

struct Never;

#define UNCANNY_TEMPLATE(Name) template <Never *> void Name(Never &);
UNCANNY_TEMPLATE(AddRelu)
UNCANNY_TEMPLATE(Adds)
UNCANNY_TEMPLATE(ArithProgression)
UNCANNY_TEMPLATE(Axpy)
UNCANNY_TEMPLATE(BlockReduceMax)
UNCANNY_TEMPLATE(BlockReduceMin)
UNCANNY_TEMPLATE(BlockReduceSum)
UNCANNY_TEMPLATE(Brcb)
UNCANNY_TEMPLATE(BroadCast)
UNCANNY_TEMPLATE(Cast)
UNCANNY_TEMPLATE(ClampMax)
UNCANNY_TEMPLATE(ClampMin)
UNCANNY_TEMPLATE(CompareScalar)
UNCANNY_TEMPLATE(CreateVecIndex)
UNCANNY_TEMPLATE(DataCopy)
UNCANNY_TEMPLATE(DataCopyPad)
UNCANNY_TEMPLATE(Duplicate)
UNCANNY_TEMPLATE(GatherMask)
UNCANNY_TEMPLATE(Maxs)
UNCANNY_TEMPLATE(Mins)
UNCANNY_TEMPLATE(MrgSort)
UNCANNY_TEMPLATE(MulAddDst)
UNCANNY_TEMPLATE(Muls)
UNCANNY_TEMPLATE(PairReduceSum)
UNCANNY_TEMPLATE(ReduceMax)
UNCANNY_TEMPLATE(ReduceMin)
UNCANNY_TEMPLATE(ReduceSum)
UNCANNY_TEMPLATE(RepeatReduceSum)
UNCANNY_TEMPLATE(ShiftLeft)
UNCANNY_TEMPLATE(ShiftRight)
UNCANNY_TEMPLATE(Sort32)
UNCANNY_TEMPLATE(WholeReduceMax)
UNCANNY_TEMPLATE(WholeReduceMin)
UNCANNY_TEMPLATE(WholeReduceSum)
#undef UNCANNY_TEMPLATE

} // namespace uncanny::unqualified

using namespace uncanny::unqualified;

#endif

#endif
