/* ATB's way out. Some of its statuses have no cause in base/status.h, and a user's operation may
 * fail with any number, so a failure can carry its own. */
#ifndef UNC_API_ATB_RESULT_H
#define UNC_API_ATB_RESULT_H

#include <stdint.h>

#include "api/result.h"

/* Makes `code` the atb::Status of this thread's pending failure. */
void unc_atb_set_code(int32_t code);

#define unc_atb_fail(code, ...) (unc_atb_set_code(code), unc_fail(UNC_INVALID, __VA_ARGS__))

static inline unc_status unc_atb_no_memory(void) {
    return unc_fail(UNC_NO_MEMORY, "the host has no memory for the operation");
}

/* Publishes a failure under any name. */
int32_t unc_atb_report(const char *call, unc_status status);

/* As unc_result; `call` is a literal. */
static inline int32_t unc_atb_result(const char *call, unc_status status) {
    unc_enter(call, NULL);
    unc_result(UNC_API_ATB, call, UNC_OK);
    return status == UNC_OK ? 0 : unc_atb_report(call, status);
}

#endif
