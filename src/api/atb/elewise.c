/* ATB's ElewiseOperation. */
#include "api/atb/family.h"
#include "api/format.h"
#include "ops/elementwise.h"

enum { CAST = 1 };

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
    param->cast_to = user->outTensorType;
    return UNC_OK;
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_slot *inputs,
                        const struct uncannyAtbDesc *descs, struct uncannyAtbDesc *output) {
    output->dtype = param->cast_to;
    return unc_check_format(inputs[0].name, descs[0].format, ACL_FORMAT_ND);
}

static unc_status make_plan(const struct unc_atb_param *param, const struct unc_slot *slots,
                            struct unc_plan **plan) {
    if (slots[1].view.dtype != param->cast_to) {
        return unc_fail(UNC_DTYPE, "%s has type %s; expected outTensorType, %s", slots[1].name,
                        unc_dtype_name(slots[1].view.dtype), unc_dtype_name(param->cast_to));
    }
    return unc_op_cast(plan, slots);
}

const struct unc_atb_family unc_atb_elewise = {"ElewiseOperation", read_param, infer, make_plan};
