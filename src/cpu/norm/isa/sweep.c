/* Writes one group of dense rows while it measures another.
 *
 * Measuring goes row by row, in the order of memory. Writing goes strip by strip, the same segment
 * of every row, so that the weights come from the L1 cache: fetching them from the L2 for each row
 * costs a quarter of the speed on Zen 4. */
#include <math.h>

#include "cpu/norm/isa/visit.h"

/* With this many rows, widening f16 weights once for a strip beats doing so for each row. */
enum { MIN_WIDENING_ROWS = 4 };

/* Walks the segments of the rows to measure. */
struct reader {
    int64_t row, first;
    int64_t ahead, ahead_of_end;
};

VEC_INLINE struct segment next_segment(unc_dtype type, const struct unc_norm_sweep *sweep,
                                       int64_t length, struct reader *reader) {
    if (reader->row == sweep->in.count) {
        return (struct segment){0};
    }
    const int64_t size = vec_size_of(type);
    int64_t left = sweep->length - reader->first;
    struct segment segment = {.x = sweep->in.at[UNC_NORM_X] +
                                   reader->row * sweep->in.step[UNC_NORM_X] + reader->first * size,
                              .length = unc_min(left, length),
                              .ahead = left * size > PREFETCH_BYTES ? reader->ahead
                                                                    : reader->ahead_of_end};
    reader->first += segment.length;
    if (reader->first == sweep->length) {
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

VEC_INLINE struct piece open_piece(struct types types, const struct unc_norm_sweep *sweep,
                                   const struct strip *strip, int64_t segment, int64_t row,
                                   bool stream) {
    const int64_t size = vec_size_of(types.data);
    const struct unc_norm_run *out = &sweep->out;
    const struct unc_norm_batch *batch = sweep->settled;
    int64_t left = sweep->length - strip->first;
    struct piece piece = {
        .y = out->at[UNC_NORM_Y] + row * out->step[UNC_NORM_Y] + strip->first * size,
        .x = out->at[UNC_NORM_X] + row * out->step[UNC_NORM_X] + strip->first * size,
        .weight = strip->weight,
        .bias = strip->bias,
        .end = unc_min(left, segment),
        .gain = vec_splat(batch->gain[row]),
        .origin = vec_splat(batch->origin[row]),
        .scale = vec_splat(batch->scale[row]),
        .shift = vec_splat(batch->shift[row]),
        .cold = sweep->cold,
        .moved = batch->origin[row] != 0 || batch->gain[row] != 1};
    if (isnan(batch->scale[row])) {
        /* Whatever NaNs the row holds, every result is then the same one. */
        piece.x = (const char *)unc_norm_constants.zeros;
    }
    if (stream) {
        start_streaming(types, &piece, strip->first, sweep->length,
                        out->count * out->step[UNC_NORM_Y]);
    }
    return piece;
}

VEC_INLINE void run_sweep(struct types types, unc_dtype stored, const struct unc_norm_job *job,
                          const struct unc_norm_sweep *sweep) {
    const int64_t length = job->segment;
    _Alignas(UNC_NORM_LINE) float widened[2][UNC_NORM_MAX_PIECE];
    struct reader reader = {
        .ahead = job->far ? PREFETCH_BYTES : 0,
        .ahead_of_end =
            ahead_of_end(job, sweep->length * vec_size_of(types.data), sweep->in.step[UNC_NORM_X])};
    int64_t rows = sweep->out.count > sweep->in.count ? sweep->out.count : sweep->in.count;
    for (struct strip strip = {0}; strip.first < sweep->length; strip.first += length) {
        if (sweep->out.count > 0) {
            int64_t count = unc_min(sweep->length - strip.first, length + UNC_NORM_STEP);
            strip.weight = open_parameter(types.weight, stored, &sweep->out, UNC_NORM_WEIGHT,
                                          strip.first, count, widened[0]);
            strip.bias = open_parameter(types.weight, stored, &sweep->out, UNC_NORM_BIAS,
                                        strip.first, count, widened[1]);
        }
        for (int64_t row = 0; row < rows; row++) {
            struct piece piece = {0};
            if (row < sweep->out.count) {
                piece = open_piece(types, sweep, &strip, length, row, job->stream);
            }
            int64_t measured = reader.row;
            struct segment segment = next_segment(types.data, sweep, length, &reader);
            struct unc_norm_moments moments = visit(types, &piece, &segment);
            if (segment.length > 0) {
                unc_norm_add(sweep->measured, measured, moments);
            }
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
