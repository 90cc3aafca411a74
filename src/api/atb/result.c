#include "api/atb/result.h"

static _Thread_local int32_t pending_code;

void unc_atb_set_code(int32_t code) {
    pending_code = code;
}

int32_t unc_atb_report(const char *call, unc_status status) {
    if (pending_code == 0) {
        return unc_report_status(UNC_API_ATB, call, status);
    }
    int32_t code = pending_code;
    pending_code = 0;
    unc_publish(call, code);
    return code;
}
