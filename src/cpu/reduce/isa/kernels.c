#include "cpu/reduce/kernels.h"

#include <math.h>

#include "base/arithmetic.h"
#include "cpu/vec/wide.h"

/* Independent chains, to cover the latency of an addition or a comparison. */
enum { CHAINS = 4 };

static int part_of(int left) {
    return left < VEC_LANES ? left : VEC_LANES;
}

VEC_INLINE void collect_by(float *restrict to, const float *restrict from, int64_t stride,
                           int count) {
    for (int i = 0; i < count; i++) {
        to[i] = from[i * stride];
    }
}

/* The compiler vectorises the two constant strides, which are a convolution's and a pool's. */
static void collect(float *to, const float *from, int64_t stride, int count) {
    if (stride == 0) {
        collect_by(to, from, 0, count);
    } else if (stride == 2) {
        collect_by(to, from, 2, count);
    } else {
        collect_by(to, from, stride, count);
    }
}

static void widen(float *to, unc_dtype type, const void *from, int count) {
    const uint16_t *bits = from;
    int i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store(UNC_F32, to + i,
                  type == UNC_F16 ? vec_load(UNC_F16, bits + i) : vec_load(UNC_BF16, bits + i));
    }
    if (i < count) {
        vf32 rest = vec_widen(type, vec_load_first16(bits + i, count - i));
        vec_store_part(UNC_F32, to + i, rest, count - i);
    }
}

static void narrow(unc_dtype type, void *to, const double *from, int count) {
    for (int i = 0; i < count; i += VEC_LANES) {
        const int part = part_of(count - i);
        const double *next = from + i;
        double padded[VEC_LANES];
        if (part < VEC_LANES) {
            memset(padded, 0, sizeof padded);
            next = memcpy(padded, next, part * sizeof *next);
        }
        vf64 low = vec_load64(next);
        vf64 high = vec_load64(next + VEC_LANES64);
        vf32 x = type == UNC_F32 ? vec_from_f64(low, high) : vec_round_to_odd(low, high);
        char *at = (char *)to + i * vec_size_of(type);
        if (part == VEC_LANES) {
            vec_store(type, at, x);
        } else {
            vec_store_part(type, at, x, part);
        }
    }
}

/* The product of two floats is exact in a double, so fusing changes nothing. */
VEC_INLINE vf64 add_terms(vf64 sum, const float *x, const float *z, int at) {
    vf64 term = vec_load_floats64(x + at);
    return z ? vec_fma64(term, vec_load_floats64(z + at), sum) : sum + term;
}

VEC_INLINE double term_at(const float *x, const float *z, int at) {
    return z ? (double)x[at] * z[at] : x[at];
}

VEC_INLINE double sum_of(const float *x, const float *z, int count) {
    vf64 sums[CHAINS] = {0};
    int i = 0;
    for (; i + CHAINS * VEC_LANES64 <= count; i += CHAINS * VEC_LANES64) {
        VEC_UNROLL
        for (int chain = 0; chain < CHAINS; chain++) {
            sums[chain] = add_terms(sums[chain], x, z, i + chain * VEC_LANES64);
        }
    }
    for (; i + VEC_LANES64 <= count; i += VEC_LANES64) {
        sums[0] = add_terms(sums[0], x, z, i);
    }
    double total = vec_sum64((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < count; i++) {
        total += term_at(x, z, i);
    }
    return total;
}

static double sum(const float *x, const float *z, int count) {
    return !z ? sum_of(x, NULL, count) : z == x ? sum_of(x, x, count) : sum_of(x, z, count);
}

static void add_each(double *sums, const float *x, const float *z, int count) {
    int i = 0;
    for (; i + VEC_LANES64 <= count; i += VEC_LANES64) {
        vec_store64(sums + i, add_terms(vec_load64(sums + i), x, z, i));
    }
    for (; i < count; i++) {
        sums[i] += term_at(x, z, i);
    }
}

enum { LINE = 64, PREFETCH_BYTES = 4096 };

/* By a multiply-add, as conversions keep the adders busy. */
VEC_INLINE struct vec_wide add_vector(struct vec_wide sum, struct vec_wide x) {
    return (struct vec_wide){{vec_fma64(x.half[0], vec_splat64(1), sum.half[0]),
                              vec_fma64(x.half[1], vec_splat64(1), sum.half[1])}};
}

VEC_INLINE double sum_line(unc_dtype type, const char *x, int64_t count, int64_t ahead) {
    const int64_t size = vec_size_of(type), turn = CHAINS * VEC_LANES;
    struct vec_wide sum = {0};
    int64_t i = 0;
    if (count >= turn) {
        struct vec_wide sums[CHAINS] = {0};
        for (; i + turn <= count; i += turn) {
            VEC_UNROLL
            for (int chain = 0; chain < CHAINS; chain++) {
                const char *from = x + (i + chain * VEC_LANES) * size;
                if (chain * VEC_LANES * size % LINE == 0) {
                    vec_prefetch(from, ahead);
                }
                sums[chain] = add_vector(sums[chain], vec_load_wide(type, from));
            }
        }
        sum = add_vector(add_vector(sums[0], sums[1]), add_vector(sums[2], sums[3]));
    }
    vec_prefetch(x + i * size, ahead);
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        sum = add_vector(sum, vec_load_wide(type, x + i * size));
    }
    if (i < count) {
        sum = add_vector(sum, vec_to_wide(vec_load_part(type, x + i * size, (int)(count - i))));
    }
    return vec_sum64(sum.half[0] + sum.half[1]);
}

