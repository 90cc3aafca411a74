#include "cpu/map/singly.h"

#include <string.h>

#include "base/half.h"
#include "prim/formula/convert.h"
#include "prim/formula/rare.h"

/* Both processors are little-endian, so each member is at the low end of the word. */
union element {
    uint64_t bits;
    float f32;
    double f64;
};

static double widen(unc_dtype type, uint64_t bits) {
    const union element x = {bits};
    return type == UNC_F16    ? unc_f16_to_f32((uint16_t)bits)
           : type == UNC_BF16 ? unc_bf16_to_f32((uint16_t)bits)
           : type == UNC_F32  ? x.f32
                              : x.f64;
}

static uint64_t narrow(unc_dtype type, double value) {
    union element y = {0};
    if (type == UNC_F32) {
        y.f32 = (float)value;
    } else if (type == UNC_F64) {
        y.f64 = value;
    } else {
        y.bits = type == UNC_F16 ? unc_f64_to_f16(value) : unc_f64_to_bf16(value);
    }
    return y.bits;
}

uint64_t unc_map_convert(unc_dtype to, unc_dtype from, uint64_t bits) {
    if (to == from) {
        return bits;
    }
    if (formula_is_real(from)) {
        double value = widen(from, bits);
        return formula_is_real(to) ? narrow(to, value) : formula_saturate(to, value);
    }
    int64_t value = formula_whole_of(from, bits);
    return formula_is_real(to) ? narrow(to, formula_double_for(to, from, value))
                               : formula_wrap(to, value);
}

void unc_map_singly(const struct unc_map *map, const struct unc_map_run *run) {
    const unc_dtype to = map->out_type;
    const unc_dtype from = map->in_type;
    const size_t out_size = unc_dtype_size(to);
    const size_t in_size = unc_dtype_size(from);
    for (int64_t i = 0; i < run->count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, run->data[1] + i * in_size, in_size);
        bits = map->function == UNC_MAP_COPY
                   ? unc_map_convert(to, from, bits)
                   : narrow(to, formula_rare_swish(widen(from, bits), map->constant[0].real));
        memcpy(run->data[0] + i * out_size, &bits, out_size);
    }
}
