#include "ops/elementwise.h"

#include <math.h>

#include "base/half.h"
#include "ops/copy.h"

static bool is_truth(enum unc_map_function function) {
    return function >= UNC_MAP_EQUAL && function <= UNC_MAP_OR;
}

static bool rounds(enum unc_map_function function) {
    return function == UNC_MAP_ROUND_LINE || function == UNC_MAP_ROUND_QUOTIENT_PLUS ||
           function == UNC_MAP_ROUND_QUOTIENT_SUM;
}

static bool is_given(const struct unc_expression *expression, int constant) {
    return expression->name[constant] && expression->constant[constant].dtype != UNC_NO_DTYPE;
}

unc_status unc_require_arithmetic(const struct unc_ref *ref) {
    unc_dtype type = ref->dtype;
    if (unc_dtype_is_float(type) || type == UNC_I8 || type == UNC_U8 || type == UNC_I16 ||
        type == UNC_I32 || type == UNC_I64 || type == UNC_BOOL) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE,
                    "%s has type %s; ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT8, ACL_UINT8, "
                    "ACL_INT16, ACL_INT32, ACL_INT64 and ACL_BOOL are allowed",
                    ref->name, unc_dtype_name(type));
}

/* Any float stands for all: their work is in f32. */
static unc_dtype promote(unc_dtype a, unc_dtype b) {
    if (unc_dtype_is_float(a) || unc_dtype_is_float(b)) {
        return UNC_F32;
    }
    if (a == b || a == UNC_BOOL || b == UNC_BOOL) {
        return a == UNC_BOOL ? b : a;
    }
    int difference = unc_dtype_size(a) - unc_dtype_size(b);
    return difference == 0 ? UNC_I16 : difference > 0 ? a : b;
}

static bool has_whole_value(struct unc_scalar scalar) {
    return scalar.whole ? scalar.dtype != UNC_U64 || scalar.integer >= 0
                        : fabs(scalar.real) < 0x1p63 && (double)(int64_t)scalar.real == scalar.real;
}

/* As in PyTorch, an integer tensor of rank 0 or a scalar widens no other integer. */
static unc_dtype working_type(const struct unc_ref *out, const struct unc_expression *expression,
                              int immediate) {
    const enum unc_map_function function = expression->function;
    if (function < UNC_MAP_ABS) {
        return UNC_F32;
    }
    unc_dtype strong = UNC_BOOL;
    unc_dtype weak = immediate && expression->constant[2].dtype != UNC_BOOL ? UNC_I64 : UNC_BOOL;
    for (int i = 0; i < UNC_MAP_INPUTS; i++) {
        const struct unc_ref *input = expression->input[i];
        if (input && unc_dtype_is_float(input->dtype)) {
            return UNC_F32;
        }
        if (input) {
            unc_dtype *type = input->rank > 0 ? &strong : &weak;
            *type = promote(*type, input->dtype);
        }
    }
    bool reals_show = unc_dtype_is_float(out->dtype) && !is_truth(function);
    for (int i = 0; i < UNC_MAP_CONSTANTS; i++) {
        const struct unc_scalar constant = expression->constant[i];
        if (is_given(expression, i) &&
            (!has_whole_value(constant) || (reals_show && !constant.whole))) {
            return UNC_F32;
        }
    }
    return strong != UNC_BOOL ? strong : weak;
}

static unc_status require_room(const struct unc_ref *out, enum unc_map_function function,
                               unc_dtype working) {
    if (is_truth(function) || rounds(function)) {
        return UNC_OK;
    }
    bool holds = working == UNC_F32 ? unc_dtype_is_float(out->dtype)
                                    : working == UNC_BOOL || out->dtype != UNC_BOOL;
    return holds ? UNC_OK
                 : unc_fail(UNC_DTYPE, "%s has type %s, but the result is %s; %s is required",
                            out->name, unc_dtype_name(out->dtype),
                            working == UNC_F32 ? "real" : "an integer",
                            working == UNC_F32 ? "ACL_FLOAT, ACL_FLOAT16 or ACL_BF16"
                                               : "an integer or float type");
}

