/* The dense loop: it writes a piece of one row while it measures a segment of another.
 *
 * Measuring goes row by row, in the order of memory. Writing goes strip by strip, the same segment
 * of every row, so that the weights come from the L1 cache: fetching them from the L2 for each row
 * costs a third of the speed on Zen 4. Every element is written by the same arithmetic, wherever
 * its piece starts and ends. */
#include <math.h>

#include "cpu/norm/isa/sums.h"

enum {
    /* Into the L2 cache. On Zen 4 half or twice the distance does as well, while prefetching into
     * the L1 is 15% slower beyond the cache. */
    PREFETCH_BYTES = 8192,

    /* A row's unaligned ends are stored in the ordinary way, which short rows do not make up for.
     */
    MIN_RAGGED_STREAM_BYTES = 512,

    /* With this many rows, widening f16 weights once for a strip beats doing so for each row. */
    MIN_WIDENING_ROWS = 4,

    /* A piece is its strip, moved along to the next line of Y. */
    MAX_PIECE = UNC_NORM_MAX_SEGMENT + UNC_NORM_STEP
};

/* What stands in for an absent weight or bias, and for the elements of a row that is not finite:
 * every result of such a row is then the same NaN. */
static _Alignas(UNC_NORM_LINE) const float zeros[MAX_PIECE];
static _Alignas(UNC_NORM_LINE) const float f32_ones[] = {[0 ... MAX_PIECE - 1] = 1};
static _Alignas(UNC_NORM_LINE) const uint16_t f16_ones[] = {[0 ... MAX_PIECE - 1] = 0x3c00};
static _Alignas(UNC_NORM_LINE) const uint16_t bf16_ones[] = {[0 ... MAX_PIECE - 1] = 0x3f80};

struct types {
    unc_dtype data, weight;
};

/* Elements [begin, end) of a strip of one row. */
struct piece {
    char *y;
    const char *x, *weight, *bias;
    int64_t begin, end;
    vf32 gain, origin, scale, shift;
    bool moved; /* whether the gain and the origin do anything */
    bool stream;
};

/* A segment to measure. */
struct segment {
    const char *x;
    int64_t length, row;
    int64_t ahead; /* bytes from an element to the one to prefetch */
};

VEC_INLINE vf32 normalise(const struct piece *piece, bool moved, vf32 x, vf32 weight, vf32 bias) {
    if (moved) {
        x = vec_fma(x, piece->gain, piece->origin);
    }
    return vec_fma(vec_fma(x, piece->scale, piece->shift), weight, bias);
}

VEC_INLINE vf32 normalise_at(struct types types, const struct piece *piece, bool moved, int64_t i) {
    int64_t at = i * vec_size_of(types.weight);
    return normalise(piece, moved, vec_load(types.data, piece->x + i * vec_size_of(types.data)),
                     vec_load(types.weight, piece->weight + at),
                     vec_load(types.weight, piece->bias + at));
}

VEC_INLINE void write_bf16_pair(const struct piece *piece, bool moved, bool stream, int64_t i) {
    struct vec_pair x = vec_load_pair(UNC_BF16, piece->x + 2 * i);
    struct vec_pair weight = vec_load_pair(UNC_BF16, piece->weight + 2 * i);
    struct vec_pair bias = vec_load_pair(UNC_BF16, piece->bias + 2 * i);
    vu32 y = vec_pack_bf16_quick(normalise(piece, moved, x.first, weight.first, bias.first),
                                 normalise(piece, moved, x.second, weight.second, bias.second));
    if (stream) {
        vec_stream32(piece->y + 2 * i, y);
    } else {
        vec_store(UNC_F32, piece->y + 2 * i, (vf32)y);
    }
}

/* Writes UNC_NORM_STEP elements. */
VEC_INLINE void write_step(struct types types, const struct piece *piece, bool moved, bool stream,
                           int64_t first) {
    if (types.weight == UNC_BF16) {
#pragma GCC unroll 4
        for (int i = 0; i < UNC_NORM_STEP; i += 2 * VEC_LANES) {
            write_bf16_pair(piece, moved, stream, first + i);
        }
        return;
    }
#pragma GCC unroll 8
    for (int i = 0; i < UNC_NORM_STEP; i += VEC_LANES) {
        char *to = piece->y + (first + i) * vec_size_of(types.data);
        vf32 y = normalise_at(types, piece, moved, first + i);
        if (stream) {
            vec_stream(types.data, to, y);
        } else {
            vec_store(types.data, to, y);
        }
    }
}

/* Writes elements [i, end), fewer than UNC_NORM_STEP. */
VEC_INLINE void write_few(struct types types, const struct piece *piece, int64_t i, int64_t end) {
    const int64_t size = vec_size_of(types.data);
    for (; i + VEC_LANES <= end; i += VEC_LANES) {
        vec_store(types.data, piece->y + i * size, normalise_at(types, piece, piece->moved, i));
    }
    if (i < end) {
        int count = (int)(end - i);
        int64_t at = i * vec_size_of(types.weight);
        vf32 y =
            normalise(piece, piece->moved, vec_load_part(types.data, piece->x + i * size, count),
                      vec_load_part(types.weight, piece->weight + at, count),
                      vec_load_part(types.weight, piece->bias + at, count));
        vec_store_part(types.data, piece->y + i * size, y, count);
    }
}

