/* ATB's RopeOperation. The tables have a row for each token, so the lengths are not needed. */
#include <inttypes.h>

#include "api/atb/heads.h"
#include "ops/copy.h"
#include "ops/fold.h"
#include "ops/index.h"
#include "ops/integers.h"
#include "ops/row.h"

enum { QUERY, KEY, COSINE, SINE, LENGTHS, INPUTS };
enum { HALVES = 2, QUARTERS = 4 };

struct rope {
    struct unc_atb_param base;
    int32_t coefficient;
};

static unc_status read_param(struct unc_atb_param *param, const void *given) {
    const struct uncannyAtbRope *user = given;
    /* The manual gives both formats the same shapes and the same formula. */
    UNC_TRY(unc_require_within("cosFormat", user->cosFormat, 0, 1));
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
    UNC_TRY(unc_require_float(&in[COSINE]));
    UNC_TRY(unc_require_float(&in[SINE]));
    UNC_TRY(unc_require_rank(&in[COSINE], 2, 2));
    UNC_TRY(unc_require_shape(&in[SINE], 2, in[COSINE].shape));
    UNC_TRY(in[LENGTHS].dtype == UNC_U32 ? UNC_OK : unc_require_type(&in[LENGTHS], UNC_I32));
    unc_atb_describe(&outputs[KEY], &in[KEY]);
    return UNC_OK;
}

/* Whether heads of `size` elements agree with the shapes of both q and k. */
static bool fits_heads(const struct unc_ref *in, int64_t size) {
    bool fits = true;
    for (int i = QUERY; i <= KEY; i++) {
        int64_t last = in[i].shape[in[i].rank - 1];
        fits &= in[i].rank > 2 ? last == size : last % size == 0;
    }
    return fits;
}

/* A rotaryCoeff equal to the tables' width W has two meanings, which [T, H D] cannot tell apart:
 * heads of 2 W with an entry for each pair, as in the manual, and heads of W with every entry
 * twice, as op-plugin calls it. So each token's row decides: it has the second meaning if it does
 * hold every entry twice. This gives tables [T, 2 W] that serve for either. */
static unc_status widen_tables(struct unc_plan *plan, struct unc_ref tables[2]) {
    const int64_t tokens = tables->shape[0], width = tables->shape[1];
    unc_value equal[2];
    for (int i = 0; i < 2; i++) {
        equal[i] = unc_eq(plan, unc_keep(plan, unc_slice(&tables[i], 1, 0, width / 2, 2)),
                          unc_keep(plan, unc_slice(&tables[i], 1, 1, width / 2, 2)));
    }
    const struct unc_ref repeats = unc_temporary(plan, UNC_I32, 1, &tokens);
    const struct unc_ref column = unc_insert_axis(&repeats, 1, 1, 0);
    unc_store(plan, &column, unc_amin(plan, unc_bitwise_and(plan, equal[0], equal[1]), 1U << 1));
    for (int i = 0; i < 2; i++) {
        const struct unc_ref both =
            unc_temporary(plan, tables[i].dtype, 3, (int64_t[]){tokens, 2, 2 * width});
        for (int twice = 0; twice < 2; twice++) {
            const struct unc_ref from = unc_insert_axis(&tables[i], twice ? 1 : 2, 2, 0);
            struct unc_ref to = unc_select(&both, 1, twice);
            to = unc_reshaped(plan, &to, 3, from.shape);
            unc_add_copy(plan, &to, &from);
        }
        tables[i] = unc_temporary(plan, both.dtype, 2, (int64_t[]){tokens, 2 * width});
        UNC_TRY(unc_op_gather(plan, &tables[i], &both, 1, &repeats, 1));
    }
    return UNC_OK;
}

/* Gives the rotation and the head size, and may replace the tables. */
static unc_status choose(enum unc_rotation *rotation, int64_t *size, struct unc_ref tables[2],
                         int32_t coefficient, struct unc_plan *plan, const struct unc_ref *in) {
    const int64_t width = *size = tables->shape[1];
    if (coefficient != width) {
        *rotation = coefficient == HALVES ? UNC_ROTATE_HALVES : UNC_ROTATE_QUARTERS;
        return coefficient == HALVES || coefficient == QUARTERS
                   ? UNC_OK
                   : unc_fail(UNC_SHAPE,
                              "rotaryCoeff is %d; it must be 2, 4 or the width of %s, %" PRId64,
                              coefficient, tables->name, width);
    }
    *rotation = UNC_ROTATE_PAIRS;
    if (!fits_heads(in, 2 * width)) {
        return UNC_OK;
    }
    *size = 2 * width;
    if (fits_heads(in, width) && width % 2 == 0) {
        return widen_tables(plan, tables);
    }
    *rotation = UNC_ROTATE_SHARED_PAIRS;
    return UNC_OK;
}

static unc_status make_plan(const struct unc_atb_param *param, struct unc_plan *plan,
                            const struct unc_atb_tensors *tensors) {
    const struct unc_ref *in = tensors->in;
    struct unc_ref tables[] = {in[COSINE], in[SINE]};
    enum unc_rotation rotation;
    int64_t size;
    UNC_TRY(choose(&rotation, &size, tables, ((const struct rope *)param)->coefficient, plan, in));
    const struct unc_ref cosine = unc_insert_axis(&tables[0], 1, 1, 0);
    const struct unc_ref sine = unc_insert_axis(&tables[1], 1, 1, 0);
    for (int i = QUERY; i <= KEY; i++) {
        struct unc_ref x;
        UNC_TRY(unc_atb_heads(&x, &in[i], 0, size, in[COSINE].name));
        if (x.shape[0] != cosine.shape[0]) {
            return unc_fail(UNC_SHAPE, "%s has %" PRId64 " tokens, but %s has %" PRId64 " rows",
                            x.name, x.shape[0], in[COSINE].name, cosine.shape[0]);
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
