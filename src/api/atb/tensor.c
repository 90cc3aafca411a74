#include "api/atb/tensor.h"

#include <inttypes.h>

unc_status unc_atb_slot(struct unc_slot *slot, const char *name,
                        const struct uncannyAtbDesc *desc) {
    if (desc->dimNum == 0) {
        return unc_fail(UNC_RANK, "%s has a dimNum of 0; 1 to %d are allowed", name, UNC_MAX_RANK);
    }
    slot->name = name;
    slot->present = true;
    return unc_view_make(&slot->view, name, desc->dtype, desc->dimNum, desc->dims, NULL);
}

bool unc_atb_describes(const struct uncannyAtbDesc *desc, const struct unc_slot *slot) {
    return desc->dtype == slot->view.dtype && desc->dimNum <= UNC_MAX_RANK &&
           unc_view_has_shape(&slot->view, (int)desc->dimNum, desc->dims);
}

unc_status unc_atb_bind(struct unc_binding *binding, const struct unc_slot *slot,
                        const struct uncannyAtbTensor *tensor) {
    const struct unc_view *view = &slot->view;
    if (tensor->deviceData && tensor->dataSize < (uint64_t)view->high) {
        return unc_fail(UNC_SIZE,
                        "%s has a dataSize of %" PRIu64 " bytes; %s of shape %s needs %" PRId64,
                        slot->name, tensor->dataSize, unc_dtype_name(view->dtype),
                        unc_shape_text(view->rank, view->shape).text, view->high);
    }
    *binding = (struct unc_binding){.data = tensor->deviceData};
    return UNC_OK;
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
