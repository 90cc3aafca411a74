#include "ops/fractal.h"

#include <inttypes.h>

#include "ops/common.h"

enum { STRIP_BYTES = 32, ROW_UNIT = 16, IN = 0, OUT = 1 };

static int64_t units(int64_t extent, int64_t unit) {
    return extent / unit + (extent % unit != 0);
}

static int64_t strip_width(const struct unc_slot *slot) {
    return STRIP_BYTES / unc_dtype_size(slot->view.dtype);
}

static unc_status check_type(const struct unc_slot *slot) {
    unc_dtype dtype = slot->view.dtype;
    if (dtype == UNC_F16 || dtype == UNC_BF16 || dtype == UNC_I8) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; ACL_FLOAT16, ACL_BF16 and ACL_INT8 are allowed",
                    slot->name, unc_dtype_name(dtype));
}

unc_status unc_to_nz_shape(const struct unc_slot *nd, int64_t shape[UNC_NZ_RANK]) {
    const struct unc_view *view = &nd->view;
    UNC_TRY(check_type(nd));
    if (view->rank != 2 && view->rank != 3) {
        return unc_fail(UNC_RANK, "%s has shape %s; [m,n] or [b,m,n] is required", nd->name,
                        unc_shape_text(view->rank, view->shape).text);
    }
    shape[0] = view->rank == 3 ? view->shape[0] : 1;
    shape[1] = units(view->shape[view->rank - 1], strip_width(nd));
    shape[3] = strip_width(nd);
    if (__builtin_mul_overflow(units(view->shape[view->rank - 2], ROW_UNIT), ROW_UNIT, &shape[2])) {
        return unc_fail(UNC_SIZE, "%s has shape %s, whose rows overflow when rounded up to 16",
                        nd->name, unc_shape_text(view->rank, view->shape).text);
    }
    return UNC_OK;
}

unc_status unc_from_nz_shape(const struct unc_slot *nz, const int64_t crops[2],
                             int64_t shape[UNC_ND_RANK]) {
    const struct unc_view *view = &nz->view;
    UNC_TRY(check_type(nz));
    int64_t width = strip_width(nz);
    if (view->rank != UNC_NZ_RANK || view->shape[3] != width || view->shape[2] % ROW_UNIT != 0) {
        return unc_fail(view->rank == UNC_NZ_RANK ? UNC_SHAPE : UNC_RANK,
                        "%s has shape %s; [b,n1,M,%" PRId64 "] with M a multiple of 16 is required",
                        nz->name, unc_shape_text(view->rank, view->shape).text, width);
    }
    if (units(crops[0], ROW_UNIT) != view->shape[2] / ROW_UNIT ||
        units(crops[1], width) != view->shape[1]) {
        return unc_fail(UNC_SHAPE,
                        "outCrops is %s, which does not round up to the %" PRId64
                        " rows and %" PRId64 " strips of %" PRId64 " columns that %s holds",
                        unc_shape_text(2, crops).text, view->shape[2], view->shape[1], width,
                        nz->name);
    }
    shape[0] = view->shape[0];
    shape[1] = crops[0];
    shape[2] = crops[1];
    return UNC_OK;
}

/* Copies the whole strips, and then what the last one holds. */
static void add_copies(struct unc_plan *plan, int nd_slot, int64_t m, int64_t n) {
    int nz_slot = 1 - nd_slot;
    const int64_t *nz = plan->slots[nz_slot].view.shape;
    int64_t width = nz[3];
    int64_t whole = n / width;
    const int64_t nd_stride[] = {m * n, width, n, 1};
    const int64_t nz_stride[] = {nz[1] * nz[2] * width, nz[2] * width, width, 1};
    for (int last = 0; last < 2; last++) {
        const int64_t shape[] = {nz[0], last ? 1 : whole, m, last ? n % width : width};
        struct unc_operand operands[2];
        operands[nd_slot == IN] = (struct unc_operand){nd_slot, last * whole * width, nd_stride};
        operands[nz_slot == IN] =
            (struct unc_operand){nz_slot, last * whole * nz_stride[1], nz_stride};
        unc_add_map(plan, (struct unc_map_kind){.function = UNC_MAP_COPY}, UNC_NZ_RANK, shape,
                    operands, 2);
    }
}

/* Zeroes the rows past m, and the last strip's columns past n. */
static void add_padding(struct unc_plan *plan, int64_t m, int64_t n) {
    const struct unc_map_kind zero = {.function = UNC_MAP_FILL};
    const int64_t *nz = plan->slots[OUT].view.shape;
    int64_t width = nz[3];
    const int64_t rows[] = {nz[0], nz[1], nz[2] - m, width};
    unc_add_map(plan, zero, UNC_NZ_RANK, rows, &(struct unc_operand){OUT, m * width, NULL}, 1);
    const int64_t columns[] = {nz[0], 1, m, nz[1] * width - n};
    int64_t start = (nz[1] - 1) * nz[2] * width + n % width;
    unc_add_map(plan, zero, UNC_NZ_RANK, columns, &(struct unc_operand){OUT, start, NULL}, 1);
}

unc_status unc_op_to_nz(struct unc_plan **plan, const struct unc_slot slots[2]) {
    const struct unc_view *nd = &slots[IN].view;
    int64_t shape[UNC_NZ_RANK];
    UNC_TRY(unc_to_nz_shape(&slots[IN], shape));
    UNC_TRY(unc_check_same_type(&slots[OUT], &slots[IN]));
    UNC_TRY(unc_check_shape(&slots[OUT], UNC_NZ_RANK, shape));
    UNC_TRY(unc_plan_new(plan, slots, 2, 1, 0, 4));
    if (nd->count > 0) {
        add_copies(*plan, IN, nd->shape[nd->rank - 2], nd->shape[nd->rank - 1]);
        add_padding(*plan, nd->shape[nd->rank - 2], nd->shape[nd->rank - 1]);
    }
    return UNC_OK;
}

unc_status unc_op_from_nz(struct unc_plan **plan, const struct unc_slot slots[2],
                          const int64_t crops[2]) {
    int64_t shape[UNC_ND_RANK];
    UNC_TRY(unc_from_nz_shape(&slots[IN], crops, shape));
    UNC_TRY(unc_check_same_type(&slots[OUT], &slots[IN]));
    /* A matrix that went in as [m,n] may come back so. */
    int skipped = shape[0] == 1 && slots[OUT].view.rank == 2;
    UNC_TRY(unc_check_shape(&slots[OUT], UNC_ND_RANK - skipped, shape + skipped));
    UNC_TRY(unc_plan_new(plan, slots, 2, 1, 0, 2));
    if (slots[OUT].view.count > 0) {
        add_copies(*plan, OUT, crops[0], crops[1]);
    }
    return UNC_OK;
}
