/* Comparing into bits, and selecting by them. Bits go lowest first, a word at a time; those past
 * the count keep their values. */
#include "kernel/vector/isa/lanes.h"

enum { WORD = 32 };

/* A bit for each lane where the relation holds. Only "not equal" holds of a NaN. */
VEC_INLINE uint32_t relate(enum unc_relation relation, bool floats, vf32 a, vf32 b) {
    uint32_t all = (1U << VEC_LANES) - 1;
    uint32_t less = vec_bits(floats ? vec_lt(a, b) : vec_lt_int((vi32)a, (vi32)b));
    uint32_t more = vec_bits(floats ? vec_lt(b, a) : vec_lt_int((vi32)b, (vi32)a));
    uint32_t equal = floats ? vec_bits(vec_eq(a, b)) : all ^ less ^ more;
    switch (relation) {
    case UNC_LT:
        return less;
    case UNC_GT:
        return more;
    case UNC_EQ:
        return equal;
    case UNC_LE:
        return less | equal;
    case UNC_GE:
        return more | equal;
    default:
        return all ^ equal;
    }
}

static void run_compare(const struct unc_loop *given) {
    struct unc_loop run = *given;
    for (int64_t start = 0; start < run.count; start += WORD) {
        int bits = run.count - start < WORD ? (int)(run.count - start) : WORD;
        uint32_t word = 0;
        for (int bit = 0; bit < bits; bit += VEC_LANES) {
            int count = lanes_at(&run, start + bit);
            word |= relate(run.mode, unc_type_is_float(run.from),
                           load_source(run.from, run.a, start + bit, count),
                           load_source(run.from, run.b, start + bit, count))
                    << bit;
        }
        size_t bytes = (size_t)(bits + 7) / 8;
        if (bits < WORD) {
            uint32_t old = 0;
            copy_part(&old, run.dst + start / 8, bytes, sizeof old);
            word ^= (word ^ old) & ~0U << bits;
        }
        copy_part(run.dst + start / 8, &word, bytes, sizeof word);
    }
}

static void run_select(const struct unc_loop *given) {
    struct unc_loop run = *given;
    int type = is_wide(run.to) ? UNC_U32 : UNC_U16;
    vu32 lane_bits = ((vu32){0} + 1) << lane_numbers();
    for (int64_t start = 0; start < run.count; start += WORD) {
        int bits = run.count - start < WORD ? (int)(run.count - start) : WORD;
        uint32_t word = 0;
        copy_part(&word, run.bits + start / 8, (size_t)(bits + 7) / 8, sizeof word);
        for (int bit = 0; bit < bits; bit += VEC_LANES) {
            int count = lanes_at(&run, start + bit);
            vf32 chosen = vec_select(vec_lt_int((vi32){0}, (vi32)(lane_bits & word >> bit)),
                                     load_source(type, run.a, start + bit, count),
                                     load_source(type, run.b, start + bit, count));
            store_lanes(type, run.dst, start + bit, chosen, count);
        }
    }
}

const unc_runner UNC_ISA_NAME(unc_run_compare) = run_compare;
const unc_runner UNC_ISA_NAME(unc_run_select) = run_select;
