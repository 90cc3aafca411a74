/* A convolution multiplies the weights by the image's windows. One dimension is two with a height
 * of 1. A transposed one is a plain one, with the weights reversed, over the image spread out. */
#include "ops/convolution.h"

#include <inttypes.h>
#include <string.h>

#include "base/arithmetic.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/window.h"

/* A group with one input channel and fewer outputs than this is too thin for a matrix product, and
 * is folded where it lies. */
enum { THIN_GROUP = 4 };

static const int64_t ones[] = {1, 1};

struct problem {
    struct unc_ref image;   /* [N,C,H,W] */
    struct unc_ref weights; /* [G, O / G, C / G, KH, KW] */
    struct unc_window window;
    int64_t output_padding[2];
    int64_t shape[4]; /* of the result */
};

static struct unc_ref with_height(const struct unc_ref *ref) {
    return ref->rank == 4 ? *ref : unc_insert_axis(ref, 2, 1, 0);
}

/* `neutral` is for the height that a single dimension is given. */
static unc_status read_list(int64_t pair[2], struct unc_integers list, int dimensions,
                            int64_t neutral) {
    UNC_TRY(unc_require_length(list, 1, dimensions));
    UNC_TRY(unc_read_pair(pair, list, neutral, NULL));
    pair[0] = dimensions == 1 ? neutral : pair[0];
    return UNC_OK;
}

static unc_status read_window(struct problem *problem, const struct unc_ref *weight,
                              const struct unc_convolution *settings) {
    struct unc_window *window = &problem->window;
    const int dimensions = weight->rank - 2;
    UNC_TRY(read_list(window->stride, settings->stride, dimensions, 1));
    UNC_TRY(read_list(window->before, settings->padding, dimensions, 0));
    UNC_TRY(read_list(window->dilation, settings->dilation, dimensions, 1));
    if (settings->transposed) {
        UNC_TRY(read_list(problem->output_padding, settings->output_padding, dimensions, 0));
    }
    for (int i = 0; i < 2; i++) {
        window->after[i] = window->before[i];
        window->size[i] = with_height(weight).shape[2 + i];
        UNC_TRY(unc_require_within("the weight's extent", window->size[i], 1, INT32_MAX));
        UNC_TRY(unc_require_within("outputPadding", problem->output_padding[i], 0,
                                   unc_max(window->stride[i], window->dilation[i]) - 1));
    }
    return UNC_OK;
}

static unc_status group_weights(struct problem *problem, const struct unc_ref *weight,
                                const struct unc_convolution *settings) {
    const int64_t groups = settings->groups;
    const int64_t channels = problem->image.shape[1];
    UNC_TRY(unc_require_within("groups", groups, 1, INT64_MAX));
    if (channels == 0 || channels % groups || weight->shape[0] % groups ||
        (settings->transposed ? weight->shape[0] != channels
                              : weight->shape[1] != channels / groups)) {
        return unc_fail(UNC_SHAPE,
                        "%s has shape %s, for %" PRId64 " channels in %" PRId64
                        " groups; it must begin %s, and the groups must be equal and not empty",
                        weight->name, unc_shape_of(weight).text, channels, groups,
                        settings->transposed ? "[channels, outputs / groups]"
                                             : "[outputs, channels / groups]");
    }
    struct unc_ref *weights = &problem->weights;
    *weights = with_height(weight);
    weights->shape[0] /= groups;
    *weights = unc_insert_axis(weights, 0, groups, weights->shape[0] * weights->stride[0]);
    if (settings->transposed) {
        *weights = unc_move_axis(weights, 1, 2);
        for (int axis = 3; axis < 5; axis++) {
            const int64_t size = weights->shape[axis];
            *weights = unc_slice(weights, axis, size - 1, size, -1);
        }
    }
    problem->shape[0] = problem->image.shape[0];
    return unc_extent(&problem->shape[1], groups, weights->shape[1], 0, "groups");
}

/* Leaves a plain convolution with no padding and a stride of 1. */
static unc_status spread_image(struct unc_plan *plan, struct problem *problem) {
    struct unc_window *window = &problem->window;
    int64_t before[2];
    int64_t after[2];
    for (int i = 0; i < 2; i++) {
        UNC_TRY(
            unc_require_within("the input's extent", problem->image.shape[2 + i], 1, INT32_MAX));
        before[i] = (window->size[i] - 1) * window->dilation[i];
        after[i] = before[i] + problem->output_padding[i];
        UNC_TRY(unc_require_within("the dilated weight's extent", before[i] + 1, 1, INT32_MAX));
    }
    struct unc_ref *image = &problem->image;
    UNC_TRY(unc_spread(image, plan, image, before, after, window->stride, unc_real(0)));
    for (int i = 0; i < 2; i++) {
        const int64_t extent = image->shape[2 + i];
        const int64_t crop = window->before[i];
        UNC_TRY(unc_require_within("padding", crop, 0, (extent - before[i] - 1) / 2));
        *image = unc_slice(image, 2 + i, crop, extent - 2 * crop, 1);
        window->before[i] = window->after[i] = 0;
    }
    memcpy(window->stride, ones, sizeof ones);
    return UNC_OK;
}

