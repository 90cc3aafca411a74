#include "ops/activation.h"

#include <inttypes.h>

#include "ops/copy.h"
#include "ops/elementwise.h"

static unc_status require_like(const struct unc_ref *ref, const struct unc_ref *model) {
    UNC_TRY(unc_require_same_type(ref, model));
    return unc_require_shape(ref, model->rank, model->shape);
}

static void add(struct unc_plan *plan, enum unc_map_function function,
                const struct unc_ref *const *operands) {
    if (unc_count(operands[0]) > 0) {
        unc_add_map_step(plan, function, operands,
                         unc_map_outputs(function) + unc_map_inputs(function));
    }
}

unc_status unc_op_activate(struct unc_plan *plan, const struct unc_ref *out,
                           enum unc_map_function function, const struct unc_ref *x, float scale) {
    UNC_TRY(unc_require_float(x));
    UNC_TRY(require_like(out, x));
    if (unc_count(out) > 0) {
        const struct unc_ref *operands[] = {out, x};
        unc_add_map_step(plan, function, operands, 2)->constant[0].real = scale;
    }
    return UNC_OK;
}

unc_status unc_op_activate_any(struct unc_plan *plan, const struct unc_ref *out,
                               enum unc_map_function function, const struct unc_ref *x) {
    UNC_TRY(unc_require_arithmetic(x));
    UNC_TRY(unc_require_float(out));
    if (x->dtype == out->dtype) {
        return unc_op_activate(plan, out, function, x, 1);
    }
    UNC_TRY(unc_require_shape(out, x->rank, x->shape));
    if (unc_count(out) > 0) {
        const struct unc_ref wide = unc_temporary(plan, UNC_F32, x->rank, x->shape);
        unc_add_copy(plan, &wide, x);
        add(plan, function, (const struct unc_ref *[]){&wide, &wide});
        unc_add_copy(plan, out, &wide);
    }
    return UNC_OK;
}

unc_status unc_halves(struct unc_ref halves[2], const struct unc_ref *x, int64_t dim) {
    if (dim < -x->rank || dim >= x->rank) {
        return unc_fail(UNC_RANK,
                        "dim is %" PRId64 ", but %s of shape %s has no such axis to split", dim,
                        x->name, unc_shape_of(x).text);
    }
    int axis = (int)(dim < 0 ? dim + x->rank : dim);
    if (x->shape[axis] % 2 != 0) {
        return unc_fail(UNC_SHAPE, "%s has shape %s; axis %d is split in halves, so must be even",
                        x->name, unc_shape_of(x).text, axis);
    }
    int64_t half = x->shape[axis] / 2;
    halves[0] = unc_slice(x, axis, 0, half, 1);
    halves[1] = unc_slice(x, axis, half, half, 1);
    return UNC_OK;
}

/* Types are checked before shapes. `like_half` has the shape of a half. */
static unc_status split(struct unc_ref halves[2], const struct unc_ref *x, int64_t dim,
                        const struct unc_ref *like_half, const struct unc_ref *other) {
    UNC_TRY(unc_require_float(x));
    UNC_TRY(unc_require_same_type(like_half, x));
    UNC_TRY(unc_require_same_type(other, x));
    UNC_TRY(unc_halves(halves, x, dim));
    return unc_require_shape(like_half, halves->rank, halves->shape);
}

unc_status unc_op_swi_glu(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *x,
                          int64_t dim) {
    struct unc_ref in[2];
    UNC_TRY(split(in, x, dim, out, NULL));
    add(plan, UNC_MAP_SWIGLU, (const struct unc_ref *[]){out, &in[0], &in[1]});
    return UNC_OK;
}

unc_status unc_op_swi_glu_grad(struct unc_plan *plan, const struct unc_ref *dx,
                               const struct unc_ref *dy, const struct unc_ref *x, int64_t dim) {
    struct unc_ref in[2];
    struct unc_ref out[2];
    UNC_TRY(split(in, x, dim, dy, dx));
    UNC_TRY(require_like(dx, x));
    UNC_TRY(unc_halves(out, dx, dim));
    add(plan, UNC_MAP_SWIGLU_GRAD,
        (const struct unc_ref *[]){&out[0], &out[1], dy, &in[0], &in[1]});
    return UNC_OK;
}

unc_status unc_op_ge_glu(struct unc_plan *plan, const struct unc_ref *out,
                         const struct unc_ref *gate, enum unc_map_function gelu,
                         const struct unc_ref *x, int64_t dim, bool gates_first) {
    struct unc_ref in[2];
    UNC_TRY(split(in, x, dim, out, gate));
    UNC_TRY(require_like(gate, in));
    /* A gate that was rounded to 16 bits would put the product over its bound. */
    const struct unc_ref wide = unc_as_type(plan, &in[!gates_first], UNC_F32);
    const struct unc_ref *fine = x->dtype == UNC_F32 ? gate : &wide;
    add(plan, gelu, (const struct unc_ref *[]){fine, &wide});
    add(plan, UNC_MAP_MULTIPLY, (const struct unc_ref *[]){out, fine, &in[gates_first]});
    if (fine != gate) {
        unc_add_copy(plan, gate, fine);
    }
    return UNC_OK;
}