/* A constant that can be the result itself must fit the result's type. */
static unc_status require_fitting(const struct unc_expression *expression, unc_dtype working) {
    const enum unc_map_function function = expression->function;
    for (int i = 0; i < UNC_MAP_CONSTANTS; i++) {
        bool shows = function == UNC_MAP_CLAMP || (function == UNC_MAP_THRESHOLD && i == 1);
        if (shows && is_given(expression, i)) {
            UNC_TRY(unc_require_fits(expression->constant[i], expression->name[i], working));
        }
    }
    return UNC_OK;
}

static void set_constants(struct unc_map *map, const struct unc_expression *expression) {
    for (int i = 0; i < UNC_MAP_CONSTANTS; i++) {
        const struct unc_scalar constant = expression->constant[i];
        if (map->whole) {
            map->constant[i].whole = !is_given(expression, i) ? (i ? INT64_MAX : INT64_MIN)
                                     : constant.whole         ? constant.integer
                                                              : (int64_t)constant.real;
        } else {
            map->constant[i].real = is_given(expression, i) ? constant.real
                                    : i                     ? INFINITY
                                                            : -INFINITY;
        }
    }
    /* A tensor that was filled with a number is equal to it, so it is compared in that type. */
    if (map->immediate && (map->function == UNC_MAP_EQUAL || map->function == UNC_MAP_LESS)) {
        double *number = &map->constant[2].real;
        if (map->in_type == UNC_F16) {
            *number = unc_f16_to_f32(unc_f64_to_f16(*number));
        } else if (map->in_type == UNC_BF16) {
            *number = unc_bf16_to_f32(unc_f64_to_bf16(*number));
        }
    }
}

unc_status unc_op_map(struct unc_plan *plan, const struct unc_ref *out,
                      const struct unc_expression *expression) {
    const enum unc_map_function function = expression->function;
    const struct unc_ref *operands[1 + UNC_MAP_INPUTS] = {out};
    int count = 1;
    int immediate = 0;
    for (int i = 0; i < UNC_MAP_INPUTS && i < unc_map_inputs(function); i++) {
        if (expression->input[i]) {
            UNC_TRY(unc_require_arithmetic(operands[count++] = expression->input[i]));
        } else {
            immediate = i + 1;
        }
    }
    UNC_TRY(unc_require_arithmetic(out));
    const unc_dtype working = working_type(out, expression, immediate);
    if (function == UNC_MAP_NEGATE && count > 1 && operands[1]->dtype == UNC_BOOL) {
        return unc_fail(UNC_DTYPE, "%s has type ACL_BOOL, which cannot be negated; cast it first",
                        operands[1]->name);
    }
    UNC_TRY(require_room(out, function, working));
    UNC_TRY(working == UNC_F32 ? UNC_OK : require_fitting(expression, working));
    UNC_TRY(unc_require_broadcast(out, operands + 1, count - 1, true));
    if (unc_count(out) == 0) {
        return UNC_OK;
    }

    /* A result wraps round in the working type before it is converted to another. */
    struct unc_ref wrapped;
    if (working != UNC_F32 && working != UNC_I64 && working != out->dtype && !is_truth(function)) {
        wrapped = unc_temporary(plan, working, out->rank, out->shape);
        operands[0] = &wrapped;
    }
    struct unc_map *map = unc_add_map_step(plan, function, operands, count);
    map->whole = working != UNC_F32;
    map->immediate = (uint8_t)immediate;
    set_constants(map, expression);
    if (operands[0] != out) {
        unc_add_copy(plan, out, operands[0]);
    }
    return UNC_OK;
}

unc_status unc_op_unary(struct unc_plan *plan, const struct unc_ref *out,
                        enum unc_map_function function, const struct unc_ref *x) {
    return unc_op_map(plan, out, &(struct unc_expression){.function = function, .input = {x}});
}

unc_status unc_op_binary(struct unc_plan *plan, const struct unc_ref *out,
                         enum unc_map_function function, const struct unc_ref *a,
                         const struct unc_ref *b) {
    return function == UNC_MAP_ADD
               ? unc_op_add(plan, out, a, b, unc_integer(1))
               : unc_op_map(plan, out,
                            &(struct unc_expression){.function = function, .input = {a, b}});
}

