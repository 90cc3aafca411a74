#include "ops/fractal.h"

#include <inttypes.h>

#include "base/arithmetic.h"
#include "ops/copy.h"

enum { STRIP_BYTES = 32, ROW_UNIT = 16 };

static int64_t strip_width(const struct unc_ref *ref) {
    return STRIP_BYTES / unc_dtype_size(ref->dtype);
}

static unc_status check_type(const struct unc_ref *ref) {
    unc_dtype dtype = ref->dtype;
    if (dtype == UNC_F16 || dtype == UNC_BF16 || dtype == UNC_I8) {
        return UNC_OK;
    }
    return unc_fail(UNC_DTYPE, "%s has type %s; ACL_FLOAT16, ACL_BF16 and ACL_INT8 are allowed",
                    ref->name, unc_dtype_name(dtype));
}

unc_status unc_to_nz_shape(const struct unc_ref *nd, int64_t shape[UNC_NZ_RANK]) {
    UNC_TRY(check_type(nd));
    if (nd->rank != 2 && nd->rank != 3) {
        return unc_fail(UNC_RANK, "%s has shape %s; [m,n] or [b,m,n] is required", nd->name,
                        unc_shape_of(nd).text);
    }
    shape[0] = nd->rank == 3 ? nd->shape[0] : 1;
    shape[1] = unc_divide_up(nd->shape[nd->rank - 1], strip_width(nd));
    shape[3] = strip_width(nd);
    if (__builtin_mul_overflow(unc_divide_up(nd->shape[nd->rank - 2], ROW_UNIT), ROW_UNIT,
                               &shape[2])) {
        return unc_fail(UNC_SIZE, "%s has shape %s, whose rows overflow when rounded up to 16",
                        nd->name, unc_shape_of(nd).text);
    }
    return UNC_OK;
}

unc_status unc_from_nz_shape(const struct unc_ref *nz, const int64_t crops[2],
                             int64_t shape[UNC_ND_RANK]) {
    UNC_TRY(check_type(nz));
    int64_t width = strip_width(nz);
    if (nz->rank != UNC_NZ_RANK || nz->shape[3] != width || nz->shape[2] % ROW_UNIT != 0) {
        return unc_fail(nz->rank == UNC_NZ_RANK ? UNC_SHAPE : UNC_RANK,
                        "%s has shape %s; [b,n1,M,%" PRId64 "] with M a multiple of 16 is required",
                        nz->name, unc_shape_of(nz).text, width);
    }
    if (unc_divide_up(crops[0], ROW_UNIT) != nz->shape[2] / ROW_UNIT ||
        unc_divide_up(crops[1], width) != nz->shape[1]) {
        return unc_fail(UNC_SHAPE,
                        "outCrops is %s, which does not round up to the %" PRId64
                        " rows and %" PRId64 " strips of %" PRId64 " columns that %s holds",
                        unc_shape_text(2, crops).text, nz->shape[2], nz->shape[1], width, nz->name);
    }
    shape[0] = nz->shape[0];
    shape[1] = crops[0];
    shape[2] = crops[1];
    return UNC_OK;
}

/* Copies the whole strips, and then what the last one holds. */
static void add_copies(struct unc_plan *plan, const struct unc_ref *nd, const struct unc_ref *nz,
                       bool to_nz) {
    const struct unc_ref batch = nd->rank == UNC_ND_RANK ? *nd : unc_insert_axis(nd, 0, 1, 0);
    const struct unc_ref rows = unc_slice(nz, 2, 0, batch.shape[1], 1);
    int64_t width = nz->shape[3];
    int64_t whole = batch.shape[2] / width;
    for (int last = 0; last < 2 && unc_count(nd) > 0; last++) {
        int64_t strips = last ? nz->shape[1] - whole : whole;
        int64_t columns = last ? batch.shape[2] % width : width;
        if (strips > 0) {
            struct unc_ref plain = unc_slice(&batch, 2, last * whole * width, columns, 1);
            plain = unc_insert_axis(&plain, 1, strips, width * batch.stride[2]);
            struct unc_ref tiled = unc_slice(&rows, 1, last * whole, strips, 1);
            tiled = unc_slice(&tiled, 3, 0, columns, 1);
            unc_add_copy(plan, to_nz ? &tiled : &plain, to_nz ? &plain : &tiled);
        }
    }
}

void unc_add_to_nz(struct unc_plan *plan, const struct unc_ref *nz, const struct unc_ref *nd) {
    int64_t m = nd->shape[nd->rank - 2];
    int64_t used = nd->shape[nd->rank - 1] % nz->shape[3]; /* of the last strip's columns */
    add_copies(plan, nd, nz, true);
    struct unc_ref padding = unc_slice(nz, 2, m, nz->shape[2] - m, 1);
    unc_add_zeros(plan, &padding);
    if (used > 0) {
        padding = unc_select(nz, 1, nz->shape[1] - 1);
        padding = unc_slice(&padding, 1, 0, m, 1);
        padding = unc_slice(&padding, 2, used, nz->shape[3] - used, 1);
        unc_add_zeros(plan, &padding);
    }
}

void unc_add_from_nz(struct unc_plan *plan, const struct unc_ref *nd, const struct unc_ref *nz) {
    add_copies(plan, nd, nz, false);
}
