#include "cpu/row/isa/lanes.h"

vf32 UNC_ISA_NAME(unc_load_part)(unc_dtype type, const char *from, int64_t count) {
    return vec_load_part(type, from, (int)count);
}

void UNC_ISA_NAME(unc_store_part)(unc_dtype type, char *to, vf32 x, int64_t count) {
    vec_store_part(type, to, x, (int)count);
}
