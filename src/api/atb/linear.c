/* ATB's LinearOperation. Its inputs are x, the weight, and then as enabled a bias, and the
 * dequantising scales or the accumulator. */
#include <string.h>

#include "api/atb/family.h"
#include "base/arithmetic.h"
#include "ops/fractal.h"
#include "ops/integers.h"
#include "ops/matmul.h"

enum { X, WEIGHT };
enum { NZ_ROW_UNIT = 16, NZ_STRIP_BYTES = 32 };

struct linear {
    struct unc_atb_param base;
    struct uncannyAtbLinear given;
};

static bool is_int8(const struct uncannyAtbLinear *given) {
    return given->outDataType != ACL_DT_UNDEFINED;
}

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbLinear *user = given;
    UNC_TRY(unc_atb_check_mode("matmulType", user->matmulType, "MATMUL_", "UNDEFINED EIN_SUM",
                               UNC_ATB_FIRST(2)));
    const char *excluded = user->hasBias      ? "hasBias"
                           : user->transposeA ? "transposeA"
                           : user->enAccum    ? "enAccum"
                           : is_int8(user)    ? "outDataType"
                                              : NULL;
    if (user->matmulType && excluded) {
        return unc_fail(UNC_INVALID, "matmulType is MATMUL_EIN_SUM, which excludes %s", excluded);
    }
    UNC_TRY(unc_atb_check_mode("quantMode", user->quantMode, "",
                               "QUANT_UNDEFINED PER_CHANNEL PER_TOKEN", UNC_ATB_FIRST(2)));
    if (is_int8(user) && user->outDataType != UNC_F16 && user->outDataType != UNC_BF16) {
        return unc_fail(UNC_INVALID,
                        "outDataType is %s; it is ACL_FLOAT16 or ACL_BF16 for int8 inputs, and "
                        "ACL_DT_UNDEFINED for floats",
                        unc_dtype_name(user->outDataType));
    }
    if (user->quantMode && !is_int8(user)) {
        return unc_fail(UNC_INVALID,
                        "quantMode is PER_CHANNEL, which needs int8 inputs and an outDataType");
    }
    if (user->enAccum && (user->hasBias || is_int8(user))) {
        return unc_fail(UNC_INVALID, "enAccum is set, and so is %s; they exclude each other",
                        user->hasBias ? "hasBias" : "outDataType");
    }
    param->inputs = 2 + (user->hasBias != 0) + (is_int8(user) || user->enAccum);
    param->type_name = is_int8(user) ? "int8 inputs (outDataType is set)" : NULL;
    param->nz_inputs = 1U << WEIGHT;
    param->updated = user->enAccum ? 1U << 2 : 0;
    ((struct linear *)param)->given = *user;
    return UNC_OK;
}

static struct unc_ref transposed_if(bool transposed, const struct unc_ref *ref) {
    return transposed ? unc_move_axis(ref, ref->rank - 1, ref->rank - 2) : *ref;
}

/* An NZ weight as [1, strips, rows, width], and the matrix that it holds. Its four extents hide
 * any padding: that of the summed axis is dropped, and the other counts as columns. */
static unc_status read_nz(struct unc_ref *tiled, int64_t matrix[2], const struct unc_ref *weight,
                          bool transposed, int64_t depth) {
    int64_t width = weight->dtype == UNC_I8 ? NZ_STRIP_BYTES : NZ_STRIP_BYTES / 2;
    int64_t shape[UNC_NZ_RANK];
    *tiled = *weight;
    if (weight->rank == 2) {
        UNC_TRY(unc_to_nz_shape(weight, shape));
        if (weight->shape[0] % NZ_ROW_UNIT || weight->shape[1] % width) {
            return unc_fail(
                UNC_SHAPE,
                "%s is NZ with the shape %s, which does not cover its padding; describe "
                "it as %s",
                weight->name, unc_shape_of(weight).text, unc_shape_text(UNC_NZ_RANK, shape).text);
        }
        *tiled = unc_atb_relabel(weight, UNC_NZ_RANK, shape);
    }
    UNC_TRY(unc_require_rank(tiled, UNC_NZ_RANK, UNC_NZ_RANK));
    UNC_TRY(unc_require_shape(tiled, UNC_NZ_RANK,
                              (int64_t[]){1, tiled->shape[1], tiled->shape[2], width}));
    matrix[0] = tiled->shape[2];
    matrix[1] = unc_count(tiled) ? tiled->shape[1] * width : 0;
    int64_t unit = transposed ? width : NZ_ROW_UNIT;
    if (weight->rank != 2 && unc_divide_up(depth, unit) == matrix[transposed] / unit) {
        matrix[transposed] = depth;
    }
    return unc_from_nz_shape(tiled, matrix, shape);
}

