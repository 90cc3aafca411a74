/* A family of ATB operations, such as the activations: how its parameters are checked, what its
 * output looks like, and which operator of src/ops plans it. Every one so far has one output. */
#ifndef UNC_API_ATB_FAMILY_H
#define UNC_API_ATB_FAMILY_H

#include <uncanny/atb_core.h>

#include "prim/plan.h"

enum { UNC_ATB_MOST_INPUTS = 2 };

/* Checked parameters. */
struct unc_atb_param {
    const struct unc_chip *chip;
    const char *type_name; /* such as "ACTIVATION_GELU" */
    int inputs;
    union {
        struct {
            enum unc_map_function function;
            float scale;
        } activation;
        unc_dtype cast_to;
        struct {
            bool to_nz;
            int64_t crops[2];
        } transdata;
    };
};

struct unc_atb_family {
    const char *name;

    /* `given` is the family's struct in atb_core.h. The chip is already set. */
    unc_status (*read)(struct unc_atb_param *param, const void *given);

    /* `output` comes in as a copy of the last input's description. */
    unc_status (*infer)(const struct unc_atb_param *param, const struct unc_slot *inputs,
                        const struct uncannyAtbDesc *descs, struct uncannyAtbDesc *output);

    unc_status (*plan)(const struct unc_atb_param *param, const struct unc_slot *slots,
                       struct unc_plan **plan);
};

extern const struct unc_atb_family unc_atb_activation, unc_atb_elewise, unc_atb_transdata;

#endif
