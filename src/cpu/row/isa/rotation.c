/* Rotary embedding. */
#include "cpu/row/isa/line.h"

VEC_INLINE void rotate_at(struct line line, int64_t at, int64_t count, vf32 x, vf32 turned) {
    vf32 cosine = vec_read(line.side_type, line.a, at, count);
    vf32 sine = vec_read(line.side_type, line.b, at, count);
    vec_write(line.type, line.y, at, count, vec_fma(x, cosine, turned * sine));
}

VEC_INLINE void rotate_halves_at(struct line line, int64_t at, int64_t count) {
    int64_t partner = at + line.length / 2;
    vf32 first = vec_read(line.type, line.x, at, count);
    vf32 second = vec_read(line.type, line.x, partner, count);
    rotate_at(line, at, count, first, -second);
    rotate_at(line, partner, count, second, first);
}

VEC_INLINE void rotate_pairs_at(struct line line, int64_t at, int64_t count) {
    vf32 x = vec_read(line.type, line.x, at, count);
    rotate_at(line, at, count, x, vec_turn_pairs(x));
}

static __attribute__((noinline)) void rotate_end(struct line line, bool halves, int64_t at,
                                                 int64_t count) {
    if (halves) {
        rotate_halves_at(line, at, count % VEC_LANES);
    } else {
        rotate_pairs_at(line, at, count % VEC_LANES);
    }
}

VEC_INLINE void rotate(struct line line, const struct unc_row *row) {
    const bool halves = row->function == UNC_ROW_ROTATE_HALVES;
    int64_t at = 0, end = halves ? line.length / 2 : line.length;
    for (; at + VEC_LANES <= end; at += VEC_LANES) {
        if (halves) {
            rotate_halves_at(line, at, VEC_LANES);
        } else {
            rotate_pairs_at(line, at, VEC_LANES);
        }
    }
    if (at < end) {
        rotate_end(line, halves, at, end - at);
    }
}

ROW_KERNEL(unc_row_rotate, rotate, true)
