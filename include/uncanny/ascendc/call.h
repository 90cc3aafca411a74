/* How an instruction learns the line that called it. Its last parameter is
 *     const uncanny::Call &call = uncanny::Call("Name")
 * and an instruction that is built on others passes `call` on, so a message names the user's. */
#ifndef UNCANNY_ASCENDC_CALL_H
#define UNCANNY_ASCENDC_CALL_H

#if __cplusplus < 201703L
#error "Ascend C needs C++17: compile with -std=c++17 or later"
#endif

#include "core.h"

namespace uncanny {

/* Not an aggregate, and explicit, so that no argument of the user's can turn into one. */
struct Call : uncannyCall {
    explicit constexpr Call(const char *instruction, const char *path = __builtin_FILE(),
                            int number = __builtin_LINE())
        : uncannyCall{instruction, path, number} {}
};

/* A parameter that takes no part in deduction, so that any convertible argument fits. */
template <typename T> struct Identity { using Type = T; };
template <typename T> using Plain = typename Identity<T>::Type;

} // namespace uncanny

#endif
