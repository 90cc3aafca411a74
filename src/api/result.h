/* The way out of an exported function: a failure is published under the call's name, and becomes
 * the number that the vendor's library of that family gives. */
#ifndef UNC_API_RESULT_H
#define UNC_API_RESULT_H

#include "base/status.h"
#include "check/observer.h"

enum unc_api { UNC_API_ACL, UNC_API_ACLNN, UNC_API_ATB };

int unc_report_status(enum unc_api api, const char *call, unc_status status);

static inline int unc_result(enum unc_api api, const char *call, unc_status status) {
    if (unc_is_observing()) {
        unc_observe_return(call);
    }
    return status == UNC_OK ? 0 : unc_report_status(api, call, status);
}

/* Tells the observer that a call begins. Saying so twice does no harm. */
static inline void unc_enter(const char *call, const void *site) {
    if (unc_is_observing()) {
        unc_observe_call(call, site);
    }
}

#define UNC_ACL(status) (unc_enter(__func__, UNC_SITE), unc_result(UNC_API_ACL, __func__, (status)))
#define UNC_ACLNN(status)                                                                          \
    (unc_enter(__func__, UNC_SITE), unc_result(UNC_API_ACLNN, __func__, (status)))

/* In an exported function: where the user called it from. The forwarders jump, so add no frame. */
#define UNC_SITE __builtin_return_address(0)

static inline unc_status unc_require(const void *pointer, const char *name) {
    return pointer ? UNC_OK : unc_fail(UNC_NULL, "%s is null; it is required", name);
}

#endif