/* The address may lie outside the operand, so it is not formed as a pointer into it. */
VEC_INLINE void prefetch(const char *base, int64_t distance) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)distance), 0, 2);
}

struct sums {
    struct precise_sums precise;
    struct float_sums rough;
};

VEC_INLINE void measure_step(unc_dtype type, struct sums *sums, const struct segment *segment,
                             int64_t i) {
    const char *x = segment->x + i * vec_size_of(type);
    prefetch(x, segment->ahead);
    if (type == UNC_F32) {
        prefetch(x, segment->ahead + UNC_NORM_LINE);
        precise_step(type, &sums->precise, x, 0);
    } else {
        float_step(type, &sums->rough, x);
    }
}

VEC_INLINE void both_steps(struct types types, struct sums *sums, const struct segment *segment,
                           const struct piece *piece, bool moved, bool stream, int64_t length) {
    for (int64_t i = 0; i < length; i += UNC_NORM_STEP) {
        measure_step(types.data, sums, segment, i);
        write_step(types, piece, moved, stream, piece->begin + i);
    }
}

/* Either may be empty. */
VEC_INLINE void visit(struct types types, const struct piece *piece, const struct segment *segment,
                      struct unc_norm_batch *batch) {
    struct sums sums = {0};
    int64_t both = unc_norm_min(segment->length, piece->end - piece->begin) & -UNC_NORM_STEP;
    if (piece->moved) {
        both_steps(types, &sums, segment, piece, true, piece->stream, both);
    } else if (piece->stream) {
        both_steps(types, &sums, segment, piece, false, true, both);
    } else {
        both_steps(types, &sums, segment, piece, false, false, both);
    }

    if (segment->length > 0) {
        int64_t i = both;
        for (; i + UNC_NORM_STEP <= segment->length; i += UNC_NORM_STEP) {
            measure_step(types.data, &sums, segment, i);
        }
        const char *rest = segment->x + i * vec_size_of(types.data);
        int count = (int)(segment->length - i);
        if (count > 0) {
            prefetch(rest, segment->ahead);
        }
        if (types.data == UNC_F32) {
            precise_finish(types.data, &sums.precise, rest, count, 0, batch, segment->row);
        } else {
            float_finish(types.data, &sums.rough, rest, count, batch, segment->row);
        }
    }

    int64_t i = piece->begin + both;
    for (; i + UNC_NORM_STEP <= piece->end; i += UNC_NORM_STEP) {
        write_step(types, piece, piece->moved, piece->stream, i);
    }
    write_few(types, piece, i, piece->end);
}

/* Walks the segments of the rows to measure. */
struct reader {
    const char *x;
    int64_t step, rows, length, segment;
    int64_t row, first;
    int64_t ahead, ahead_from_end; /* the latter where `ahead` would pass the row's end */
};

VEC_INLINE struct reader start_reading(unc_dtype type, const struct unc_norm_job *job,
                                       const struct unc_norm_sweep *sweep) {
    int64_t bytes = sweep->length * vec_size_of(type);
    int64_t step = sweep->in.step[UNC_NORM_X];
    struct reader reader = {.x = sweep->in.at[UNC_NORM_X],
                            .step = step,
                            .rows = sweep->in.count,
                            .length = sweep->length,
                            .segment = job->segment,
                            .ahead = PREFETCH_BYTES,
                            .ahead_from_end = PREFETCH_BYTES + step - bytes};
    if (bytes < PREFETCH_BYTES) {
        reader.ahead_from_end = (int64_t)((uint64_t)step * (PREFETCH_BYTES / bytes));
    }
    return reader;
}

VEC_INLINE struct segment next_segment(unc_dtype type, struct reader *reader) {
    if (reader->row == reader->rows) {
        return (struct segment){0};
    }
    int64_t left = reader->length - reader->first;
    struct segment segment = {
        .x = reader->x + reader->row * reader->step + reader->first * vec_size_of(type),
        .length = unc_norm_min(left, reader->segment),
        .row = reader->row,
        .ahead =
            left * vec_size_of(type) > PREFETCH_BYTES ? reader->ahead : reader->ahead_from_end};
    reader->first += segment.length;
    if (reader->first == reader->length) {
        reader->first = 0;
        reader->row++;
    }
    return segment;
}

/* One segment's columns of the rows to write. */
struct strip {
    int64_t first;
    const char *weight, *bias; /* at `first` */
};

