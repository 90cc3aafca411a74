/* ATB's ElewiseOperation. */
#include "api/atb/family.h"
#include "ops/copy.h"
#include "ops/elementwise.h"

enum { CAST = 1 };

struct elewise {
    struct unc_atb_param base;
    unc_dtype cast_to;
};

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    static const char *const names[] = {"UNDEFINED",
                                        "CAST",
                                        "MULS",
                                        "COS",
                                        "SIN",
                                        "NEG",
                                        "QUANT",
                                        "LOGICAL_NOT",
                                        "ADD",
                                        "MUL",
                                        "REALDIV",
                                        "LOGICAL_AND",
                                        "LOGICAL_OR",
                                        "LESS",
                                        "GREATER",
                                        "SUB",
                                        "EQUAL",
                                        "QUANT_PER_CHANNEL",
                                        "DEQUANT_PER_CHANNEL",
                                        "DYNAMIC_QUANT",
                                        "TANH"};
    const struct uncannyAtbElewise *user = given;
    if (user->elewiseType < CAST || user->elewiseType >= (int)(sizeof names / sizeof *names)) {
        return unc_fail(UNC_INVALID, "elewiseType is %d, which is no operation; ELEWISE_CAST is 1",
                        user->elewiseType);
    }
    if (user->elewiseType != CAST) {
        return unc_fail(UNC_UNSUPPORTED,
                        "elewiseType is ELEWISE_%s, which is not implemented here yet; "
                        "ELEWISE_CAST is",
                        names[user->elewiseType]);
    }
    if (!unc_cast_takes(user->outTensorType)) {
        return unc_fail(UNC_INVALID, "outTensorType is %s; a cast takes " UNC_CAST_TYPES,
                        unc_dtype_name(user->outTensorType));
    }
    param->type_name = "ELEWISE_CAST";
    param->inputs = 1;
    ((struct elewise *)param)->cast_to = user->outTensorType;
    return UNC_OK;
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_atb_tensors *tensors,
                        struct uncannyAtbDesc *output) {
    output->dtype = ((const struct elewise *)param)->cast_to;
    return unc_cast_takes(tensors->in->dtype)
               ? UNC_OK
               : unc_fail(UNC_DTYPE, "%s has type %s; a cast takes " UNC_CAST_TYPES,
                          tensors->in->name, unc_dtype_name(tensors->in->dtype));
}

static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    (void)param;
    unc_add_copy(plan, tensors->out, tensors->in);
    unc_allow_same(plan, tensors->out, tensors->in);
    return UNC_OK;
}

const struct unc_atb_family unc_atb_elewise = {.name = "ElewiseOperation",
                                               .size = sizeof(struct elewise),
                                               .read = read_param,
                                               .infer = infer,
                                               .plan = make_plan};
