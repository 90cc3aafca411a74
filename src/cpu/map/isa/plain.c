/* The kernels of the functions that come after the activations. Each has a form on f32 and, if it
 * can be whole, one on i64. Only sums and products are common enough for forms on 16-bit floats. */
#include "cpu/map/kernels.h"
#include "cpu/vec/vec.h"

#include "prim/formula/plain.h"
#include "prim/formula/whole.h"

VEC_INLINE void on_floats(enum unc_map_function function, unc_dtype type,
                          const struct unc_map_run *run) {
    const int inputs = unc_map_inputs(function);
    const struct unc_map_run own = *run; /* no store can change a copy, so it stays in registers */
    const float constants[] = {(float)own.constant[0].real, (float)own.constant[1].real,
                               (float)own.constant[2].real};
    const int64_t bytes = own.count * vec_size_of(type);
    /* Each turn takes one vector of f32, or a pair of the others. */
    for (int64_t at = 0; at < bytes; at += VEC_BYTES) {
        struct vec_pair in[UNC_MAP_INPUTS] = {0};
        VEC_UNROLL
        for (int i = 0; i < inputs; i++) {
            const char *from = own.data[1 + i] + at;
            vec_prefetch(from, own.ahead[1 + i]);
            in[i] = type == UNC_F32 ? (struct vec_pair){.first = vec_load(type, from)}
                                    : vec_load_pair(type, from);
        }
        struct vec_pair out = {
            .first = formula_plain(function, constants, in[0].first, in[1].first, in[2].first)};
        if (type == UNC_F32) {
            if (own.stream) {
                vec_stream(type, own.data[0] + at, out.first);
            } else {
                vec_store(type, own.data[0] + at, out.first);
            }
            continue;
        }
        out.second = formula_plain(function, constants, in[0].second, in[1].second, in[2].second);
        if (own.stream) {
            vec_stream_pair(type, own.data[0] + at, out);
        } else {
            vec_store_pair(type, own.data[0] + at, out);
        }
    }
}

VEC_INLINE void on_integers(enum unc_map_function function, const struct unc_map_run *run) {
    const int inputs = unc_map_inputs(function);
    const int64_t constants[] = {run->constant[0].whole, run->constant[1].whole};
    int64_t *y = (int64_t *)run->data[0];
    const int64_t *a = (const int64_t *)run->data[1];
    const int64_t *b = inputs > 1 ? (const int64_t *)run->data[2] : a;
    const int64_t count = run->count & -UNC_MAP_GRAIN; /* spares the compiler a ragged end */
    for (int64_t i = 0; i < count; i++) {
        y[i] = formula_whole(function, constants, a[i], b[i]);
    }
}

/* clang-format off */
#define COMMON(X) X(ADD) X(MULTIPLY)
#define WHOLE(X) \
    COMMON(X) X(ABS) X(NEGATE) X(SIGN) X(CLAMP) X(THRESHOLD) X(POWER) \
    X(EQUAL) X(LESS) X(AND) X(OR)
#define ALL(X) \
    WHOLE(X) X(EXP) X(SIN) X(COS) X(TANH) X(SQRT) X(HARDSIGMOID) \
    X(HARDSWISH) X(LEAKY_RELU) X(ELU) X(SOFTPLUS) X(DIVIDE) \
    X(ROUND_QUOTIENT_PLUS) X(ROUND_QUOTIENT_SUM) X(DIFFERENCE_TIMES) X(ROUND_LINE)
/* clang-format on */

#define DEFINE_FLOAT(function, type)                                                               \
    static void function##_##type(const struct unc_map_run *run) {                                 \
        on_floats(UNC_MAP_##function, UNC_##type, run);                                            \
    }
#define DEFINE_F32(function) DEFINE_FLOAT(function, F32)
#define DEFINE_HALVES(function) DEFINE_FLOAT(function, F16) DEFINE_FLOAT(function, BF16)
#define DEFINE_I64(function)                                                                       \
    static void function##_I64(const struct unc_map_run *run) {                                    \
        on_integers(UNC_MAP_##function, run);                                                      \
    }

ALL(DEFINE_F32)
COMMON(DEFINE_HALVES)
WHOLE(DEFINE_I64)

#define LIST(function, type) [UNC_MAP_##function][UNC_MAP_##type] = function##_##type,
#define LIST_F32(function) LIST(function, F32)
#define LIST_HALVES(function) LIST(function, F16) LIST(function, BF16)
#define LIST_I64(function) LIST(function, I64)

const struct unc_map_arithmetic UNC_ISA_NAME(unc_map_plain) = {
    {ALL(LIST_F32) COMMON(LIST_HALVES) WHOLE(LIST_I64)}};