/* The windows are [N,G,KH,KW,OH,OW]. Every operand becomes [N, G, O / G, KH, KW, OH, OW]. */
static unc_status fold_thin(struct unc_plan *plan, const struct unc_ref *result,
                            const struct unc_ref *windows, const struct unc_ref *weights) {
    const struct unc_ref x = unc_insert_axis(windows, 2, weights->shape[1], 0);
    struct unc_ref z = unc_as_type(plan, weights, x.dtype);
    z = unc_reshaped(plan, &z, 6,
                     (int64_t[]){x.shape[1], x.shape[2], x.shape[3], x.shape[4], 1, 1});
    UNC_TRY(unc_broadcast_to(&z, &z, x.rank, x.shape));
    const struct unc_ref y =
        unc_reshaped(plan, result, 7,
                     (int64_t[]){x.shape[0], x.shape[1], x.shape[2], 1, 1, x.shape[5], x.shape[6]});
    unc_add_fold(plan, UNC_REDUCE_DOT, 0, &y, &x, &z, 1 << 3 | 1 << 4);
    return UNC_OK;
}

static unc_status convolve(struct unc_plan *plan, const struct unc_ref *out,
                           const struct problem *problem, const struct unc_ref *bias) {
    const struct unc_ref *weights = &problem->weights;
    const int64_t depth = unc_count_axes(weights, 2, 5);
    const int64_t shape[] = {out->shape[0], weights->shape[0], weights->shape[1],
                             out->shape[2] * out->shape[3]};
    const bool thin = weights->shape[2] == 1 && shape[2] < THIN_GROUP;
    /* A fold takes one type, which must hold both. */
    const struct unc_ref image = thin && problem->image.dtype != weights->dtype
                                     ? unc_as_type(plan, &problem->image, UNC_F32)
                                     : problem->image;
    struct unc_ref product;
    const bool direct = !unc_is_present(bias) && (thin || unc_try_reshape(&product, out, 4, shape));
    const struct unc_ref result = direct ? *out : unc_temporary(plan, UNC_F32, 4, out->shape);
    struct unc_ref windows;
    int64_t work;
    UNC_TRY(unc_extent(&work, unc_count(out), depth, 0, weights->name));
    UNC_TRY(unc_windows(&windows, plan, &image, &problem->window, unc_real(0)));
    if (thin) {
        UNC_TRY(fold_thin(plan, &result, &windows, weights));
    } else {
        const struct unc_ref a =
            unc_reshaped(plan, weights, 3, (int64_t[]){shape[1], shape[2], depth});
        const struct unc_ref b =
            unc_reshaped(plan, &windows, 4, (int64_t[]){shape[0], shape[1], depth, shape[3]});
        product = unc_reshaped(plan, &result, 4, shape);
        UNC_TRY(unc_op_matmul(plan, &product, &a, &b));
    }
    if (unc_is_present(bias)) {
        const struct unc_ref each = unc_reshaped(plan, bias, 3, (int64_t[]){out->shape[1], 1, 1});
        return unc_op_add(plan, out, &result, &each, unc_integer(1));
    }
    if (!direct) {
        unc_add_copy(plan, out, &result);
    }
    return UNC_OK;
}

unc_status unc_op_convolve(struct unc_plan *plan, const struct unc_ref *out,
                           const struct unc_ref *image, const struct unc_ref *weight,
                           const struct unc_ref *bias, const struct unc_convolution *settings) {
    UNC_TRY(unc_require_float(image));
    UNC_TRY(unc_require_float(weight));
    UNC_TRY(unc_require_float(bias));
    UNC_TRY(unc_require_float(out));
    UNC_TRY(unc_require_rank(image, 3, 4));
    UNC_TRY(unc_require_rank(weight, image->rank, image->rank));
    struct problem problem = {.image = with_height(image)};
    UNC_TRY(read_window(&problem, weight, settings));
    UNC_TRY(group_weights(&problem, weight, settings));
    UNC_TRY(unc_require_shape(bias, 1, &problem.shape[1]));
    UNC_TRY(settings->transposed ? spread_image(plan, &problem) : UNC_OK);
    UNC_TRY(unc_count_windows(problem.shape + 2, &problem.image, &problem.window));
    problem.shape[2] = problem.shape[image->rank == 3 ? 3 : 2];
    UNC_TRY(unc_require_shape(out, image->rank, problem.shape));
    const struct unc_ref result = with_height(out);
    return unc_count(out) > 0 ? convolve(plan, &result, &problem, bias) : UNC_OK;
}
