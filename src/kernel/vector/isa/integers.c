/* Arithmetic on integers of 16 and 32 bits, which wraps; and logic on integers of any size. */
#include "kernel/vector/isa/lanes.h"

static vu32 shift_right(const struct unc_loop *run, vu32 a, uint32_t distance) {
    if (run->to == UNC_U16 || run->to == UNC_U32) {
        return distance < 32 ? a >> distance : (vu32){0};
    }
    vu32 shifted = (vu32)((vi32)a >> (distance < 32 ? distance : 31));
    return run->mode && distance > 0 ? shifted + ((a >> (distance - 1)) & 1U) : shifted;
}

/* A negative power is a quotient, cut toward zero. */
static vu32 power(vu32 base, vi32 exponent) {
    vi32 one = (vi32){0} + 1;
    vi32 vanishes = (exponent < 0) & ((vi32)base != 1) & ((vi32)base != -1);
    vu32 result = (vu32)one;
    for (vu32 rest = (vu32)exponent; vec_any(vec_lt_int((vi32){0}, -(vi32)(rest != 0)));
         rest >>= 1) {
        result *= (vu32)select_int(vec_lt_int((vi32)(rest & 1U), one), one, (vi32)base);
        base *= base;
    }
    return result & ~(vu32)vanishes;
}

VEC_INLINE vu32 apply(const struct unc_loop *run, vu32 a, vu32 b, int64_t first) {
    vi32 zero = {0};
    switch (run->operation) {
    case UNCANNY_ADD:
        return a + b;
    case UNCANNY_SUB:
        return a - b;
    case UNCANNY_MUL:
        return a * b;
    case UNCANNY_MAX:
        return (vu32)select_int(vec_lt_int((vi32)a, (vi32)b), (vi32)b, (vi32)a);
    case UNCANNY_MIN:
        return (vu32)select_int(vec_lt_int((vi32)a, (vi32)b), (vi32)a, (vi32)b);
    case UNCANNY_ABS:
        return (vu32)select_int(vec_lt_int((vi32)a, zero), (vi32)-a, (vi32)a);
    case UNCANNY_RELU:
        return a & ~(vu32)((vi32)a >> 31);
    case UNCANNY_ADD_RELU:
        return (a + b) & ~(vu32)((vi32)((a + b) << (is_wide(run->to) ? 0 : 16)) >> 31);
    case UNCANNY_SHIFT_LEFT:
        return b[0] < 32 ? a << b[0] : (vu32)zero;
    case UNCANNY_SHIFT_RIGHT:
        return shift_right(run, a, b[0]);
    case UNCANNY_POWER:
        return power(a, (vi32)b);
    default:
        return a + b * (lane_numbers() + (uint32_t)(run->position + first));
    }
}

static void run_logic(struct unc_loop run) {
    int64_t bytes = run.count * unc_type_bits(run.to) / 8;
    for (int64_t first = 0; first < bytes; first += VEC_BYTES) {
        vu32 a = {0};
        vu32 b = {0};
        size_t size = bytes - first < VEC_BYTES ? (size_t)(bytes - first) : VEC_BYTES;
        copy_part(&a, run.a.data + first, size, VEC_BYTES);
        copy_part(&b, run.b.data + first, size, VEC_BYTES);
        a = run.operation == UNCANNY_AND ? a & b : run.operation == UNCANNY_OR ? a | b : ~a;
        copy_part(run.dst + first, &a, size, VEC_BYTES);
    }
}

static void run_integers(const struct unc_loop *given) {
    struct unc_loop run = *given;
    if (run.operation == UNCANNY_AND || run.operation == UNCANNY_OR ||
        run.operation == UNCANNY_NOT) {
        run_logic(run);
        return;
    }
    for (int64_t first = 0; first < run.count; first += VEC_LANES) {
        int count = lanes_at(&run, first);
        vu32 a = (vu32)load_source(run.to, run.a, first, count);
        vu32 b = (vu32)load_source(run.to, run.b, first, count);
        store_lanes(run.to, run.dst, first, (vf32)apply(&run, a, b, first), count);
    }
}

const unc_runner UNC_ISA_NAME(unc_run_integers) = run_integers;