/* Finds a row's piece of a strip, and writes what lies before the row's first whole line. */
VEC_INLINE struct piece open_piece(struct types types, const struct unc_norm_sweep *sweep,
                                   const struct strip *strip, int64_t segment, int64_t row) {
    const int64_t size = vec_size_of(types.data);
    const struct unc_norm_run *out = &sweep->out;
    const struct unc_norm_batch *batch = sweep->settled;
    int64_t left = sweep->length - strip->first;
    struct piece piece = {
        .y = out->at[UNC_NORM_Y] + row * out->step[UNC_NORM_Y] + strip->first * size,
        .x = out->at[UNC_NORM_X] + row * out->step[UNC_NORM_X] + strip->first * size,
        .weight = strip->weight,
        .bias = strip->bias,
        .end = unc_norm_min(left, segment),
        .gain = vec_splat(batch->gain[row]),
        .origin = vec_splat(batch->origin[row]),
        .scale = vec_splat(batch->scale[row]),
        .shift = vec_splat(batch->shift[row]),
        .moved = batch->origin[row] != 0 || batch->gain[row] != 1};
    if (isnan(batch->scale[row])) {
        piece.x = (const char *)zeros;
    }
    if (!sweep->stream) {
        return piece;
    }
    int64_t head = (int64_t)(-(uintptr_t)piece.y % UNC_NORM_LINE) / size;
    bool ragged = head != 0 || left % UNC_NORM_STEP != 0;
    piece.stream = !ragged || sweep->length * size >= MIN_RAGGED_STREAM_BYTES;
    if (ragged && piece.stream) {
        piece.begin = unc_norm_min(left, head);
        piece.end = unc_norm_min(left, segment + head);
        if (strip->first == 0) {
            /* An ordinary store that misses holds up the streaming ones behind it. */
            int64_t next = out->count * out->step[UNC_NORM_Y];
            prefetch(piece.y, next);
            prefetch(piece.y, next + left * size - 1);
            if ((left - head) % UNC_NORM_STEP * size > UNC_NORM_LINE) {
                prefetch(piece.y, next + left * size - 1 - UNC_NORM_LINE);
            }
            write_few(types, &piece, 0, head);
        }
    }
    return piece;
}

/* The weight or the bias from element `first` on. If `stored` is not `type`, it is widened into
 * `buffer`. */
VEC_INLINE const char *open_parameter(unc_dtype type, unc_dtype stored, const char *parameter,
                                      const void *absent, int64_t first, int64_t count,
                                      float *buffer) {
    if (!parameter) {
        return absent;
    }
    parameter += first * vec_size_of(stored);
    if (stored == type) {
        return parameter;
    }
    int64_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store(UNC_F32, buffer + i, vec_load(UNC_F16, parameter + 2 * i));
    }
    if (i < count) {
        vec_store(UNC_F32, buffer + i, vec_load_part(UNC_F16, parameter + 2 * i, (int)(count - i)));
    }
    return (const char *)buffer;
}

VEC_INLINE void run_sweep(struct types types, unc_dtype stored, const struct unc_norm_job *job,
                          const struct unc_norm_sweep *given) {
    /* A copy, which the stores to Y cannot alias. */
    const struct unc_norm_sweep sweep = *given;
    const int64_t length = job->segment;
    const void *ones = types.weight == UNC_F32   ? (const void *)f32_ones
                       : types.weight == UNC_F16 ? f16_ones
                                                 : bf16_ones;
    _Alignas(UNC_NORM_LINE) float widened[2][MAX_PIECE];
    struct reader reader = start_reading(types.data, job, &sweep);
    int64_t rows = sweep.out.count > sweep.in.count ? sweep.out.count : sweep.in.count;
    for (struct strip strip = {0}; strip.first < sweep.length; strip.first += length) {
        if (sweep.out.count > 0) {
            int64_t count = unc_norm_min(sweep.length - strip.first, length + UNC_NORM_STEP);
            strip.weight = open_parameter(types.weight, stored, sweep.out.at[UNC_NORM_WEIGHT], ones,
                                          strip.first, count, widened[0]);
            strip.bias = open_parameter(types.weight, stored, sweep.out.at[UNC_NORM_BIAS], zeros,
                                        strip.first, count, widened[1]);
        }
        for (int64_t row = 0; row < rows; row++) {
            struct piece piece = {0};
            if (row < sweep.out.count) {
                piece = open_piece(types, &sweep, &strip, length, row);
            }
            struct segment segment = next_segment(types.data, &reader);
            visit(types, &piece, &segment, sweep.measured);
        }
    }
}

void UNC_ISA_NAME(unc_norm_sweep)(const struct unc_norm_job *job,
                                  const struct unc_norm_sweep *sweep) {
    unc_dtype stored = job->norm->weight_type;
    if (job->norm->type == UNC_F32) {
        run_sweep((struct types){UNC_F32, UNC_F32}, UNC_F32, job, sweep);
    } else if (job->norm->type == UNC_BF16 && stored == UNC_BF16) {
        run_sweep((struct types){UNC_BF16, UNC_BF16}, UNC_BF16, job, sweep);
    } else if (job->norm->type == UNC_BF16) {
        run_sweep((struct types){UNC_BF16, UNC_F32}, UNC_F32, job, sweep);
    } else if (stored == UNC_F16 && sweep->out.count < MIN_WIDENING_ROWS) {
        run_sweep((struct types){UNC_F16, UNC_F16}, UNC_F16, job, sweep);
    } else {
        run_sweep((struct types){UNC_F16, UNC_F32}, stored, job, sweep);
    }
}
