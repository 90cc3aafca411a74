/* Folds: one result for each row. When tiles are few, each row is cut into parts, whose results are
 * merged in order. A minimum is the maximum of the negated values (for integers, complemented). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/reduce/fold.h"
#include "pool/memory.h"
#include "pool/pool.h"

enum { Y = UNC_REDUCE_Y, X = UNC_REDUCE_X, Z = UNC_REDUCE_Z, BLOCK = UNC_REDUCE_BLOCK };
enum { CENTRE = UNC_REDUCE_CENTRE, WEIGHT = UNC_REDUCE_WEIGHT, OPERANDS = UNC_REDUCE_OPERANDS };

/* Rows are cut until there are about this many pieces of work. A part that is walked across has at
 * least PART_PLACES places, so that its results are small beside its elements. */
enum { PIECES = 64, PART_PLACES = 128 };

/* The processor stops prefetching at the end of a page, so a walk across does its own. That saves a
 * fifth of the time to sum the columns of 4096 by 4096 f32 on Zen 4. */
enum { PAGE = 4096, LINE = 64, WIDEST_VECTOR = 16 };

/* What is done to an element before it is added or compared. GENERAL is an unc_reduce_terms. */
enum term { PLAIN, GENERAL, SQUARE, MAGNITUDE, NONZERO, POWER };

struct fold {
    const struct unc_reduce_job *job;
    enum term term;
    bool adds;   /* or keeps the greatest */
    bool places; /* of the greatest, too */
    int sign;
    int64_t tiles_in_chunk, parts, part_length;
    struct partial *partials; /* by tile, part and row; null if there is one part */
};

struct partial {
    union {
        double real;
        int64_t whole;
    };
    int64_t place;
};

/* The results so far of a tile's rows. */
struct results {
    union {
        double real[BLOCK];
        int64_t whole[BLOCK];
    };
    int64_t place[BLOCK];
};

static bool beats(double value, double best) {
    return value > best || (isnan(value) && !isnan(best));
}

static void take_real(const struct fold *fold, struct results *results, int row, double value,
                      int64_t place) {
    if (fold->adds) {
        results->real[row] += value;
    } else if (beats(value, results->real[row])) {
        results->real[row] = value;
        results->place[row] = place;
    }
}

static void take_whole(const struct fold *fold, struct results *results, int row, int64_t value,
                       int64_t place) {
    if (fold->adds) {
        results->whole[row] = (int64_t)((uint64_t)results->whole[row] + (uint64_t)value);
    } else if (value > results->whole[row]) {
        results->whole[row] = value;
        results->place[row] = place;
    }
}

static void clear(const struct fold *fold, struct results *results, int width) {
    for (int row = 0; row < width; row++) {
        if (fold->job->floats) {
            results->real[row] = fold->adds ? 0 : -INFINITY;
        } else {
            results->whole[row] = fold->adds ? 0 : INT64_MIN;
        }
        results->place[row] = 0;
    }
}

/* Elements that a kernel takes at once: some places of one row, or one place of some rows. */
struct block {
    const char *at[OPERANDS];
    int64_t step[OPERANDS];
    int count;
    int row;       /* the first */
    int64_t place; /* the first */
};

/* The extreme of dense bools, for which the C library's loops serve. */
static bool extreme_truth(const char *x, int count, int sign) {
    static const char none[BLOCK];
    return sign < 0 ? !memchr(x, 0, count) : memcmp(x, none, count) != 0;
}

static void fold_wholes(const struct fold *fold, struct results *results,
                        const struct block *block) {
    const struct unc_reduce_job *job = fold->job;
    const int64_t flip = fold->sign < 0 ? -1 : 0;
    const int count = block->count;
    if (job->reduce->in_type == UNC_BOOL && !fold->adds && !fold->places && !job->across &&
        block->step[X] == 1) {
        take_whole(fold, results, block->row, extreme_truth(block->at[X], count, fold->sign) ^ flip,
                   0);
        return;
    }
    int64_t x[BLOCK];
    unc_reduce_load_whole(job, x, block->at[X], block->step[X], count);
    if (job->reduce->in_type == UNC_F64) {
        job->kernels->make_keys(x, count, INT64_MAX ^ flip, fold->places);
    }
    if (fold->adds && job->across) {
        for (int i = 0; i < count; i++) {
            results->whole[i] = (int64_t)((uint64_t)results->whole[i] + (uint64_t)x[i]);
        }
    } else if (fold->adds) {
        uint64_t sum = 0;
        for (int i = 0; i < count; i++) {
            sum += (uint64_t)x[i];
        }
        take_whole(fold, results, block->row, (int64_t)sum, 0);
    } else if (job->across) {
        job->kernels->raise_each_integer(results->whole, x, flip, count, results->place,
                                         block->place);
    } else {
        const int64_t best = job->kernels->greatest_integer(x, flip, count);
        int at = 0;
        while (fold->places && best > results->whole[block->row] && at < count - 1 &&
               (x[at] ^ flip) != best) {
            at++;
        }
        take_whole(fold, results, block->row, best, block->place + at);
    }
}

