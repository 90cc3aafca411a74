/* The dense loop: it writes a piece of one row while it measures a segment of another. Every
 * element is written by the same arithmetic, wherever its piece starts and ends. */
#ifndef UNC_CPU_NORM_ISA_VISIT_H
#define UNC_CPU_NORM_ISA_VISIT_H

#include "cpu/norm/isa/sums.h"

enum {
    /* Into the L2 cache. On Zen 4 half or twice the distance does as well, while prefetching into
     * the L1 is 15% slower beyond the cache. */
    PREFETCH_BYTES = 8192,

    /* On from there into the L1. It gains 7% in f32, and nothing in the 16-bit types. */
    NEAR_PREFETCH_BYTES = 1024,

    /* A row's unaligned ends are stored in the ordinary way, which a short row cannot repay. */
    MIN_RAGGED_STREAM_BYTES = 512
};

struct types {
    unc_dtype data, weight;
};

/* Elements [begin, end) of a strip of one row. */
struct piece {
    vf32 gain, origin, scale, shift;
    char *y; /* null if there is nothing to write */
    const char *x, *weight, *bias;
    int64_t begin, end;
    bool moved; /* whether the gain and the origin do anything */
    bool cold;  /* whether X and the weights have left the cache */
    bool stream;
};

/* A segment to measure. */
struct segment {
    const char *x;
    int64_t length;
    int64_t ahead; /* bytes from an element to the one to prefetch; 0 for none */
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

VEC_INLINE vu32 normalise_bf16_pair(const struct piece *piece, bool moved, int64_t i) {
    struct vec_pair x = vec_load_pair(UNC_BF16, piece->x + 2 * i);
    struct vec_pair weight = vec_load_pair(UNC_BF16, piece->weight + 2 * i);
    struct vec_pair bias = vec_load_pair(UNC_BF16, piece->bias + 2 * i);
    return vec_pack_bf16_quick(normalise(piece, moved, x.first, weight.first, bias.first),
                               normalise(piece, moved, x.second, weight.second, bias.second));
}

/* UNC_NORM_STEP results, as they are stored. */
struct results {
    vu32 wide[UNC_NORM_STEP / VEC_LANES]; /* of f32, or half as many of packed bf16 */
    vu16 narrow[UNC_NORM_STEP / VEC_LANES];
};

VEC_INLINE struct results normalise_step(struct types types, const struct piece *piece, bool moved,
                                         int64_t first) {
    struct results results = {0};
#pragma GCC unroll 8
    for (int i = 0; i < UNC_NORM_STEP / VEC_LANES; i++) {
        int64_t at = first + i * VEC_LANES;
        if (types.data == UNC_F32) {
            results.wide[i] = (vu32)normalise_at(types, piece, moved, at);
        } else if (types.weight != UNC_BF16) {
            results.narrow[i] = vec_narrow(types.data, normalise_at(types, piece, moved, at));
        } else if (i % 2 == 0) {
            results.wide[i] = normalise_bf16_pair(piece, moved, at);
        }
    }
    return results;
}

VEC_INLINE void store_step(struct types types, const struct piece *piece, bool stream,
                           int64_t first, const struct results *results) {
    const bool wide = types.data == UNC_F32 || types.weight == UNC_BF16;
#pragma GCC unroll 8
    for (int i = 0; i < UNC_NORM_STEP / VEC_LANES; i += types.weight == UNC_BF16 ? 2 : 1) {
        char *to = piece->y + (first + i * VEC_LANES) * vec_size_of(types.data);
        if (wide && stream) {
            vec_stream32(to, results->wide[i]);
        } else if (wide) {
            memcpy(to, &results->wide[i], sizeof(vu32));
        } else if (stream) {
            vec_stream16(to, results->narrow[i]);
        } else {
            memcpy(to, &results->narrow[i], sizeof(vu16));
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

VEC_INLINE void prefetch_step(unc_dtype type, const char *array, int64_t i, int64_t ahead) {
    for (int64_t line = 0; line < UNC_NORM_STEP * vec_size_of(type); line += UNC_NORM_LINE) {
        vec_prefetch(array, i * vec_size_of(type) + ahead + line);
    }
}

VEC_INLINE void measure_step(unc_dtype type, struct sums *sums, const struct segment *segment,
                             bool far, int64_t i) {
    const char *x = segment->x + i * vec_size_of(type);
    if (far) {
        prefetch_step(type, segment->x, i, segment->ahead);
    }
    if (far && type == UNC_F32) {
        vec_prefetch_near(x, NEAR_PREFETCH_BYTES);
        vec_prefetch_near(x, NEAR_PREFETCH_BYTES + UNC_NORM_LINE);
    }
    sums_step(type, type == UNC_F32, sums, x, 0);
}

/* What a loop does besides writing. Constants here take branches out of it. */
struct form {
    bool measures, prefetches, moved, stream;
};

/* Beside each step that is written, a loop measures one, or else asks for what it will write. */
VEC_INLINE void read_ahead(struct types types, const struct piece *piece, struct form form,
                           int64_t first, struct sums *sums, const struct segment *segment,
                           int64_t i) {
    if (form.measures) {
        measure_step(types.data, sums, segment, form.prefetches, i);
    } else if (form.prefetches) {
        prefetch_step(types.data, piece->x, first + i, PREFETCH_BYTES);
        prefetch_step(types.weight, piece->weight, first + i, PREFETCH_BYTES);
        prefetch_step(types.weight, piece->bias, first + i, PREFETCH_BYTES);
    }
}

/* Stores come a step late. A load waits for a recent streaming store that has the same place in its
 * page, so if Y lay a few bytes further into its page than X or the weights, as it does between
 * NumPy's arrays, each vector would wait for the last. That halves the speed on Zen 4. */
VEC_INLINE void write_steps(struct types types, const struct piece *piece, struct form form,
                            int64_t first, int64_t length, struct sums *sums,
                            const struct segment *segment) {
    if (length == 0) {
        return;
    }
    read_ahead(types, piece, form, first, sums, segment, 0);
    struct results late = normalise_step(types, piece, form.moved, first);
    for (int64_t i = UNC_NORM_STEP; i < length; i += UNC_NORM_STEP) {
        read_ahead(types, piece, form, first, sums, segment, i);
        struct results results = normalise_step(types, piece, form.moved, first + i);
        store_step(types, piece, form.stream, first + i - UNC_NORM_STEP, &late);
        late = results;
    }
    store_step(types, piece, form.stream, first + length - UNC_NORM_STEP, &late);
}

/* Gives the segment's moments from a pivot of zero. Either it or the piece may be empty. */
VEC_INLINE struct unc_norm_moments visit(struct types types, const struct piece *piece,
                                         const struct segment *segment) {
    struct unc_norm_moments moments = {0};
    struct sums sums = {0};
    int64_t both =
        piece->y ? unc_min(segment->length, piece->end - piece->begin) & -UNC_NORM_STEP : 0;
    bool far = segment->ahead != 0;
    const struct form near = {.measures = true};
    const struct form streaming = {.measures = true, .prefetches = true, .stream = true};
    const struct form any = {true, far, piece->moved, piece->stream};
    /* The commonest forms have loops of their own, which gains 10% in the 16-bit types. Portable
     * code is too large for that to pay. */
    bool common = VEC_FUSED && !piece->moved;
    if (common && piece->stream) {
        write_steps(types, piece, streaming, piece->begin, both, &sums, segment);
    } else if (common && !far) {
        write_steps(types, piece, near, piece->begin, both, &sums, segment);
    } else {
        write_steps(types, piece, any, piece->begin, both, &sums, segment);
    }

    if (segment->length > 0) {
        int64_t i = both;
        for (; i + UNC_NORM_STEP <= segment->length; i += UNC_NORM_STEP) {
            measure_step(types.data, &sums, segment, far, i);
        }
        const char *rest = segment->x + i * vec_size_of(types.data);
        int count = (int)(segment->length - i);
        if (far && count > 0) {
            vec_prefetch(rest, segment->ahead);
        }
        moments = sums_finish(types.data, types.data == UNC_F32, &sums, rest, count, 0);
    }

    int64_t first = piece->begin + both;
    int64_t alone = (piece->end - first) & -UNC_NORM_STEP;
    const struct form writing = {false, piece->cold, piece->moved, piece->stream};
    write_steps(types, piece, writing, first, alone, NULL, NULL);
    write_few(types, piece, first + alone, piece->end);
    return moments;
}

/* Moves a piece along to whole lines of Y, so that it can stream, and writes what lies before a
 * row's first. The piece starts at element `first` of `length`; `next` is the bytes to a row that
 * is written soon. */
VEC_INLINE void start_streaming(struct types types, struct piece *piece, int64_t first,
                                int64_t length, int64_t next) {
    const int64_t size = vec_size_of(types.data);
    int64_t left = length - first;
    int64_t head = (int64_t)(-(uintptr_t)piece->y % UNC_NORM_LINE) / size;
    bool ragged = head != 0 || left % UNC_NORM_STEP != 0;
    piece->stream = !ragged || length * size >= MIN_RAGGED_STREAM_BYTES;
    if (!ragged || !piece->stream) {
        return;
    }
    piece->begin = unc_min(left, head);
    piece->end = unc_min(left, piece->end + head);
    if (first == 0) {
        /* An ordinary store that misses holds up the streaming ones behind it. */
        vec_prefetch(piece->y, next);
        vec_prefetch(piece->y, next + left * size - 1);
        if ((left - head) % UNC_NORM_STEP * size > UNC_NORM_LINE) {
            vec_prefetch(piece->y, next + left * size - 1 - UNC_NORM_LINE);
        }
        write_few(types, piece, 0, head);
    }
}

/* The bytes from an element near a row's end to the one to prefetch, in a later row. Within the
 * cache the processor's own prefetcher does better, by 10% on Zen 4. */
VEC_INLINE int64_t ahead_of_end(const struct unc_norm_job *job, int64_t bytes, int64_t step) {
    if (!job->far) {
        return 0;
    }
    return bytes < PREFETCH_BYTES ? (int64_t)((uint64_t)step * (PREFETCH_BYTES / bytes))
                                  : PREFETCH_BYTES + step - bytes;
}

/* Up to UNC_NORM_MAX_PIECE elements of the weight or the bias, from `first` on. If `stored` is not
 * `type`, they are widened into `buffer`. */
VEC_INLINE const char *open_parameter(unc_dtype type, unc_dtype stored,
                                      const struct unc_norm_run *run, int operand, int64_t first,
                                      int64_t count, float *buffer) {
    const char *parameter = run->at[operand];
    if (!parameter) {
        return operand == UNC_NORM_BIAS ? (const char *)unc_norm_constants.zeros
               : type == UNC_F32        ? (const char *)unc_norm_constants.f32_ones
               : type == UNC_F16        ? (const char *)unc_norm_constants.f16_ones
                                        : (const char *)unc_norm_constants.bf16_ones;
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

#endif