static unc_status check_types(const struct uncannyAtbLinear *given, const struct unc_ref *in) {
    const struct unc_ref *bias = given->hasBias ? &in[2] : NULL;
    if (!is_int8(given)) {
        if (in[X].dtype == UNC_I8) {
            return unc_fail(UNC_DTYPE, "%s has type ACL_INT8, which needs an outDataType",
                            in[X].name);
        }
        UNC_TRY(unc_require_float(&in[X]));
        UNC_TRY(unc_require_float(bias));
        UNC_TRY(unc_require_type(given->enAccum ? &in[2] : NULL, UNC_F32));
    } else {
        const struct unc_ref *scale = &in[given->hasBias ? 3 : 2];
        UNC_TRY(unc_require_type(&in[X], UNC_I8));
        UNC_TRY(unc_require_type(bias, UNC_I32));
        if (scale->dtype != UNC_U64 && scale->dtype != UNC_I64 && scale->dtype != UNC_F32) {
            return unc_fail(UNC_DTYPE,
                            "%s has type %s; ACL_UINT64, ACL_INT64 and ACL_FLOAT are allowed",
                            scale->name, unc_dtype_name(scale->dtype));
        }
    }
    return unc_require_same_type(&in[WEIGHT], &in[X]);
}

/* x is [m, batch, k], and the weight has a matrix for each of the batch. This gives its shape as
 * ND, which as NZ has no padding. */
static unc_status einsum_weight(int64_t shape[UNC_ND_RANK], const struct uncannyAtbLinear *given,
                                const struct unc_atb_tensors *tensors) {
    const struct unc_ref *x = &tensors->in[X], *weight = &tensors->in[WEIGHT];
    const bool tiled = tensors->format[WEIGHT] == ACL_FORMAT_FRACTAL_NZ;
    UNC_TRY(unc_require_rank(x, 3, 3));
    UNC_TRY(unc_require_rank(weight, 3 + tiled, 3 + tiled));
    memcpy(shape, weight->shape, UNC_ND_RANK * sizeof *shape);
    if (tiled) {
        int64_t matrix[] = {weight->shape[2], 0};
        UNC_TRY(unc_extent(&matrix[1], weight->shape[1], weight->shape[3], 0, weight->name));
        UNC_TRY(unc_from_nz_shape(weight, matrix, shape));
    }
    if (shape[0] != x->shape[1] || shape[given->transposeB ? 2 : 1] != x->shape[2]) {
        return unc_fail(UNC_SHAPE,
                        "%s has shape %s and %s stands for %s; MATMUL_EIN_SUM needs [m,batch,k] "
                        "and %s",
                        x->name, unc_shape_of(x).text, weight->name,
                        unc_shape_text(UNC_ND_RANK, shape).text,
                        given->transposeB ? "[batch,n,k]" : "[batch,k,n]");
    }
    return UNC_OK;
}

static unc_status plan_einsum(const struct uncannyAtbLinear *given, struct unc_plan *plan,
                              const struct unc_atb_tensors *tensors) {
    int64_t shape[UNC_ND_RANK];
    UNC_TRY(einsum_weight(shape, given, tensors));
    struct unc_ref weight = tensors->in[WEIGHT];
    if (weight.rank == UNC_NZ_RANK) {
        weight = unc_temporary(plan, weight.dtype, UNC_ND_RANK, shape);
        unc_add_from_nz(plan, &weight, &tensors->in[WEIGHT]);
    }
    const struct unc_ref x = unc_move_axis(&tensors->in[X], 0, 1);
    const struct unc_ref w = transposed_if(given->transposeB, &weight);
    const struct unc_ref out = unc_move_axis(tensors->out, 0, 1);
    return unc_op_linear(plan, &out, &x, &w, &(struct unc_linear){0});
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_atb_tensors *tensors,
                        struct uncannyAtbDesc *output) {
    const struct uncannyAtbLinear *given = &((const struct linear *)param)->given;
    const struct unc_ref *in = tensors->in;
    UNC_TRY(check_types(given, in));
    if (given->matmulType) {
        int64_t shape[UNC_ND_RANK];
        UNC_TRY(einsum_weight(shape, given, tensors));
        output->dims[2] = shape[given->transposeB ? 1 : 2];
        return UNC_OK;
    }
    UNC_TRY(unc_require_rank(&in[X], 2, given->transposeA ? 2 : 3));
    struct unc_ref x = transposed_if(given->transposeA, &in[X]);
    int64_t matrix[2];
    if (tensors->format[WEIGHT] == ACL_FORMAT_FRACTAL_NZ) {
        struct unc_ref tiled;
        UNC_TRY(read_nz(&tiled, matrix, &in[WEIGHT], given->transposeB, x.shape[x.rank - 1]));
    } else {
        UNC_TRY(unc_require_rank(&in[WEIGHT], 2, x.rank));
        matrix[0] = in[WEIGHT].shape[in[WEIGHT].rank - 2];
        matrix[1] = in[WEIGHT].shape[in[WEIGHT].rank - 1];
    }
    if (matrix[given->transposeB != 0] != x.shape[x.rank - 1]) {
        return unc_fail(UNC_SHAPE,
                        "%s has shape %s and %s has %s; the summed dimensions differ, with "
                        "transposeA %s and transposeB %s",
                        in[X].name, unc_shape_of(&in[X]).text, in[WEIGHT].name,
                        unc_shape_of(&in[WEIGHT]).text, given->transposeA ? "true" : "false",
                        given->transposeB ? "true" : "false");
    }
    x.shape[x.rank - 1] = matrix[!given->transposeB];
    unc_atb_describe(output, &x);
    output->dtype = is_int8(given) ? given->outDataType : given->enAccum ? UNC_F32 : x.dtype;
    return unc_require_shape(given->enAccum ? &in[2] : NULL, x.rank, x.shape);
}