static struct unc_reduce_doubles doubles_of(const struct block *block, int operand,
                                            const double *if_absent) {
    return block->at[operand] ? (struct unc_reduce_doubles){(const double *)block->at[operand],
                                                            block->step[operand] / 8}
                              : (struct unc_reduce_doubles){if_absent, 0};
}

static void fold_terms(const struct fold *fold, struct results *results,
                       const struct block *block) {
    static const double zero = 0, one = 1;
    const struct unc_reduce_job *job = fold->job;
    struct unc_reduce_terms terms = {.centre = doubles_of(block, CENTRE, &zero),
                                     .weight = doubles_of(block, WEIGHT, &one),
                                     .square = job->reduce->function == UNC_REDUCE_SQUARES};
    float x_buffer[BLOCK];
    float z_buffer[BLOCK];
    if (job->reduce->in_type == UNC_F64) {
        terms.wide_x = doubles_of(block, X, &zero);
        terms.wide_z = doubles_of(block, Z, NULL);
    } else {
        terms.x = unc_reduce_load(job, x_buffer, block->at[X], block->step[X], block->count);
        if (block->at[Z]) {
            terms.z = unc_reduce_load(job, z_buffer, block->at[Z], block->step[Z], block->count);
        }
    }
    if (job->across) {
        job->kernels->add_each_term(results->real, &terms, block->count);
    } else {
        results->real[block->row] += job->kernels->sum_terms(&terms, block->count);
    }
}

/* `greatest` stands in for the results of a walk across. */
static void fold_floats(const struct fold *fold, struct results *results, float *greatest,
                        const struct block *block) {
    const struct unc_reduce_job *job = fold->job;
    const float sign = (float)fold->sign;
    const int count = block->count;
    float buffer[BLOCK];
    const float *x = unc_reduce_load(job, buffer, block->at[X], block->step[X], count);
    const float *z = fold->term == SQUARE ? x : NULL;
    if (fold->term == MAGNITUDE || fold->term == NONZERO) {
        for (int i = 0; i < count; i++) {
            buffer[i] = fold->term == MAGNITUDE ? fabsf(x[i]) : (float)(x[i] != 0);
        }
        x = buffer;
    }

    if (fold->term == POWER) {
        for (int i = 0; i < count; i++) {
            results->real[job->across ? i : block->row] += pow(fabsf(x[i]), job->reduce->scalar);
        }
    } else if (fold->adds && job->across) {
        job->kernels->add_each(results->real, x, z, count);
    } else if (fold->adds) {
        results->real[block->row] += job->kernels->sum(x, z, count);
    } else if (job->across) {
        job->kernels->raise_each(greatest, x, sign, count, fold->places ? results->place : NULL,
                                 block->place);
    } else {
        const float best = job->kernels->greatest(x, sign, count);
        const bool wanted = fold->places && beats(best, results->real[block->row]);
        take_real(fold, results, block->row, best,
                  block->place + (wanted ? job->kernels->find(x, best * sign, count) : 0));
    }
}

static void prefetch_next_place(const struct unc_reduce_job *job, const struct block *block,
                                int operand) {
    const int64_t ahead = unc_reduce_place_step(job, operand), step = block->step[operand];
    if (block->at[operand] && step == job->size[operand] && ahead >= PAGE / 2) {
        for (int64_t at_byte = 0; at_byte < block->count * step; at_byte += LINE) {
            __builtin_prefetch((void *)((uintptr_t)block->at[operand] + ahead + at_byte), 0, 2);
        }
    }
}

static void fold_block(const struct fold *fold, struct results *results, float *greatest,
                       const struct block *block) {
    if (fold->job->across) {
        prefetch_next_place(fold->job, block, X);
        prefetch_next_place(fold->job, block, Z);
    }
    if (fold->term == GENERAL) {
        fold_terms(fold, results, block);
    } else if (fold->job->floats) {
        fold_floats(fold, results, greatest, block);
    } else {
        fold_wholes(fold, results, block);
    }
}

/* Folds places [first, end) of `rows` rows, which take turns; or of every row if the walk is
 * across. */