VEC_INLINE void sum_lines_of(unc_dtype type, double *sums, struct unc_reduce_lines own) {
    const int64_t lines_ahead =
        own.lines > 1 ? PREFETCH_BYTES / (own.count * vec_size_of(type)) : 0;
    const int64_t ahead = lines_ahead ? lines_ahead * own.pitch : PREFETCH_BYTES;
    for (int64_t line = 0; line < own.lines; line++) {
        sums[line] += sum_line(type, own.x + line * own.pitch, own.count, ahead);
    }
}

static void sum_lines(double *sums, const struct unc_reduce_lines *lines) {
    lines->type == UNC_F32   ? sum_lines_of(UNC_F32, sums, *lines)
    : lines->type == UNC_F16 ? sum_lines_of(UNC_F16, sums, *lines)
                             : sum_lines_of(UNC_BF16, sums, *lines);
}

/* Several lines at once save loading and storing the sums. The last vector of sums is whole. */
VEC_INLINE void add_together(unc_dtype type, int together, double *sums, const char *x,
                             int64_t pitch, int64_t count) {
    for (int64_t i = 0; i < count; i += VEC_LANES, x += VEC_LANES * vec_size_of(type)) {
        struct vec_wide sum = {{vec_load64(sums + i), vec_load64(sums + i + VEC_LANES64)}};
        const int part = (int)unc_min(count - i, VEC_LANES);
        VEC_UNROLL
        for (int line = 0; line < together; line++) {
            const char *from = x + line * pitch;
            vec_prefetch(from, CHAINS * pitch);
            sum = add_vector(sum, part == VEC_LANES ? vec_load_wide(type, from)
                                                    : vec_to_wide(vec_load_part(type, from, part)));
        }
        vec_store64(sums + i, sum.half[0]);
        vec_store64(sums + i + VEC_LANES64, sum.half[1]);
    }
}

VEC_INLINE void add_lines_of(unc_dtype type, double *sums, struct unc_reduce_lines own) {
    int64_t line = 0;
    for (; line + CHAINS <= own.lines; line += CHAINS) {
        add_together(type, CHAINS, sums, own.x + line * own.pitch, own.pitch, own.count);
    }
    for (; line < own.lines; line++) {
        add_together(type, 1, sums, own.x + line * own.pitch, own.pitch, own.count);
    }
}

static void add_lines(double *sums, const struct unc_reduce_lines *lines) {
    lines->type == UNC_F32   ? add_lines_of(UNC_F32, sums, *lines)
    : lines->type == UNC_F16 ? add_lines_of(UNC_F16, sums, *lines)
                             : add_lines_of(UNC_BF16, sums, *lines);
}

/* vec_max keeps a NaN that is its second operand. */
VEC_INLINE vf32 raised(vf32 best, vf32 x) {
    return vec_select(vec_eq(x, x), vec_max(x, best), x);
}

