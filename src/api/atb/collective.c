/* ATB's operations across ranks. */
#include "api/atb/family.h"

static unc_status refuse(struct unc_atb_param *param, const void *given) {
    (void)given;
    return unc_fail(UNC_UNSUPPORTED, "%s is not implemented here", param->name);
}

const struct unc_atb_family unc_atb_all_reduce = {
    .name = "AllReduceOperation", .size = sizeof(struct unc_atb_param), .read = refuse};

const struct unc_atb_family unc_atb_linear_parallel = {
    .name = "LinearParallelOperation", .size = sizeof(struct unc_atb_param), .read = refuse};
