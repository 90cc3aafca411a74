/* Operators on whole tensors: `dst = a + b` is Add(dst, a, b, dst.GetSize()), and `bits = a < b`
 * is Compare over a.GetSize(). Nothing is computed until the assignment. */
#ifndef UNCANNY_ASCENDC_VECTOR_OPERATORS_H
#define UNCANNY_ASCENDC_VECTOR_OPERATORS_H

#include "vector_select.h"

namespace uncanny {

/* A right operand that knows its line, since an operator can have no default argument. */
template <typename T> struct Located {
    Located(const LocalTensor<T> &value, const char *path = __builtin_FILE(),
            int number = __builtin_LINE())
        : tensor(value), file(path), line(number) {}
    LocalTensor<T> tensor;
    const char *file;
    int line;
};

/* What LocalTensor's assignment takes. */
template <typename Action> struct Expression { Action assignTo; };
template <typename Action> Expression(Action) -> Expression<Action>;

} // namespace uncanny

namespace AscendC {

#define UNCANNY_OPERATOR(symbol, Instruction, ...)                                                 \
    template <typename T>                                                                          \
    auto operator symbol(const LocalTensor<T> &a, const uncanny::Located<uncanny::Plain<T>> &b) {  \
        return uncanny::Expression{[a, b](const auto &dst) {                                       \
            Instruction(dst, a, b.tensor, __VA_ARGS__,                                             \
                        uncanny::Call("operator" #symbol, b.file, b.line));                        \
        }};                                                                                        \
    }
UNCANNY_OPERATOR(+, Add, dst.GetSize())
UNCANNY_OPERATOR(-, Sub, dst.GetSize())
UNCANNY_OPERATOR(*, Mul, dst.GetSize())
UNCANNY_OPERATOR(/, Div, dst.GetSize())
UNCANNY_OPERATOR(&, And, dst.GetSize())
UNCANNY_OPERATOR(|, Or, dst.GetSize())
UNCANNY_OPERATOR(<, Compare, CMPMODE::LT, a.GetSize())
UNCANNY_OPERATOR(>, Compare, CMPMODE::GT, a.GetSize())
UNCANNY_OPERATOR(==, Compare, CMPMODE::EQ, a.GetSize())
UNCANNY_OPERATOR(<=, Compare, CMPMODE::LE, a.GetSize())
UNCANNY_OPERATOR(>=, Compare, CMPMODE::GE, a.GetSize())
UNCANNY_OPERATOR(!=, Compare, CMPMODE::NE, a.GetSize())
#undef UNCANNY_OPERATOR

} // namespace AscendC

#endif
