/* Operators with one result for each element. Inputs broadcast as in NumPy, to the shape of `out`,
 * and may have any mix of f32, f16, bf16, i8, u8, i16, i32, i64 and bool.
 *
 * If an input is a float, or the function has no whole form, the work is in f32 and is rounded once
 * to `out`, which must be a float. Otherwise it is exact, and wraps round in the type that PyTorch
 * promotes to. A truth goes into any type as 1 or 0. A real scalar with a whole value counts as an
 * integer unless `out` is a float, as ggml gives every scalar as f32.
 *
 * `out` may be exactly any input. Copies, fills and ranges are in copy.h. */
#ifndef UNC_OPS_ELEMENTWISE_H
#define UNC_OPS_ELEMENTWISE_H

#include "base/scalar.h"
#include "ops/ref.h"

/* A function of prim/map.h that comes after the activations. One of its inputs may be null, and is
 * then the last constant. The bounds of a clamp may be absent. */
struct unc_expression {
    enum unc_map_function function;
    const struct unc_ref *input[UNC_MAP_INPUTS];
    struct unc_scalar constant[UNC_MAP_CONSTANTS];
    const char *name[UNC_MAP_CONSTANTS]; /* of each constant that is given */
};

unc_status unc_op_map(struct unc_plan *plan, const struct unc_ref *out,
                      const struct unc_expression *expression);

/* For functions without constants. To ask whether a > b, ask whether b < a. */
unc_status unc_op_unary(struct unc_plan *plan, const struct unc_ref *out,
                        enum unc_map_function function, const struct unc_ref *x);
unc_status unc_op_binary(struct unc_plan *plan, const struct unc_ref *out,
                         enum unc_map_function function, const struct unc_ref *a,
                         const struct unc_ref *b);
unc_status unc_op_binary_scalar(struct unc_plan *plan, const struct unc_ref *out,
                                enum unc_map_function function, const struct unc_ref *a,
                                struct unc_scalar other);

/* a + alpha b, and a - alpha b. */
unc_status unc_op_add(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *a,
                      const struct unc_ref *b, struct unc_scalar alpha);
unc_status unc_op_sub(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *a,
                      const struct unc_ref *b, struct unc_scalar alpha);

/* The same, with a number for b. */
unc_status unc_op_add_scalar(struct unc_plan *plan, const struct unc_ref *out,
                             const struct unc_ref *a, struct unc_scalar other,
                             struct unc_scalar alpha);
unc_status unc_op_sub_scalar(struct unc_plan *plan, const struct unc_ref *out,
                             const struct unc_ref *a, struct unc_scalar other,
                             struct unc_scalar alpha);

unc_status unc_op_logical_not(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *x);

/* These round ties to even, and clamp to the range of `out`, which is an integer; NaN gives 0. An
 * offset may be absent. The results are round(x / scale) + offset, round(x / scale + offset), and
 * round(x factor + offset). */
unc_status unc_op_quantise(struct unc_plan *plan, const struct unc_ref *out,
                           const struct unc_ref *x, const struct unc_ref *scale,
                           const struct unc_ref *offset);
unc_status unc_op_quantise_sum(struct unc_plan *plan, const struct unc_ref *out,
                               const struct unc_ref *x, const struct unc_ref *scale,
                               const struct unc_ref *offset);
unc_status unc_op_quantise_by(struct unc_plan *plan, const struct unc_ref *out,
                              const struct unc_ref *x, double factor, double offset);

/* (x - offset) scale. The offset may be absent. */
unc_status unc_op_dequantise(struct unc_plan *plan, const struct unc_ref *out,
                             const struct unc_ref *x, const struct unc_ref *scale,
                             const struct unc_ref *offset);

/* Floats, bool, and the integers that the functions of prim/map.h take. */
unc_status unc_require_arithmetic(const struct unc_ref *ref);

#endif