static float greatest(const float *x, float sign, int count) {
    const vf32 least = vec_splat(-INFINITY);
    vf32 best[CHAINS] = {least, least, least, least};
    int i = 0;
    for (; i + CHAINS * VEC_LANES <= count; i += CHAINS * VEC_LANES) {
        VEC_UNROLL
        for (int chain = 0; chain < CHAINS; chain++) {
            best[chain] = raised(best[chain], vec_load(UNC_F32, x + i + chain * VEC_LANES) * sign);
        }
    }
    vf32 all = raised(raised(best[0], best[1]), raised(best[2], best[3]));
    for (; i < count; i += VEC_LANES) {
        const int part = part_of(count - i);
        all = raised(
            all, vec_select(vec_first(part), vec_load_part(UNC_F32, x + i, part) * sign, least));
    }
    float result = all[0];
    for (int lane = 1; lane < VEC_LANES; lane++) {
        result = all[lane] > result ? all[lane] : result;
    }
    return vec_all(vec_eq(all, all)) ? result : NAN;
}

VEC_INLINE void raise_part(float *best, const float *x, float sign, int part, int64_t *places,
                           int64_t place) {
    const bool whole = part == VEC_LANES;
    const vf32 old = whole ? vec_load(UNC_F32, best) : vec_load_part(UNC_F32, best, part);
    const vf32 next = (whole ? vec_load(UNC_F32, x) : vec_load_part(UNC_F32, x, part)) * sign;
    if (whole) {
        vec_store(UNC_F32, best, raised(old, next));
    } else {
        vec_store_part(UNC_F32, best, raised(old, next), part);
    }
    uint32_t rose = places ? vec_bits(vec_eq(old, old)) & ~vec_bits(vec_le(next, old)) : 0;
    for (; rose; rose &= rose - 1) {
        places[__builtin_ctz(rose)] = place;
    }
}

static void raise_each(float *best, const float *x, float sign, int count, int64_t *places,
                       int64_t place) {
    int i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        raise_part(best + i, x + i, sign, VEC_LANES, places ? places + i : NULL, place);
    }
    if (i < count) {
        raise_part(best + i, x + i, sign, count - i, places ? places + i : NULL, place);
    }
}

static int find(const float *x, float value, int count) {
    int i = 0;
    for (; i + VEC_LANES < count; i += VEC_LANES) {
        const vf32 next = vec_load(UNC_F32, x + i);
        if (vec_any(vec_eq(next, vec_splat(value))) || !vec_all(vec_eq(next, next))) {
            break;
        }
    }
    while (i < count - 1 && x[i] != value && !isnan(x[i])) {
        i++;
    }
    return i;
}

VEC_INLINE vf64 doubles_at(struct unc_reduce_doubles from, int at) {
    if (from.stride == 1) {
        return vec_load64(from.at + at);
    }
    vf64 x = vec_splat64(from.at[at * from.stride]);
    if (__builtin_expect(from.stride != 0, 0)) {
        for (int lane = 1; lane < VEC_LANES64; lane++) {
            x[lane] = from.at[(at + lane) * from.stride];
        }
    }
    return x;
}

VEC_INLINE vf64 terms_at(const struct unc_reduce_terms *terms, bool wide, int at) {
    vf64 x = wide ? doubles_at(terms->wide_x, at) : vec_load_floats64(terms->x + at);
    x -= doubles_at(terms->centre, at);
    if (terms->square) {
        return x * x;
    }
    x *= doubles_at(terms->weight, at);
    return wide ? (terms->wide_z.at ? x * doubles_at(terms->wide_z, at) : x)
                : (terms->z ? x * vec_load_floats64(terms->z + at) : x);
}

static double one_term(const struct unc_reduce_terms *terms, int at) {
    const struct unc_reduce_doubles z = terms->wide_z;
    double x = terms->x ? terms->x[at] : terms->wide_x.at[at * terms->wide_x.stride];
    x -= terms->centre.at[at * terms->centre.stride];
    return terms->square ? x * x
                         : x * terms->weight.at[at * terms->weight.stride] *
                               (terms->z ? terms->z[at]
                                : z.at   ? z.at[at * z.stride]
                                         : 1);
}

/* The terms are a copy, which no store can change. */
VEC_INLINE double sum_terms_of(struct unc_reduce_terms terms, bool wide, int count) {
    vf64 even = {0}, odd = {0};
    for (int i = 0; i < count; i += VEC_LANES64) {
        const vf64 next = even + terms_at(&terms, wide, i);
        even = odd;
        odd = next;
    }
    return vec_sum64(even + odd);
}

