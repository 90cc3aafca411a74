/* ATB's TransdataOperation. */
#include <inttypes.h>

#include "api/atb/family.h"
#include "api/format.h"
#include "ops/fractal.h"

enum { NZ_TO_ND = 1, ND_TO_NZ = 2 };

struct transdata {
    struct unc_atb_param base;
    bool to_nz;
    int64_t crops[2];
};

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbTransdata *user = given;
    if (user->transdataType != NZ_TO_ND && user->transdataType != ND_TO_NZ) {
        return unc_fail(UNC_INVALID,
                        "transdataType is %d; FRACTAL_NZ_TO_ND (1) and ND_TO_FRACTAL_NZ (2) are "
                        "allowed",
                        user->transdataType);
    }
    struct transdata *transdata = (struct transdata *)param;
    param->nz_inputs = 1;
    transdata->to_nz = user->transdataType == ND_TO_NZ;
    param->type_name = transdata->to_nz ? "ND_TO_FRACTAL_NZ" : "FRACTAL_NZ_TO_ND";
    if (transdata->to_nz) {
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
    transdata->crops[0] = user->outCrops[0];
    transdata->crops[1] = user->outCrops[1];
    return UNC_OK;
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_atb_tensors *tensors,
                        struct uncannyAtbDesc *output) {
    const struct transdata *transdata = (const struct transdata *)param;
    bool to_nz = transdata->to_nz;
    UNC_TRY(unc_check_format(tensors->in->name, tensors->format[0],
                             to_nz ? ACL_FORMAT_ND : ACL_FORMAT_FRACTAL_NZ));
    output->format = to_nz ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND;
    output->dimNum = to_nz ? UNC_NZ_RANK : UNC_ND_RANK;
    return to_nz ? unc_to_nz_shape(tensors->in, output->dims)
                 : unc_from_nz_shape(tensors->in, transdata->crops, output->dims);
}

/* A matrix that went in as [m,n] may come back so. */
static bool accepts(const struct uncannyAtbDesc *given, const struct uncannyAtbDesc *inferred) {
    return given->dimNum == 2 && inferred->dimNum == UNC_ND_RANK && inferred->dims[0] == 1 &&
           given->dims[0] == inferred->dims[1];
}

static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    if (((const struct transdata *)param)->to_nz) {
        unc_add_to_nz(plan, tensors->out, tensors->in);
    } else {
        unc_add_from_nz(plan, tensors->out, tensors->in);
    }
    return UNC_OK;
}

const struct unc_atb_family unc_atb_transdata = {.name = "TransdataOperation",
                                                 .size = sizeof(struct transdata),
                                                 .read = read_param,
                                                 .infer = infer,
                                                 .accepts = accepts,
                                                 .plan = make_plan};
