/* ATB's ElewiseOperation. */
#include <math.h>

#include "api/atb/quantise.h"
#include "ops/copy.h"
#include "ops/elementwise.h"

enum type {
    CAST = 1,
    MULS,
    COS,
    SIN,
    NEG,
    QUANT,
    LOGICAL_NOT,
    ADD,
    MUL,
    REALDIV,
    LOGICAL_AND,
    LOGICAL_OR,
    LESS,
    GREATER,
    SUB,
    EQUAL,
    QUANT_PER_CHANNEL,
    DEQUANT_PER_CHANNEL,
    DYNAMIC_QUANT,
    TANH,
    TYPES
};

/* What the first input may be. */
enum takes { FLOATS, NUMBERS, TRUTHS, BYTES };

static const struct {
    const char *name;
    int inputs;
    enum takes takes;
    enum unc_map_function function; /* where that alone is the work */
} types[TYPES] = {
    [CAST] = {"ELEWISE_CAST", 1, NUMBERS, UNC_MAP_COPY},
    [MULS] = {"ELEWISE_MULS", 1, FLOATS, UNC_MAP_COUNT},
    [COS] = {"ELEWISE_COS", 1, FLOATS, UNC_MAP_COS},
    [SIN] = {"ELEWISE_SIN", 1, FLOATS, UNC_MAP_SIN},
    [NEG] = {"ELEWISE_NEG", 1, NUMBERS, UNC_MAP_NEGATE},
    [QUANT] = {"ELEWISE_QUANT", 1, FLOATS, UNC_MAP_COUNT},
    [LOGICAL_NOT] = {"ELEWISE_LOGICAL_NOT", 1, TRUTHS, UNC_MAP_COUNT},
    [ADD] = {"ELEWISE_ADD", 2, NUMBERS, UNC_MAP_COUNT},
    [MUL] = {"ELEWISE_MUL", 2, NUMBERS, UNC_MAP_MULTIPLY},
    [REALDIV] = {"ELEWISE_REALDIV", 2, FLOATS, UNC_MAP_DIVIDE},
    [LOGICAL_AND] = {"ELEWISE_LOGICAL_AND", 2, TRUTHS, UNC_MAP_AND},
    [LOGICAL_OR] = {"ELEWISE_LOGICAL_OR", 2, TRUTHS, UNC_MAP_OR},
    [LESS] = {"ELEWISE_LESS", 2, NUMBERS, UNC_MAP_LESS},
    [GREATER] = {"ELEWISE_GREATER", 2, NUMBERS, UNC_MAP_COUNT},
    [SUB] = {"ELEWISE_SUB", 2, NUMBERS, UNC_MAP_COUNT},
    [EQUAL] = {"ELEWISE_EQUAL", 2, NUMBERS, UNC_MAP_EQUAL},
    [QUANT_PER_CHANNEL] = {"ELEWISE_QUANT_PER_CHANNEL", 3, FLOATS, UNC_MAP_COUNT},
    [DEQUANT_PER_CHANNEL] = {"ELEWISE_DEQUANT_PER_CHANNEL", 3, BYTES, UNC_MAP_COUNT},
    [DYNAMIC_QUANT] = {"ELEWISE_DYNAMIC_QUANT", 1, FLOATS, UNC_MAP_COUNT},
    [TANH] = {"ELEWISE_TANH", 1, FLOATS, UNC_MAP_TANH},
};

#define NUMBER_TYPES "ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT32 and ACL_INT64"

struct elewise {
    struct unc_atb_param base;
    struct uncannyAtbElewise given;
};

static bool is_number(unc_dtype dtype) {
    return unc_dtype_is_float(dtype) || dtype == UNC_I32 || dtype == UNC_I64;
}

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbElewise *user = given;
    int32_t type = user->elewiseType;
    if (type < CAST || type >= TYPES) {
        return unc_fail(UNC_INVALID, "elewiseType is %d; %d (%s) to %d (%s) are allowed", type,
                        CAST, types[CAST].name, TYPES - 1, types[TYPES - 1].name);
    }
    if (type == CAST && !is_number(user->outTensorType)) {
        return unc_fail(UNC_INVALID, "outTensorType is %s; a cast takes " NUMBER_TYPES,
                        unc_dtype_name(user->outTensorType));
    }
    if (type == QUANT && !isfinite(user->inputScale)) {
        return unc_fail(UNC_INVALID, "inputScale is %g; it must be finite", user->inputScale);
    }
    UNC_TRY(unc_atb_refuse_if(type == DYNAMIC_QUANT && user->asymmetric, "asymmetric",
                              "dynamic quantisation with an offset"));
    param->type_name = types[type].name;
    param->inputs = types[type].inputs;
    param->outputs = type == DYNAMIC_QUANT ? 2 : 1;
    param->gives_truths =
        types[type].takes == TRUTHS || type == LESS || type == GREATER || type == EQUAL;
    param->optional = 1U << 2; /* an offset */
    ((struct elewise *)param)->given = *user;
    return UNC_OK;
}

