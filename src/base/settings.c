#include "base/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A variable's value without the blanks around it, such as the CR of a file saved on Windows. An
 * empty value counts as unset. */
struct variable {
    const char *name;
    char value[128];
};

static bool read_variable(struct variable *variable, const char *name) {
    const char *value = getenv(name);
    value = value ? value + strspn(value, " \t") : "";
    size_t length = strlen(value);
    while (length > 0 && isspace((unsigned char)value[length - 1])) {
        length--;
    }
    variable->name = name;
    snprintf(variable->value, sizeof variable->value, "%.*s", (int)length, value);
    return length > 0;
}

static unc_status refuse(const struct variable *variable, const char *accepted) {
    return unc_fail(UNC_SETTING, "%s is \"%s\"; it accepts %s", variable->name, variable->value,
                    accepted);
}

/* Leaves `count` as it is if the variable is unset. */
static unc_status read_count(const char *name, int most, int *count) {
    struct variable variable;
    if (!read_variable(&variable, name)) {
        return UNC_OK;
    }
    char *end;
    long value = strtol(variable.value, &end, 10);
    if (*end || value < 1 || value > most) {
        char accepted[64];
        snprintf(accepted, sizeof accepted, "a whole number from 1 to %d", most);
        return refuse(&variable, accepted);
    }
    *count = (int)value;
    return UNC_OK;
}

const char *unc_isa_name(enum unc_isa isa) {
    static const char *const names[] = {"scalar", "avx2", "avx512", "neon"};
    return names[isa];
}

static unc_status read_isa(enum unc_isa *isa) {
    struct variable variable;
    enum unc_isa best = *isa = unc_host_isa();
    if (!read_variable(&variable, "UNCANNY_ISA")) {
        return UNC_OK;
    }
    bool arm = best == UNC_ISA_NEON;
    for (enum unc_isa wanted = UNC_ISA_SCALAR; wanted <= UNC_ISA_NEON; wanted++) {
        bool native = wanted == UNC_ISA_SCALAR || (wanted == UNC_ISA_NEON) == arm;
        if (native && strcasecmp(variable.value, unc_isa_name(wanted)) == 0) {
            *isa = wanted < best ? wanted : best;
            return UNC_OK;
        }
    }
    return refuse(&variable, arm ? "scalar or neon here (avx2 and avx512 are for x86-64)"
                                 : "scalar, avx2 or avx512 here (neon is for Arm)");
}

/* Leaves `bytes` as it is if the variable is unset. */
static unc_status read_memory(uint64_t *bytes) {
    struct variable variable;
    if (!read_variable(&variable, "UNCANNY_MEMORY")) {
        return UNC_OK;
    }
    /* The digits are read here, as strtod would follow the program's locale. */
    const char *next = variable.value;
    double value = 0;
    double divisor = 1;
    for (bool fraction = false; isdigit((unsigned char)*next) || (*next == '.' && !fraction);
         next++) {
        if (*next == '.') {
            fraction = true;
        } else {
            value = value * 10 + (*next - '0');
            divisor *= fraction ? 10 : 1;
        }
    }
    next += strspn(next, " ");
    static const char units[] = "KMGT";
    const char *unit = *next ? strchr(units, toupper((unsigned char)*next)) : NULL;
    if (unit) {
        value *= (double)(UINT64_C(1024) << 10 * (unit - units));
        next += strcasecmp(next + 1, "iB") == 0 ? 2 : 1;
    }
    value /= divisor;
    if ((*next && strcasecmp(next, "B") != 0) || value < 1 || value > 0x1p50) {
        return refuse(&variable, "a size from 1 byte to 1024T, such as 512M or 8G");
    }
    *bytes = (uint64_t)value;
    return UNC_OK;
}

/* Leaves the numbers of the visible devices, in the order given. */
static unc_status filter_devices(int *devices, int *numbers) {
    struct variable variable;
    if (!read_variable(&variable, "ASCEND_RT_VISIBLE_DEVICES")) {
        return UNC_OK;
    }
    unsigned seen = 0;
    for (char *end, *next = variable.value; *next; next = *end ? end + 1 : end) {
        long device = strtol(next, &end, 10);
        bool number = end != next;
        end += strspn(end, " ");
        if (!number || (*end && *end != ',') || device < 0 || device >= *devices ||
            (seen >> device & 1)) {
            char accepted[128];
            snprintf(accepted, sizeof accepted,
                     "distinct device numbers from 0 to %d, joined by commas; UNCANNY_DEVICES "
                     "sets how many devices there are",
                     *devices - 1);
            return refuse(&variable, accepted);
        }
        numbers[__builtin_popcount(seen)] = (int)device;
        seen |= 1U << device;
    }
    *devices = __builtin_popcount(seen);
    return UNC_OK;
}

static unc_status read_backend(bool *cuda) {
    struct variable variable;
    bool set = read_variable(&variable, "UNCANNY_BACKEND");
    *cuda = strcasecmp(variable.value, "cuda") == 0;
    return !set || *cuda || strcasecmp(variable.value, "cpu") == 0
               ? UNC_OK
               : refuse(&variable, "cpu or cuda");
}

unc_status unc_settings_read_check(bool *check) {
    struct variable variable;
    bool set = read_variable(&variable, "UNCANNY_CHECK");
    *check = strcmp(variable.value, "1") == 0 || strcasecmp(variable.value, "pedantic") == 0;
    return !set || *check || strcmp(variable.value, "0") == 0
               ? UNC_OK
               : refuse(&variable, "0, 1 or pedantic");
}

unc_status unc_settings_read_chip(const struct unc_chip **chip) {
    struct variable variable;
    *chip =
        unc_chip_find(read_variable(&variable, "UNCANNY_SOC") ? variable.value : UNC_DEFAULT_CHIP);
    return *chip ? UNC_OK
                 : refuse(&variable, "Ascend910B1 to Ascend910B4, Ascend910_9391 and the other A3 "
                                     "chips, Ascend310P1 to P7, Ascend310B1 to B4, Ascend910A, "
                                     "Ascend910B, Ascend910ProA, Ascend910ProB or Ascend950");
}

unc_status unc_settings_read(struct unc_settings *settings) {
    int cores = unc_host_cores();
    settings->threads = cores < UNC_MAX_THREADS ? cores : UNC_MAX_THREADS;
    UNC_TRY(read_backend(&settings->cuda));
    UNC_TRY(unc_settings_read_check(&settings->check));
    UNC_TRY(read_isa(&settings->isa));
    UNC_TRY(unc_settings_read_chip(&settings->chip));
    return read_count("UNCANNY_THREADS", UNC_MAX_THREADS, &settings->threads);
}

unc_status unc_settings_read_devices(struct unc_settings *settings, int gpus, uint64_t memory) {
    settings->devices = gpus < UNC_MAX_DEVICES ? gpus : UNC_MAX_DEVICES;
    for (int i = 0; i < UNC_MAX_DEVICES; i++) {
        settings->gpu[i] = i;
    }
    UNC_TRY(read_count("UNCANNY_DEVICES", UNC_MAX_DEVICES, &settings->devices));
    UNC_TRY(filter_devices(&settings->devices, settings->gpu));
    int sharers[UNC_MAX_DEVICES] = {0};
    int most = 1;
    for (int i = 0; i < settings->devices; i++) {
        settings->gpu[i] %= gpus;
        most = ++sharers[settings->gpu[i]] > most ? most + 1 : most;
    }
    settings->device_memory = memory / most & ~UINT64_C(0xfffff);
    return read_memory(&settings->device_memory);
}
