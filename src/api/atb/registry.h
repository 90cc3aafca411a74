/* The live ATB objects, by the addresses of their C++ wrappers. One lock guards the registry and
 * every object in it. No other lock is taken while it is held. */
#ifndef UNC_API_ATB_REGISTRY_H
#define UNC_API_ATB_REGISTRY_H

#include "base/status.h"

enum unc_atb_sort { UNC_ATB_IS_CONTEXT, UNC_ATB_IS_OPERATION };

/* The start of a context or an operation. */
struct unc_atb_object {
    const void *address;
    enum unc_atb_sort sort;
    void (*release)(struct unc_atb_object *object);
};

void unc_atb_lock(void);
void unc_atb_unlock(void);

/* These two need the lock. A failed add releases the object. */
unc_status unc_atb_add(struct unc_atb_object *object);

/* Gives null, with the pending sentence set, for an address that is no live object of that sort. */
void *unc_atb_find(const void *address, enum unc_atb_sort sort);

#endif