static void fold_places(const struct fold *fold, const struct unc_reduce_tile *tile, int row,
                        int rows, int64_t first, int64_t end, struct results *results,
                        float *greatest) {
    const struct unc_reduce_job *job = fold->job;
    const int operands = fold->term == GENERAL ? OPERANDS : X + 1;
    struct block block = {0};
    int64_t row_step[OPERANDS];
    for (int i = X; i < operands; i++) {
        row_step[i] = unc_reduce_row_step(job, i);
        block.step[i] = job->across ? row_step[i] : unc_reduce_place_step(job, i);
    }
    for (block.place = first; block.place < end; block.place += job->across ? 1 : block.count) {
        int64_t at[OPERANDS];
        int64_t run = unc_space_place(&job->reduce->row, block.place, operands, at);
        run = unc_min(unc_min(run, end - block.place), BLOCK);
        block.count = job->across ? tile->width : (int)run;
        for (block.row = row; block.row < row + rows; block.row++) {
            for (int i = X; i < operands; i++) {
                if (tile->data[i]) {
                    block.at[i] = tile->data[i] + block.row * row_step[i] + at[i] * job->size[i];
                }
            }
            fold_block(fold, results, greatest, &block);
        }
    }
}

/* As fold_places, for plain sums of dense floats, which the kernels take many lines at a time. */
static void add_places(const struct unc_reduce_job *job, const struct unc_reduce_tile *tile,
                       int64_t first, int64_t end, double *sums) {
    for (int64_t place = first, run; place < end; place += run) {
        int64_t at[X + 1];
        run = unc_min(unc_space_place(&job->reduce->row, place, X + 1, at), end - place);
        struct unc_reduce_lines lines = {job->reduce->in_type, tile->data[X] + at[X] * job->size[X],
                                         tile->width, unc_reduce_row_step(job, X), run};
        if (job->across) {
            lines.lines = run;
            lines.pitch = unc_reduce_place_step(job, X);
            lines.count = tile->width;
        }
        (job->across ? job->kernels->add_lines : job->kernels->sum_lines)(sums, &lines);
    }
}

static void fold_part(const struct fold *fold, const struct unc_reduce_tile *tile, int64_t part,
                      struct results *results) {
    const struct unc_reduce_job *job = fold->job;
    const int64_t first = part * fold->part_length;
    const int64_t end = unc_min(first + fold->part_length, job->length);
    const int as_floats = job->across && job->floats && !fold->adds ? tile->width : 0;
    float greatest[BLOCK];
    const int64_t step = job->across ? unc_reduce_row_step(job, X) : unc_reduce_place_step(job, X);
    if (job->floats && fold->adds && fold->term == PLAIN && step == job->size[X]) {
        memset(results->real, 0, (size_t)unc_round_up(tile->width, WIDEST_VECTOR) * sizeof(double));
        add_places(job, tile, first, end, results->real);
        return;
    }
    clear(fold, results, tile->width);
    for (int row = 0; row < as_floats; row++) {
        greatest[row] = -INFINITY;
    }
    /* Rows whose runs lie between each other's, as an image's channels do, take turns. */
    const struct unc_reduce *reduce = job->reduce;
    const bool interleaved =
        llabs(unc_space_last_stride(&reduce->rows, X)) < llabs(reduce->row.stride[X][0]);
    const int rows = !job->across && interleaved ? tile->width : 1;
    for (int row = 0; row < (job->across ? 1 : tile->width); row += rows) {
        fold_places(fold, tile, row, rows, first, end, results, greatest);
    }
    for (int row = 0; row < as_floats; row++) {
        results->real[row] = greatest[row];
    }
}

static void finish(const struct fold *fold, const struct unc_reduce_tile *tile,
                   struct results *results) {
    const struct unc_reduce_job *job = fold->job;
    const double scalar = job->reduce->scalar;
    const int64_t step = unc_reduce_row_step(job, Y);
    if (fold->places || !job->floats) {
        for (int row = 0; fold->sign < 0 && row < tile->width; row++) {
            results->whole[row] = ~results->whole[row];
        }
        for (int row = 0; job->reduce->out_type == UNC_F64 && row < tile->width; row++) {
            results->whole[row] = unc_reduce_key(results->whole[row]);
        }
        unc_reduce_store_whole(job->size[Y], tile->data[Y], step,
                               fold->places ? results->place : results->whole, tile->width);
        return;
    }
    double *real = results->real;
    const double divisor = job->reduce->function == UNC_REDUCE_SUM ? scalar : fold->sign;
    for (int row = 0; divisor != 1 && row < tile->width; row++) {
        real[row] /= divisor;
    }
    for (int row = 0; (fold->term == SQUARE || fold->term == POWER) && row < tile->width; row++) {
        real[row] = fold->term == SQUARE ? sqrt(real[row]) : pow(real[row], 1 / scalar);
    }
    unc_reduce_store(job, tile->data[Y], step, real, tile->width);
}

