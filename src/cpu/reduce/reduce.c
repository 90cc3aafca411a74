#include "cpu/cpu.h"

unc_status unc_cpu_reduce(const struct unc_reduce *reduce, void *const *data) {
    (void)reduce, (void)data;
    return unc_fail(UNC_UNSUPPORTED, "the reduce primitive is not implemented");
}
