/* ATB's tensors as slots and bindings. */
#ifndef UNC_API_ATB_TENSOR_H
#define UNC_API_ATB_TENSOR_H

#include <uncanny/atb_core.h>

#include "prim/plan.h"

unc_status unc_atb_slot(struct unc_slot *slot, const char *name, const struct uncannyAtbDesc *desc);

/* Whether a slot was made from a description with this type and shape. */
bool unc_atb_describes(const struct uncannyAtbDesc *desc, const struct unc_slot *slot);

/* Checks dataSize, where there is an address for it to describe. */
unc_status unc_atb_bind(struct unc_binding *binding, const struct unc_slot *slot,
                        const struct uncannyAtbTensor *tensor);

#endif
