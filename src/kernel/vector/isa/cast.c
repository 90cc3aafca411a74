/* Conversions in every rounding mode. A result is the exact value rounded once. Integer results
 * saturate, and NaN gives 0. A float cast to its own type becomes a whole number. */
#include "kernel/vector/isa/lanes.h"

typedef uint8_t vu8 __attribute__((vector_size(VEC_LANES)));

/* Whether a magnitude that was cut toward zero, and lost something, goes one step up again. */
VEC_INLINE vmask steps_up(enum unc_rounding mode, vf32 x, vmask at_least_half, vi32 cut) {
    switch (mode) {
    case UNC_ROUND_DOWN:
        return vec_lt(x, vec_splat(0));
    case UNC_ROUND_UP:
        return vec_lt(vec_splat(0), x);
    case UNC_ROUND_AWAY:
        return at_least_half;
    case UNC_ROUND_ODD:
        return vec_lt_int(cut & 1, (vi32){0} + 1);
    default:
        return vec_first(0);
    }
}

VEC_INLINE vf32 to_whole(enum unc_rounding mode, vf32 x) {
    vmask fractional = vec_lt(vec_abs(x), vec_splat(0x1p23F));
    vf32 size = vec_select(fractional, vec_abs(x), vec_splat(0));
    vf32 whole = (size + 0x1p23F) - 0x1p23F;
    if (mode > UNC_ROUND_EVEN) {
        vi32 cut = vec_to_int(size);
        whole = vec_from_int(cut);
        vmask up =
            vec_lt(whole, size) & steps_up(mode, x, vec_le(vec_splat(0.5F), size - whole), cut);
        whole = vec_select(up, whole + 1, whole);
    }
    return vec_select(fractional, vec_copysign(whole, x), x);
}

VEC_INLINE vf32 value_of(int type, vi32 bits) {
    return vec_widen(type, vec_truncate((vu32)bits));
}

/* The bits of the f16 or bf16, in the low half of each lane. Consecutive magnitudes have
 * consecutive bits, with infinity last. */
VEC_INLINE vi32 to_narrow(int type, enum unc_rounding mode, vf32 x) {
    vf32 size = vec_abs(x);
    vi32 bits = (vi32)vec_extend(vec_narrow(type, size));
    if (mode > UNC_ROUND_EVEN) {
        vmask went_up = vec_lt(size, value_of(type, bits));
        bits = select_int(went_up, bits - 1, bits);
        vf32 below = value_of(type, bits);
        vmask at_least_half = went_up | vec_le(value_of(type, bits + 1) - size, size - below);
        bits = select_int(vec_lt(below, size) & steps_up(mode, x, at_least_half, bits), bits + 1,
                          bits);
    }
    return bits | (vi32)((vu32)x >> 16 & 0x8000U);
}

/* The integer rounded to as many digits as the float type has, so exact as a float. */
static float to_digits(int type, enum unc_rounding mode, int64_t value) {
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int digits = type == UNC_F32 ? 24 : type == UNC_F16 ? 11 : 8;
    int dropped = 64 - __builtin_clzll(size | 1) - digits;
    if (dropped > 0) {
        uint64_t unit = UINT64_C(1) << dropped;
        uint64_t lost = size & (unit - 1);
        bool odd = size & unit;
        bool up = mode <= UNC_ROUND_EVEN   ? lost + odd > unit / 2
                  : mode == UNC_ROUND_AWAY ? lost >= unit / 2
                  : mode == UNC_ROUND_ODD  ? !odd
                                           : mode == (value < 0 ? UNC_ROUND_DOWN : UNC_ROUND_UP);
        size += (lost != 0 && up ? unit : 0) - lost;
    }
    return value < 0 ? -(float)size : (float)size;
}

static int64_t get_i64(const char *data, int64_t index) {
    int64_t value = 0;
    memcpy(&value, data + 8 * index, sizeof value);
    return value;
}

/* Any integer type but i64. */
VEC_INLINE vi32 load_integers(int type, const char *data, int64_t first, int count) {
    if (type == UNC_I16 || type == UNC_I32) {
        return (vi32)load_lanes(type, data + first * (type == UNC_I16 ? 2 : 4), count);
    }
    if (type == UNC_TYPE_I4) {
        vu32 bytes = {0};
        for (int lane = 0; lane < count; lane++) {
            bytes[lane] = (uint8_t)data[(first + lane) / 2];
        }
        return (vi32)(bytes << (28 - (lane_numbers() & 1U) * 4)) >> 28;
    }
    vu8 bytes = {0};
    copy_part(&bytes, data + first, (size_t)count, VEC_LANES);
    vu32 wide = vec_extend(__builtin_convertvector(bytes, vu16));
    return type == UNC_U8 ? (vi32)wide : (vi32)(wide << 24) >> 24;
}

