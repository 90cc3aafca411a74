#include "cpu/cpu.h"

unc_status unc_cpu_attention(const struct unc_attention *attention, void *const *data) {
    (void)attention, (void)data;
    return unc_fail(UNC_UNSUPPORTED, "the attention primitive is not implemented");
}
