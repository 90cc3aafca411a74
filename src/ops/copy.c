#include "ops/copy.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "prim/formula/convert.h"

/* Of the axis that lies `back` from the end, where the last is 1. */
static int64_t extent_at(const struct unc_ref *ref, int back) {
    return back <= ref->rank ? ref->shape[ref->rank - back] : 1;
}

struct unc_map *unc_add_map_step(struct unc_plan *plan, enum unc_map_function function,
                                 const struct unc_ref *const *operands, int count) {
    const struct unc_ref *out = operands[0];
    struct unc_map *map = &unc_add_step(plan, UNC_PRIM_MAP, operands, count)->map;
    memset(map, 0, offsetof(struct unc_map, space));
    map->function = function;
    map->out_type = out->dtype;
    map->in_type = operands[count > 1]->dtype;
    for (int i = 2; i < count && i <= UNC_MAP_INPUTS; i++) {
        map->later_type[i - 2] = operands[i]->dtype;
    }
    struct unc_space *space = &map->space;
    space->rank = 0;
    space->operands = count;
    for (int back = out->rank; back > 0; back--) {
        if (extent_at(out, back) == 1) {
            continue;
        }
        for (int i = 0; i < count; i++) {
            const struct unc_ref *ref = operands[i];
            space->stride[i][space->rank] =
                extent_at(ref, back) == 1 ? 0 : ref->stride[ref->rank - back];
        }
        space->shape[space->rank++] = extent_at(out, back);
    }
    unc_space_simplify(space);
    return map;
}

void unc_add_copy(struct unc_plan *plan, const struct unc_ref *to, const struct unc_ref *from) {
    if (unc_count(to) > 0) {
        unc_add_map_step(plan, UNC_MAP_COPY, (const struct unc_ref *[]){to, from}, 2);
    }
}

void unc_add_fill(struct unc_plan *plan, const struct unc_ref *to, struct unc_scalar value) {
    if (unc_count(to) == 0) {
        return;
    }
    struct unc_map *map = unc_add_map_step(plan, UNC_MAP_FILL, &to, 1);
    if (!value.whole) {
        map->in_type = UNC_F64;
        map->constant[0].real = value.real;
    } else if (value.integer != 0) {
        map->in_type = value.dtype == UNC_U64 ? UNC_U64 : UNC_I64;
        map->constant[0].whole = value.integer;
    }
}

void unc_add_zeros(struct unc_plan *plan, const struct unc_ref *to) {
    unc_add_fill(plan, to, unc_integer(0));
}

static unc_status refuse_shapes(const struct unc_ref *out, const struct unc_ref *const *inputs,
                                int count, bool exactly) {
    struct unc_ref all = *inputs[0];
    if (!exactly) {
        return unc_fail(UNC_SHAPE, "%s has shape %s, which does not broadcast to the %s of %s",
                        all.name, unc_shape_of(&all).text, unc_shape_of(out).text, out->name);
    }
    for (int i = 1; i < count; i++) {
        const struct unc_ref earlier = all;
        UNC_TRY(unc_broadcast_shape(&earlier, inputs[i], &all.rank, all.shape));
    }
    return unc_fail(UNC_SHAPE, "%s has shape %s; expected %s", out->name, unc_shape_of(out).text,
                    unc_shape_of(&all).text);
}

unc_status unc_require_broadcast(const struct unc_ref *out, const struct unc_ref *const *inputs,
                                 int count, bool exactly) {
    unsigned needed = 0; /* a bit for each axis, from the end */
    bool fits = true;
    for (int i = 0; i < count; i++) {
        for (int back = 1; back <= inputs[i]->rank; back++) {
            if (extent_at(inputs[i], back) != 1) {
                fits &= extent_at(inputs[i], back) == extent_at(out, back);
                needed |= 1U << back;
            }
        }
    }
    for (int back = 1; exactly && back <= out->rank; back++) {
        fits &= needed >> back & 1 || extent_at(out, back) == 1;
    }
    return fits ? UNC_OK : refuse_shapes(out, inputs, count, exactly);
}

unc_status unc_require_convertible(const struct unc_ref *ref) {
    if (ref->dtype == UNC_BF16 || (ref->dtype >= UNC_F32 && ref->dtype <= UNC_BOOL)) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE,
                    "%s has type %s; only integers, bool and floats of 16 to 64 bits are converted",
                    ref->name, unc_dtype_name(ref->dtype));
}

static unc_status require_movable(const struct unc_ref *ref) {
    int size = unc_dtype_size(ref->dtype);
    return size > 0 && size <= 8
               ? UNC_OK
               : unc_fail(UNC_DTYPE, "%s has type %s; elements of 1 to 8 bytes are allowed",
                          ref->name, unc_dtype_name(ref->dtype));
}

unc_status unc_require_fits(struct unc_scalar value, const char *name, unc_dtype dtype) {
    if (formula_is_real(dtype) || dtype == UNC_BOOL) {
        return UNC_OK;
    }
    const int64_t least = formula_least(dtype);
    const uint64_t largest = formula_largest(dtype);
    bool fits = !value.whole
                    ? trunc(value.real) >= (double)least && value.real < (double)largest + 1
                : value.real < 0 ? value.integer >= least
                                 : (uint64_t)value.integer <= largest;
    return fits ? UNC_OK
                : unc_fail(UNC_INVALID, "%s is %.17g; an %s holds %" PRId64 " to %" PRIu64, name,
                           value.real, unc_dtype_name(dtype), least, largest);
}

unc_status unc_op_copy(struct unc_plan *plan, const struct unc_ref *out, const struct unc_ref *in) {
    if (out->dtype == in->dtype) {
        UNC_TRY(require_movable(in));
    } else {
        UNC_TRY(unc_require_convertible(in));
        UNC_TRY(unc_require_convertible(out));
    }
    UNC_TRY(unc_require_broadcast(out, &in, 1, false));
    unc_add_copy(plan, out, in);
    return UNC_OK;
}

unc_status unc_op_fill(struct unc_plan *plan, const struct unc_ref *out, struct unc_scalar value) {
    if (value.whole && value.integer == 0) {
        UNC_TRY(require_movable(out));
    } else {
        UNC_TRY(unc_require_convertible(out));
        UNC_TRY(unc_require_fits(value, "value", out->dtype));
    }
    unc_add_fill(plan, out, value);
    return UNC_OK;
}

static struct unc_ref copy_of(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype) {
    struct unc_ref copy = unc_temporary(plan, dtype, ref->rank, ref->shape);
    copy.name = ref->name;
    unc_add_copy(plan, &copy, ref);
    return copy;
}

struct unc_ref unc_as_type(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype) {
    return ref->dtype == dtype ? *ref : copy_of(plan, ref, dtype);
}

struct unc_ref unc_dense(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype) {
    return ref->dtype == dtype && unc_is_dense(ref) ? *ref : copy_of(plan, ref, dtype);
}

struct unc_ref unc_reshaped(struct unc_plan *plan, const struct unc_ref *ref, int rank,
                            const int64_t *shape) {
    struct unc_ref result;
    if (!unc_try_reshape(&result, ref, rank, shape)) {
        result = copy_of(plan, ref, ref->dtype);
        unc_try_reshape(&result, &result, rank, shape);
    }
    return result;
}