/* Saturates to any integer type but i64. The other half of a last byte of i4 is kept. */
VEC_INLINE void store_integers(int type, char *data, int64_t first, vi32 x, int count) {
    if (type != UNC_I32) {
        int32_t span = type == UNC_I16 ? 1 << 16 : type == UNC_TYPE_I4 ? 1 << 4 : 1 << 8;
        vi32 lowest = (vi32){0} - (type == UNC_U8 ? 0 : span / 2);
        vi32 highest = lowest + (span - 1);
        x = select_int(vec_lt_int(x, lowest), lowest, x);
        x = select_int(vec_lt_int(highest, x), highest, x);
    }
    if (type == UNC_I16 || type == UNC_I32) {
        store_lanes(type, data, first, (vf32)x, count);
    } else if (type == UNC_TYPE_I4) {
        uint8_t *byte = (uint8_t *)data + first / 2;
        for (int lane = 0; lane < count; lane += 2, byte++) {
            *byte =
                (uint8_t)((x[lane] & 15) | (lane + 1 < count ? x[lane + 1] & 15 : *byte >> 4) << 4);
        }
    } else {
        vu8 bytes = __builtin_convertvector(vec_truncate((vu32)x & 0xffU), vu8);
        copy_part(data + first, &bytes, (size_t)count, VEC_LANES);
    }
}

/* The sources as floats that round to the destination's float type as the sources would. */
VEC_INLINE vf32 integers_as_floats(const struct unc_loop *run, int64_t first, int count) {
    vi32 small = {0};
    if (run->from != UNC_I64) {
        small = load_integers(run->from, run->a.data, first, count);
        vf32 x = vec_from_int(small);
        if ((run->to == UNC_F32 && run->mode <= UNC_ROUND_EVEN) ||
            vec_all(vec_lt(vec_abs(x), vec_splat(0x1p24F)))) {
            return x;
        }
    }
    vf32 x = {0};
    for (int lane = 0; lane < count; lane++) {
        int64_t value = run->from == UNC_I64 ? get_i64(run->a.data, first + lane) : small[lane];
        x[lane] = to_digits(run->to, run->mode, value);
    }
    return x;
}

static void cast_to_floats(struct unc_loop run) {
    for (int64_t first = 0; first < run.count; first += VEC_LANES) {
        int count = lanes_at(&run, first);
        vf32 x = unc_type_is_float(run.from) ? load_source(run.from, run.a, first, count)
                                             : integers_as_floats(&run, first, count);
        if (run.to == run.from) {
            x = to_whole(run.mode, x);
        }
        bool wide = run.to == UNC_F32;
        store_lanes(wide ? UNC_F32 : UNC_U16, run.dst, first,
                    wide ? x : (vf32)to_narrow(run.to, run.mode, x), count);
    }
}

VEC_INLINE vf32 whole_numbers(const struct unc_loop *run, int64_t first, int count) {
    vf32 x = load_source(run->from, run->a, first, count);
    return to_whole(run->mode, vec_select(vec_eq(x, x), x, vec_splat(0)));
}

static void cast_to_integers(struct unc_loop run) {
    for (int64_t first = 0; first < run.count; first += VEC_LANES) {
        int count = lanes_at(&run, first);
        vi32 x = {0};
        if (unc_type_is_float(run.from)) {
            vf32 whole = vec_max(whole_numbers(&run, first, count), vec_splat(-0x1p31F));
            vmask fits = vec_lt(whole, vec_splat(0x1p31F));
            x = select_int(fits, vec_to_int(vec_select(fits, whole, vec_splat(0))), x + INT32_MAX);
        } else if (run.from != UNC_I64) {
            x = load_integers(run.from, run.a.data, first, count);
        } else {
            for (int lane = 0; lane < count; lane++) {
                int64_t value = get_i64(run.a.data, first + lane);
                value = value < INT32_MIN ? INT32_MIN : value;
                x[lane] = (int32_t)(value > INT32_MAX ? INT32_MAX : value);
            }
        }
        store_integers(run.to, run.dst, first, x, count);
    }
}

static void cast_to_i64(struct unc_loop run) {
    bool floats = unc_type_is_float(run.from);
    for (int64_t first = 0; first < run.count; first += VEC_LANES) {
        int count = lanes_at(&run, first);
        vf32 x = floats ? vec_max(whole_numbers(&run, first, count), vec_splat(-0x1p63F))
                        : (vf32)load_integers(run.from, run.a.data, first, count);
        for (int lane = 0; lane < count; lane++) {
            int64_t value = !floats             ? ((vi32)x)[lane]
                            : x[lane] < 0x1p63F ? (int64_t)x[lane]
                                                : INT64_MAX;
            memcpy(run.dst + 8 * (first + lane), &value, sizeof value);
        }
    }
}

static void run_cast(const struct unc_loop *run) {
    if (unc_type_is_float(run->to)) {
        cast_to_floats(*run);
    } else if (run->to == UNC_I64) {
        cast_to_i64(*run);
    } else {
        cast_to_integers(*run);
    }
}

const unc_runner UNC_ISA_NAME(unc_run_cast) = run_cast;
