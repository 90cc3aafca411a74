#include "cpu/cpu.h"

unc_status unc_cpu_row(const struct unc_row *row, void *const *data) {
    (void)row, (void)data;
    return unc_fail(UNC_UNSUPPORTED, "the row primitive is not implemented");
}
