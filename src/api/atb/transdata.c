/* ATB's TransdataOperation. */
#include <inttypes.h>

#include "api/atb/family.h"
#include "api/format.h"
#include "ops/fractal.h"

enum { NZ_TO_ND = 1, ND_TO_NZ = 2 };

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbTransdata *user = given;
    if (user->transdataType != NZ_TO_ND && user->transdataType != ND_TO_NZ) {
        return unc_fail(UNC_INVALID,
                        "transdataType is %d; FRACTAL_NZ_TO_ND (1) and ND_TO_FRACTAL_NZ (2) are "
                        "allowed",
                        user->transdataType);
    }
    param->inputs = 1;
    param->transdata.to_nz = user->transdataType == ND_TO_NZ;
    param->type_name = param->transdata.to_nz ? "ND_TO_FRACTAL_NZ" : "FRACTAL_NZ_TO_ND";
    if (param->transdata.to_nz) {
        return UNC_OK;
    }
    if (user->cropCount != 2) {
        return unc_fail(UNC_INVALID,
                        "outCrops has %" PRIu64 " items; rows and columns are required",
                        user->cropCount);
    }
    if (user->outCrops[0] < 1 || user->outCrops[1] < 1) {
        return unc_fail(UNC_INVALID,
                        "outCrops is %s; the rows and columns to keep must be positive",
                        unc_shape_text(2, user->outCrops).text);
    }
    param->transdata.crops[0] = user->outCrops[0];
    param->transdata.crops[1] = user->outCrops[1];
    return UNC_OK;
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_slot *inputs,
                        const struct uncannyAtbDesc *descs, struct uncannyAtbDesc *output) {
    bool to_nz = param->transdata.to_nz;
    UNC_TRY(unc_check_format(inputs[0].name, descs[0].format,
                             to_nz ? ACL_FORMAT_ND : ACL_FORMAT_FRACTAL_NZ));
    output->format = to_nz ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND;
    output->dimNum = to_nz ? UNC_NZ_RANK : UNC_ND_RANK;
    return to_nz ? unc_to_nz_shape(&inputs[0], output->dims)
                 : unc_from_nz_shape(&inputs[0], param->transdata.crops, output->dims);
}

static unc_status make_plan(const struct unc_atb_param *param, const struct unc_slot *slots,
                            struct unc_plan **plan) {
    return param->transdata.to_nz ? unc_op_to_nz(plan, slots)
                                  : unc_op_from_nz(plan, slots, param->transdata.crops);
}

const struct unc_atb_family unc_atb_transdata = {"TransdataOperation", read_param, infer,
                                                 make_plan};