unc_status unc_op_binary_scalar(struct unc_plan *plan, const struct unc_ref *out,
                                enum unc_map_function function, const struct unc_ref *a,
                                struct unc_scalar other) {
    const struct unc_expression expression = {
        function, {a}, {unc_integer(1), [2] = other}, {"alpha", [2] = "other"}};
    return unc_op_map(plan, out, &expression);
}

unc_status unc_op_add(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *a,
                      const struct unc_ref *b, struct unc_scalar alpha) {
    return unc_op_map(plan, out, &(struct unc_expression){UNC_MAP_ADD, {a, b}, {alpha}, {"alpha"}});
}

unc_status unc_op_add_scalar(struct unc_plan *plan, const struct unc_ref *out,
                             const struct unc_ref *a, struct unc_scalar other,
                             struct unc_scalar alpha) {
    const struct unc_expression expression = {
        UNC_MAP_ADD, {a}, {alpha, [2] = other}, {"alpha", [2] = "other"}};
    return unc_op_map(plan, out, &expression);
}

static struct unc_scalar negated(struct unc_scalar scalar) {
    scalar.dtype = scalar.whole ? UNC_I64 : scalar.dtype;
    scalar.real = -scalar.real;
    scalar.integer = (int64_t)(0 - (uint64_t)scalar.integer);
    return scalar;
}

static unc_status refuse_bools(const struct unc_ref *a, unc_dtype other) {
    return a->dtype == UNC_BOOL && other == UNC_BOOL
               ? unc_fail(UNC_DTYPE,
                          "%s has type ACL_BOOL, as has what is taken from it; cast one first",
                          a->name)
               : UNC_OK;
}

unc_status unc_op_sub(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *a,
                      const struct unc_ref *b, struct unc_scalar alpha) {
    UNC_TRY(refuse_bools(a, b->dtype));
    return unc_op_add(plan, out, a, b, negated(alpha));
}

unc_status unc_op_sub_scalar(struct unc_plan *plan, const struct unc_ref *out,
                             const struct unc_ref *a, struct unc_scalar other,
                             struct unc_scalar alpha) {
    UNC_TRY(refuse_bools(a, other.dtype));
    return unc_op_add_scalar(plan, out, a, other, negated(alpha));
}

unc_status unc_op_logical_not(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *x) {
    return unc_op_binary_scalar(plan, out, UNC_MAP_EQUAL, x, unc_integer(0));
}

static unc_status with_offset(struct unc_plan *plan, const struct unc_ref *out,
                              enum unc_map_function function, const struct unc_ref *x,
                              const struct unc_ref *scale, const struct unc_ref *offset) {
    const struct unc_expression expression = {function,
                                              {x, scale, unc_is_present(offset) ? offset : NULL},
                                              {[2] = unc_real(0)},
                                              {[2] = "offset"}};
    return unc_op_map(plan, out, &expression);
}

unc_status unc_op_quantise(struct unc_plan *plan, const struct unc_ref *out,
                           const struct unc_ref *x, const struct unc_ref *scale,
                           const struct unc_ref *offset) {
    return with_offset(plan, out, UNC_MAP_ROUND_QUOTIENT_PLUS, x, scale, offset);
}

unc_status unc_op_quantise_sum(struct unc_plan *plan, const struct unc_ref *out,
                               const struct unc_ref *x, const struct unc_ref *scale,
                               const struct unc_ref *offset) {
    return with_offset(plan, out, UNC_MAP_ROUND_QUOTIENT_SUM, x, scale, offset);
}

unc_status unc_op_quantise_by(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *x, double factor, double offset) {
    const struct unc_expression expression = {
        UNC_MAP_ROUND_LINE, {x}, {unc_real(factor), unc_real(offset)}, {"factor", "offset"}};
    return unc_op_map(plan, out, &expression);
}

unc_status unc_op_dequantise(struct unc_plan *plan, const struct unc_ref *out,
                             const struct unc_ref *x, const struct unc_ref *scale,
                             const struct unc_ref *offset) {
    return with_offset(plan, out, UNC_MAP_DIFFERENCE_TIMES, x, scale, offset);
}
