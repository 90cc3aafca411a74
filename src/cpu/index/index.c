#include "cpu/cpu.h"

unc_status unc_cpu_index(const struct unc_index *index, void *const *data) {
    (void)index, (void)data;
    return unc_fail(UNC_UNSUPPORTED, "the index primitive is not implemented");
}