static void fold_tiles(void *argument, int64_t chunk) {
    const struct fold *fold = argument;
    const int64_t end = unc_min((chunk + 1) * fold->tiles_in_chunk, fold->job->tiles);
    struct results results;
    for (int64_t number = chunk * fold->tiles_in_chunk; number < end; number++) {
        const struct unc_reduce_tile tile = unc_reduce_tile(fold->job, number);
        fold_part(fold, &tile, 0, &results);
        finish(fold, &tile, &results);
    }
}

static void fold_piece(void *argument, int64_t piece) {
    const struct fold *fold = argument;
    const struct unc_reduce_tile tile = unc_reduce_tile(fold->job, piece / fold->parts);
    struct partial *partials = fold->partials + piece * fold->job->width;
    struct results results;
    fold_part(fold, &tile, piece % fold->parts, &results);
    for (int row = 0; row < tile.width; row++) {
        partials[row] = (struct partial){.whole = results.whole[row],
                                         .place = fold->places ? results.place[row] : 0};
    }
}

static void merge_pieces(void *argument, int64_t number) {
    const struct fold *fold = argument;
    const struct unc_reduce_tile tile = unc_reduce_tile(fold->job, number);
    struct results results;
    clear(fold, &results, tile.width);
    for (int64_t piece = number * fold->parts; piece < (number + 1) * fold->parts; piece++) {
        const struct partial *partials = fold->partials + piece * fold->job->width;
        for (int row = 0; row < tile.width; row++) {
            if (fold->job->floats) {
                take_real(fold, &results, row, partials[row].real, partials[row].place);
            } else {
                take_whole(fold, &results, row, partials[row].whole, partials[row].place);
            }
        }
    }
    finish(fold, &tile, &results);
}

static struct fold fold_of(const struct unc_reduce_job *job) {
    const enum unc_reduce_function function = job->reduce->function;
    if (function == UNC_REDUCE_NORM) {
        const double order = job->reduce->scalar;
        const enum term term = order == 2                   ? SQUARE
                               : order == 1 || isinf(order) ? MAGNITUDE
                               : order == 0                 ? NONZERO
                                                            : POWER;
        return (struct fold){
            .job = job, .term = term, .adds = !isinf(order), .sign = order == -INFINITY ? -1 : 1};
    }
    const bool adds = function < UNC_REDUCE_NORM;
    const bool general = function != UNC_REDUCE_SUM || job->reduce->in_type == UNC_F64;
    return (struct fold){
        .job = job,
        .term = adds && general ? GENERAL : PLAIN,
        .adds = adds,
        .places = function == UNC_REDUCE_ARGMAX || function == UNC_REDUCE_ARGMIN,
        .sign = function == UNC_REDUCE_MIN || function == UNC_REDUCE_ARGMIN ? -1 : 1,
    };
}

unc_status unc_reduce_fold(struct unc_reduce_job *job) {
    struct fold fold = fold_of(job);
    unc_reduce_cut(job, job->across ? BLOCK : UNC_REDUCE_CHUNK / job->length);
    const int64_t places_in_chunk = UNC_REDUCE_CHUNK / job->width;
    const int64_t shortest = unc_max(places_in_chunk, PART_PLACES);
    /* A walk along cuts a row by its length alone, so that the batch changes none of its bits. */
    fold.parts = job->across ? unc_min(PIECES / job->tiles, job->length / shortest)
                             : unc_min(PIECES, job->length / UNC_REDUCE_CHUNK);
    if (fold.parts <= 1) {
        fold.part_length = job->length;
        fold.tiles_in_chunk = unc_max(places_in_chunk / job->length, 1);
        unc_pool_for(unc_divide_up(job->tiles, fold.tiles_in_chunk), fold_tiles, &fold);
        return UNC_OK;
    }
    /* Whole blocks along a row keep each part as aligned as the row. */
    const int64_t grain = job->across ? 1 : BLOCK;
    fold.part_length = unc_round_up(unc_divide_up(job->length, fold.parts), grain);
    fold.parts = unc_divide_up(job->length, fold.part_length);
    fold.partials = unc_thread_memory(UNC_FOR_LOOP,
                                      job->tiles * fold.parts * job->width * sizeof *fold.partials);
    if (!fold.partials) {
        return UNC_NO_MEMORY;
    }
    unc_pool_for(job->tiles * fold.parts, fold_piece, &fold);
    unc_pool_for(job->tiles, merge_pieces, &fold);
    return UNC_OK;
}