/* For floats that share a centre and a weight of 1. For squares, z is x. */
VEC_INLINE double sum_centred(const float *x, const float *z, double centre, int count) {
    const vf64 shift = vec_splat64(-centre), one = vec_splat64(1);
    vf64 sums[CHAINS] = {0};
    for (int i = 0; i < count; i += CHAINS * VEC_LANES64) {
        vec_prefetch(x + i, PREFETCH_BYTES);
        vec_prefetch(z + i, PREFETCH_BYTES);
        VEC_UNROLL
        for (int chain = 0; chain < CHAINS; chain++) {
            const int at = i + chain * VEC_LANES64;
            const vf64 centred = vec_fma64(vec_load_floats64(x + at), one, shift);
            sums[chain] =
                vec_fma64(centred, z == x ? centred : vec_load_floats64(z + at), sums[chain]);
        }
    }
    return vec_sum64((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static double sum_terms(const struct unc_reduce_terms *terms, int count) {
    const bool is_uniform = terms->x && terms->centre.stride == 0 && terms->weight.stride == 0;
    const bool is_centred = is_uniform && *terms->weight.at == 1 &&
                            (terms->square || (terms->z && terms->z != terms->x));
    int i = count - count % (is_centred ? CHAINS * VEC_LANES64 : VEC_LANES64);
    double total = !is_centred
                       ? terms->x ? sum_terms_of(*terms, false, i) : sum_terms_of(*terms, true, i)
                   : terms->square ? sum_centred(terms->x, terms->x, *terms->centre.at, i)
                                   : sum_centred(terms->x, terms->z, *terms->centre.at, i);
    for (; i < count; i++) {
        total += one_term(terms, i);
    }
    return total;
}

VEC_INLINE void add_each_term_of(double *sums, struct unc_reduce_terms terms, bool wide,
                                 int count) {
    for (int i = 0; i < count; i += VEC_LANES64) {
        vec_store64(sums + i, vec_load64(sums + i) + terms_at(&terms, wide, i));
    }
}

static void add_each_term(double *sums, const struct unc_reduce_terms *terms, int count) {
    int i = count - count % VEC_LANES64;
    if (terms->x && terms->z && terms->centre.stride == 0 && terms->weight.stride == 0) {
        const double centre = *terms->centre.at, weight = *terms->weight.at;
        add_each_term_of(sums,
                         (struct unc_reduce_terms){terms->x, terms->z, .centre.at = &centre,
                                                   .weight.at = &weight},
                         false, i);
    } else {
        terms->x ? add_each_term_of(sums, *terms, false, i)
                 : add_each_term_of(sums, *terms, true, i);
    }
    for (; i < count; i++) {
        sums[i] += one_term(terms, i);
    }
}

/* The compiler vectorises these three. */
static int64_t greatest_integer(const int64_t *x, int64_t flip, int count) {
    int64_t best = INT64_MIN;
    for (int i = 0; i < count; i++) {
        best = (x[i] ^ flip) > best ? x[i] ^ flip : best;
    }
    return best;
}

static void raise_each_integer(int64_t *restrict best, const int64_t *restrict x, int64_t flip,
                               int count, int64_t *restrict places, int64_t place) {
    for (int i = 0; i < count; i++) {
        const int64_t next = x[i] ^ flip, rises = -(int64_t)(next > best[i]);
        places[i] ^= (places[i] ^ place) & rises;
        best[i] ^= (best[i] ^ next) & rises;
    }
}

static void make_keys(int64_t *bits, int count, int64_t of_nan, bool zeros_tie) {
    const int64_t infinity = INT64_C(0x7ff) << 52, of_negative_zero = zeros_tie ? 0 : -1;
    for (int i = 0; i < count; i++) {
        const int64_t key = bits[i] == INT64_MIN ? of_negative_zero : unc_reduce_key(bits[i]);
        bits[i] = (bits[i] & INT64_MAX) > infinity ? of_nan : key;
    }
}

const struct unc_reduce_kernels UNC_ISA_NAME(unc_reduce_kernels) = {
    sum_lines,        add_lines,          collect,    widen, narrow,    sum,
    greatest,         add_each,           raise_each, find,  sum_terms, add_each_term,
    greatest_integer, raise_each_integer, make_keys,
};
