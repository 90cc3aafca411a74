/* ATB's RopeOperation. The tables have a row for each token, so the lengths are not needed. */
#include <inttypes.h>

#include "api/atb/heads.h"
#include "ops/row.h"

enum { QUERY, KEY, COSINE, SINE, LENGTHS, INPUTS };
enum { HALVES = 2, QUARTERS = 4 };

struct rope {
    struct unc_atb_param base;
    int32_t coefficient;
};

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbRope *user = given;
    UNC_TRY(unc_atb_refuse_if(user->cosFormat, "cosFormat", "the format for training"));
    if (user->rotaryCoeff < HALVES) {
        return unc_fail(UNC_INVALID,
                        "rotaryCoeff is %d; 2, 4, the head size and half of it are allowed",
                        user->rotaryCoeff);
    }
    param->inputs = INPUTS;
    param->outputs = 2;
    param->unread = 1U << LENGTHS;
    ((struct rope *)param)->coefficient = user->rotaryCoeff;
    return UNC_OK;
}

static unc_status infer(const struct unc_atb_param *param, const struct unc_atb_tensors *tensors,
                        struct uncannyAtbDesc *outputs) {
    (void)param;
    const struct unc_ref *in = tensors->in;
    UNC_TRY(unc_require_same_type(&in[KEY], &in[QUERY]));
    UNC_TRY(unc_require_rank(&in[COSINE], 2, 2));
    UNC_TRY(unc_require_shape(&in[SINE], 2, in[COSINE].shape));
    UNC_TRY(in[LENGTHS].dtype == UNC_U32 ? UNC_OK : unc_require_type(&in[LENGTHS], UNC_I32));
    unc_atb_describe(&outputs[KEY], &in[KEY]);
    return UNC_OK;
}

/* Tables of half the width are told from whole ones only by a query with its heads apart. */
static unc_status choose(enum unc_rotation *rotation, int64_t *size, int32_t coefficient,
                         const struct unc_ref *query, const struct unc_ref *table) {
    *size = table->shape[1];
    if (coefficient == *size && query->rank > 2 && query->shape[query->rank - 1] == 2 * *size) {
        *rotation = UNC_ROTATE_SHARED_PAIRS;
        *size *= 2;
    } else if (coefficient == HALVES || coefficient == QUARTERS) {
        *rotation = coefficient == HALVES ? UNC_ROTATE_HALVES : UNC_ROTATE_QUARTERS;
    } else if (coefficient == *size) {
        *rotation = UNC_ROTATE_PAIRS;
    } else {
        return unc_fail(UNC_SHAPE,
                        "rotaryCoeff is %d; it must be 2, 4 or the width of %s, %" PRId64,
                        coefficient, table->name, *size);
    }
    return UNC_OK;
}

static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    const struct unc_ref *in = tensors->in;
    enum unc_rotation rotation;
    int64_t size;
    UNC_TRY(choose(&rotation, &size, ((const struct rope *)param)->coefficient, &in[QUERY],
                   &in[COSINE]));
    const struct unc_ref cosine = unc_insert_axis(&in[COSINE], 1, 1, 0);
    const struct unc_ref sine = unc_insert_axis(&in[SINE], 1, 1, 0);
    for (int i = QUERY; i <= KEY; i++) {
        struct unc_ref x;
        UNC_TRY(unc_atb_heads(&x, &in[i], 0, size, cosine.name));
        if (x.shape[0] != cosine.shape[0]) {
            return unc_fail(UNC_SHAPE, "%s has %" PRId64 " tokens, but %s has %" PRId64 " rows",
                            x.name, x.shape[0], cosine.name, cosine.shape[0]);
        }
        const struct unc_ref y = unc_atb_relabel(&tensors->out[i], x.rank, x.shape);
        UNC_TRY(unc_op_rope(plan, &y, &x, &cosine, &sine, rotation));
        unc_allow_same(plan, &y, &x);
    }
    return UNC_OK;
}

const struct unc_atb_family unc_atb_rope = {.name = "RopeOperation",
                                            .size = sizeof(struct rope),
                                            .read = read_param,
                                            .infer = infer,
                                            .plan = make_plan};