/* Utils::QuantParamConvert puts each float in the low half of a word. */
static struct unc_ref floats_of(const struct unc_ref *scale) {
    struct unc_ref floats = *scale;
    for (int axis = 0; axis < scale->rank && scale->dtype != UNC_F32; axis++) {
        floats.stride[axis] *= 2;
    }
    floats.dtype = UNC_F32;
    return floats;
}

/* The part of a bias or a scale that some of the output's columns take. */
static unc_status cut_to_columns(struct unc_ref *ref, int64_t columns, int64_t first,
                                 int64_t count) {
    if (count < columns && unc_is_present(ref) && unc_count(ref) != 1) {
        UNC_TRY(unc_require_rank(ref, 1, 2));
        UNC_TRY(unc_require_shape(ref, ref->rank, (int64_t[]){1, columns} + 2 - ref->rank));
        *ref = unc_slice(ref, ref->rank - 1, first, count, 1);
    }
    return UNC_OK;
}

/* Computes the output's columns from `first` on, as many as `weight` has. */
static unc_status add_columns(const struct unc_atb_param *param, struct unc_plan *plan,
                              const struct unc_atb_tensors *tensors, const struct unc_ref *weight,
                              int64_t first) {
    static const struct unc_ref absent = {.slot = UNC_NO_SLOT};
    const struct uncannyAtbLinear *given = &((const struct linear *)param)->given;
    const struct unc_ref *in = tensors->in;
    const struct unc_ref x = transposed_if(given->transposeA, &in[X]);
    const struct unc_ref w = transposed_if(given->transposeB, weight);
    const int last = tensors->out->rank - 1;
    const int64_t columns = tensors->out->shape[last], count = w.shape[w.rank - 1];
    const struct unc_ref out = unc_slice(tensors->out, last, first, count, 1);
    struct unc_ref bias = given->hasBias ? in[2] : absent;
    struct unc_ref scale = is_int8(given) ? floats_of(&in[param->inputs - 1]) : absent;
    UNC_TRY(cut_to_columns(&bias, columns, first, count));
    UNC_TRY(cut_to_columns(&scale, columns, first, count));
    const struct unc_linear linear = {
        .bias = &bias, .factor = &scale, .accumulates = given->enAccum};
    return unc_op_linear(plan, &out, &x, &w, &linear);
}

/* An NZ weight is converted a few columns at a time, into one temporary. */
static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    enum { SLAB_BYTES = 8 << 20, SLAB_UNIT = 64 };
    const struct uncannyAtbLinear *given = &((const struct linear *)param)->given;
    const struct unc_ref *in = tensors->in;
    if (given->matmulType) {
        return plan_einsum(given, plan, tensors);
    }
    if (tensors->format[WEIGHT] != ACL_FORMAT_FRACTAL_NZ) {
        return add_columns(param, plan, tensors, &in[WEIGHT], 0);
    }
    const int64_t depth = in[X].shape[given->transposeA ? 0 : in[X].rank - 1];
    struct unc_ref tiled;
    int64_t matrix[2];
    UNC_TRY(read_nz(&tiled, matrix, &in[WEIGHT], given->transposeB, depth));
    const int axis = !given->transposeB; /* of the columns */
    const int64_t columns = matrix[axis], width = tiled.shape[3];
    const int64_t fitting =
        SLAB_BYTES / unc_max(unc_dtype_size(tiled.dtype), 1) / unc_max(depth, 1);
    matrix[axis] = unc_min(columns, unc_round_up(unc_max(fitting, 1), SLAB_UNIT));
    const struct unc_ref room = unc_temporary(plan, tiled.dtype, 2, matrix);
    for (int64_t first = 0; first < columns; first += matrix[axis]) {
        const int64_t count = unc_min(columns - first, matrix[axis]);
        const struct unc_ref slab = unc_slice(&room, axis, 0, count, 1);
        const struct unc_ref tiles = given->transposeB
                                         ? unc_slice(&tiled, 2, first, count, 1)
                                         : unc_slice(&tiled, 1, first / width, count / width, 1);
        unc_add_from_nz(plan, &slab, &tiles);
        UNC_TRY(add_columns(param, plan, tensors, &slab, first));
    }
    return UNC_OK;
}

const struct unc_atb_family unc_atb_linear = {.name = "LinearOperation",
                                              .size = sizeof(struct linear),
                                              .read = read_param,
                                              .infer = infer,
                                              .plan = make_plan};
