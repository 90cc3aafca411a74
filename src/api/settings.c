/* Exported: what `uncanny info` shows. */
#include <uncanny/uncanny.h>

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "api/result.h"
#include "runtime/runtime.h"

const char *uncannyGetVersion(void) {
    return UNC_VERSION;
}

static unc_status get_setting(const char *name, const char **value) {
    const struct unc_settings *settings;
    UNC_TRY(unc_require(name, "name"));
    UNC_TRY(unc_require(value, "value"));
    UNC_TRY(unc_runtime_settings(&settings));
    const struct {
        const char *name, *text;
        uint64_t number;
    } known[] = {
        {"backend", settings->cuda ? "cuda" : unc_backend->name, 0},
        {"isa", unc_isa_name(settings->isa), 0},
        {"soc", settings->chip->name, 0},
        {"threads", NULL, settings->threads},
        {"devices", NULL, settings->devices},
        {"memory", NULL, settings->device_memory},
    };
    enum { KNOWN = sizeof known / sizeof *known };
    static _Thread_local char numbers[KNOWN][24];
    for (int i = 0; i < KNOWN; i++) {
        if (strcasecmp(name, known[i].name) == 0) {
            snprintf(numbers[i], sizeof numbers[i], "%" PRIu64, known[i].number);
            *value = known[i].text ? known[i].text : numbers[i];
            return UNC_OK;
        }
    }
    return unc_fail(UNC_INVALID,
                    "name is \"%.80s\"; backend, isa, threads, soc, devices and memory are known",
                    name);
}

aclError uncannyGetSetting(const char *name, const char **value) {
    return UNC_ACL(get_setting(name, value));
}