static unc_status check_type(const struct unc_ref *x, enum takes takes) {
    if (takes == FLOATS || takes == BYTES) {
        return takes == FLOATS ? unc_require_float(x) : unc_require_type(x, UNC_I8);
    }
    if (takes == NUMBERS ? is_number(x->dtype) : x->dtype == UNC_I8 || x->dtype == UNC_BOOL) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; %s are allowed", x->name, unc_dtype_name(x->dtype),
                    takes == NUMBERS ? NUMBER_TYPES : "ACL_INT8 and ACL_BOOL");
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_atb_tensors *tensors,
                        struct uncannyAtbDesc *outputs) {
    const struct uncannyAtbElewise *given = &((const struct elewise *)param)->given;
    const struct unc_ref *in = tensors->in;
    int32_t type = given->elewiseType;
    UNC_TRY(check_type(&in[0], types[type].takes));
    if (param->inputs == 2) {
        int rank;
        UNC_TRY(types[type].takes == TRUTHS ? check_type(&in[1], TRUTHS)
                                            : unc_require_same_type(&in[1], &in[0]));
        UNC_TRY(unc_broadcast_shape(&in[0], &in[1], &rank, outputs->dims));
        outputs->dimNum = rank;
    } else if (param->inputs == 3) {
        UNC_TRY(unc_require_float(&in[1]));
        UNC_TRY(unc_require_type(&in[2], UNC_I8));
    }
    if (type == CAST || type == DEQUANT_PER_CHANNEL) {
        outputs->dtype = type == CAST ? given->outTensorType : in[1].dtype;
    } else if (param->gives_truths || type == QUANT || type == QUANT_PER_CHANNEL) {
        outputs->dtype = UNC_I8;
    } else if (type == DYNAMIC_QUANT) {
        unc_atb_describe_dynamic(outputs);
    }
    return UNC_OK;
}

static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    const struct uncannyAtbElewise *given = &((const struct elewise *)param)->given;
    const struct unc_ref *in = tensors->in;
    const struct unc_ref *out = tensors->out;
    enum unc_map_function function = types[given->elewiseType].function;
    for (int i = 0; i < param->inputs && param->outputs == 1; i++) {
        unc_allow_same(plan, out, &in[i]);
    }
    switch (given->elewiseType) {
    case CAST:
        return unc_op_copy(plan, out, in);
    case MULS:
        return unc_op_binary_scalar(plan, out, UNC_MAP_MULTIPLY, in, unc_real(given->varAttr));
    case QUANT:
        return unc_op_quantise_by(plan, out, in, given->inputScale, given->inputOffset);
    case LOGICAL_NOT:
        return unc_op_logical_not(plan, out, in);
    case ADD:
        return unc_op_add(plan, out, &in[0], &in[1], unc_integer(1));
    case SUB:
        return unc_op_sub(plan, out, &in[0], &in[1], unc_integer(1));
    case GREATER:
        return unc_op_binary(plan, out, UNC_MAP_LESS, &in[1], &in[0]);
    case QUANT_PER_CHANNEL:
        return unc_op_quantise(plan, out, &in[0], &in[1], &in[2]);
    case DEQUANT_PER_CHANNEL:
        return unc_op_dequantise(plan, out, &in[0], &in[1], &in[2]);
    case DYNAMIC_QUANT:
        return unc_atb_plan_dynamic(plan, out, in);
    default:
        return param->inputs == 1 ? unc_op_unary(plan, out, function, in)
                                  : unc_op_binary(plan, out, function, &in[0], &in[1]);
    }
}

const struct unc_atb_family unc_atb_elewise = {.name = "ElewiseOperation",
                                               .size = sizeof(struct elewise),
                                               .read = read_param,
                                               .infer = infer,
                                               .plan = make_plan};
