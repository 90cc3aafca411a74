#include "api/atb/tensor.h"

#include <inttypes.h>

unc_status unc_atb_view(struct unc_view *view, const char *name,
                        const struct uncannyAtbDesc *desc) {
    if (desc->dimNum == 0) {
        return unc_fail(UNC_RANK, "%s has a dimNum of 0; 1 to %d are allowed", name, UNC_MAX_RANK);
    }
    return unc_view_make(view, name, desc->dtype, desc->dimNum, desc->dims, NULL);
}

struct unc_text unc_atb_shape_text(const struct uncannyAtbDesc *desc) {
    return unc_shape_text(unc_atb_rank(desc), desc->dims);
}

unc_status unc_atb_check_size(const struct unc_view *view, const char *name, uint64_t size) {
    if (size >= (uint64_t)view->high) {
        return UNC_OK;
    }
    return unc_fail(UNC_SIZE,
                    "%s has a dataSize of %" PRIu64 " bytes; %s of shape %s needs %" PRId64, name,
                    size, unc_dtype_name(view->dtype), unc_shape_text(view->rank, view->shape).text,
                    view->high);
}

/* An unset description is common, and means no tensor. */
static uint64_t measure(const char *call, const struct uncannyAtbDesc *desc, unc_dtype unit) {
    struct unc_view view;
    if (desc->dimNum == 0) {
        return 0;
    }
    if (unc_view_make(&view, "the tensor", unit, desc->dimNum, desc->dims, NULL) != UNC_OK) {
        unc_publish(call, 0);
        return 0;
    }
    return view.high;
}

uint64_t uncannyAtbGetTensorNumel(const struct uncannyAtbDesc *desc) {
    return measure("Utils::GetTensorNumel", desc, UNC_U8);
}

uint64_t uncannyAtbGetTensorSize(const struct uncannyAtbDesc *desc) {
    return measure("Utils::GetTensorSize", desc, desc->dtype);
}

const char *uncannyAtbGetVersion(void) {
    return "Uncanny " UNC_VERSION;
}
