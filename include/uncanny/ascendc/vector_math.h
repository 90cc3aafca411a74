/* The mathematical functions that the vendor builds from several instructions. Here they need no
 * scratch tensor, so one that is given is left alone, and the template's flags change nothing.
 * Without a count they take the whole of the source. */
#ifndef UNCANNY_ASCENDC_VECTOR_MATH_H
#define UNCANNY_ASCENDC_VECTOR_MATH_H

#include "vector_elementwise.h"

namespace uncanny {

using Scratch = LocalTensor<uint8_t>;

/* An argument that is a tensor or a scalar. A scalar has no size of its own. */
template <typename T> struct Source {
    Source(const LocalTensor<T> &tensor) : value(operand(tensor)), size(tensor.GetSize()) {}
    template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
    Source(U number) : value(scalar<T>(number)), size(0) {}
    uncannyOperand value;
    uint32_t size;
};

} // namespace uncanny

namespace AscendC {

/* It is not in the manual, but DrivingSDK uses it. */
#ifndef PI
constexpr float PI = 3.14159265F;
#endif

#define UNCANNY_FUNCTION(Name, operation, mode)                                                    \
    template <typename T, bool = false, bool = false>                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t count,                 \
              const uncanny::Call &call = uncanny::Call(#Name)) {                                  \
        UNCANNY_TAKES(Name, isFloating, T);                                                        \
        uncanny::unary(call, operation, mode, uncanny::counted(count), dst, src, {});              \
    }                                                                                              \
    template <typename T, bool = false, bool = false>                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uncanny::Scratch &,      \
              int64_t count, const uncanny::Call &call = uncanny::Call(#Name)) {                   \
        Name(dst, src, count, call);                                                               \
    }                                                                                              \
    template <typename T, bool = false, bool = false>                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uncanny::Scratch & = {}, \
              const uncanny::Call &call = uncanny::Call(#Name)) {                                  \
        Name(dst, src, src.GetSize(), call);                                                       \
    }
UNCANNY_FUNCTION(Sigmoid, UNCANNY_SIGMOID, 0)
UNCANNY_FUNCTION(Tanh, UNCANNY_TANH, 0)
UNCANNY_FUNCTION(Gelu, UNCANNY_GELU, 0)
UNCANNY_FUNCTION(FasterGelu, UNCANNY_FASTER_GELU, 0)
UNCANNY_FUNCTION(Log, UNCANNY_LOG, 0)
UNCANNY_FUNCTION(Sin, UNCANNY_SIN, 0)
UNCANNY_FUNCTION(Cos, UNCANNY_COS, 0)
UNCANNY_FUNCTION(Tan, UNCANNY_TAN, 0)
UNCANNY_FUNCTION(Atan, UNCANNY_ATAN, 0)
UNCANNY_FUNCTION(Sign, UNCANNY_SIGN, 0)
UNCANNY_FUNCTION(Floor, UNCANNY_CAST, RoundMode::CAST_FLOOR)
UNCANNY_FUNCTION(Ceil, UNCANNY_CAST, RoundMode::CAST_CEIL)
UNCANNY_FUNCTION(Round, UNCANNY_CAST, RoundMode::CAST_RINT)
UNCANNY_FUNCTION(Trunc, UNCANNY_CAST, RoundMode::CAST_TRUNC)
#undef UNCANNY_FUNCTION

#define UNCANNY_FUNCTION_OF_TWO(Name, operation, set)                                              \
    template <typename T, bool = false>                                                            \
    void Name(const LocalTensor<T> &dst, const uncanny::Source<uncanny::Plain<T>> &src0,           \
              const uncanny::Source<uncanny::Plain<T>> &src1, int64_t count,                       \
              const uncanny::Call &call = uncanny::Call(#Name)) {                                  \
        UNCANNY_TAKES(Name, set, T);                                                               \
        uncanny::compute(call, operation, 0, uncanny::counted(count),                              \
                         {uncanny::operand(dst), src0.value, src1.value});                         \
    }                                                                                              \
    template <typename T, bool = false>                                                            \
    void Name(const LocalTensor<T> &dst, const uncanny::Source<uncanny::Plain<T>> &src0,           \
              const uncanny::Source<uncanny::Plain<T>> &src1, const uncanny::Scratch &,            \
              int64_t count, const uncanny::Call &call = uncanny::Call(#Name)) {                   \
        Name(dst, src0, src1, count, call);                                                        \
    }                                                                                              \
    template <typename T, bool = false>                                                            \
    void Name(const LocalTensor<T> &dst, const uncanny::Source<uncanny::Plain<T>> &src0,           \
              const uncanny::Source<uncanny::Plain<T>> &src1, const uncanny::Scratch & = {},       \
              const uncanny::Call &call = uncanny::Call(#Name)) {                                  \
        Name(dst, src0, src1, src0.value.isScalar ? src1.size : src0.size, call);                  \
    }
UNCANNY_FUNCTION_OF_TWO(Power, UNCANNY_POWER, isFloatingOrInt16Or32)
UNCANNY_FUNCTION_OF_TWO(Fmod, UNCANNY_FMOD, isFloating)
#undef UNCANNY_FUNCTION_OF_TWO

#define UNCANNY_CLAMP(Name, Instruction)                                                           \
    template <typename T, bool = false>                                                            \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, uncanny::Plain<T> bound,       \
              int64_t count, const uncanny::Call &call = uncanny::Call(#Name)) {                   \
        Instruction(dst, src, bound, count, call);                                                 \
    }                                                                                              \
    template <typename T, bool = false>                                                            \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uncanny::Scratch &,      \
              uncanny::Plain<T> bound, int64_t count,                                              \
              const uncanny::Call &call = uncanny::Call(#Name)) {                                  \
        Instruction(dst, src, bound, count, call);                                                 \
    }
UNCANNY_CLAMP(ClampMin, Maxs)
UNCANNY_CLAMP(ClampMax, Mins)
#undef UNCANNY_CLAMP

/* The second source is the gate: dst = src0 src1 sigmoid(beta src1). */
template <typename T, bool = false>
void SwiGLU(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
            float beta, int64_t count, const uncanny::Call &call = uncanny::Call("SwiGLU")) {
    UNCANNY_TAKES(SwiGLU, isFloating, T);
    uncanny::binary(call, UNCANNY_SWIGLU, uncanny::bitCast<uint32_t>(beta), uncanny::counted(count),
                    dst, src0, src1, {});
}

template <typename T, bool = false>
void SwiGLU(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
            float beta, const uncanny::Scratch &, int64_t count,
            const uncanny::Call &call = uncanny::Call("SwiGLU")) {
    SwiGLU(dst, src0, src1, beta, count, call);
}

template <typename T, bool = false>
void SwiGLU(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
            float beta, const uncanny::Scratch & = {},
            const uncanny::Call &call = uncanny::Call("SwiGLU")) {
    SwiGLU(dst, src0, src1, beta, src0.GetSize(), call);
}

} // namespace AscendC

#endif
