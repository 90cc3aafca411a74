#include "cpu/cpu.h"

unc_status unc_cpu_matmul(const struct unc_matmul *matmul, void *const *data) {
    (void)matmul, (void)data;
    return unc_fail(UNC_UNSUPPORTED, "the matmul primitive is not implemented");
}
