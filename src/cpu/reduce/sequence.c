/* Running sums and the triangular solve, in which each place of a row needs those before it. Only
 * rows are shared among threads. A block is read whole before it is written, so Y may be X. */
#include <string.h>

#include "cpu/reduce/sequence.h"
#include "pool/pool.h"

enum { Y = UNC_REDUCE_Y, X = UNC_REDUCE_X, Z = UNC_REDUCE_Z, BLOCK = UNC_REDUCE_BLOCK };

/* Rows in a tile that is walked across: few enough to leave tiles for other threads. */
enum { SCAN_WIDTH = 256, SOLVE_WIDTH = 64 };

union sums {
    double real[BLOCK];
    int64_t whole[BLOCK];
};

static int64_t wrapping_sum(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Four terms are added among themselves first, so that only one addition in four waits for another.
 * Gives the last sum. */
static double scan_floats(double *sums, const float *terms, int count, double sum) {
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        double own = terms[i];
        for (int k = 0; k < 3; own += terms[i + ++k]) {
            sums[i + k] = sum + own;
        }
        sums[i + 3] = sum += own;
    }
    for (; i < count; i++) {
        sums[i] = sum += terms[i];
    }
    return sum;
}

static void scan_along(const struct unc_reduce_job *job, char *y, const char *x) {
    const int64_t y_step = unc_reduce_place_step(job, Y);
    const int64_t x_step = unc_reduce_place_step(job, X);
    double real = 0;
    int64_t whole = 0;
    union sums sums;
    float buffer[BLOCK];
    for (int64_t place = 0; place < job->length; place += BLOCK) {
        const int count = (int)unc_min(job->length - place, BLOCK);
        if (job->reduce->in_type == UNC_F64) {
            for (int i = 0; i < count; i++) {
                sums.real[i] = real += *(const double *)(x + (place + i) * x_step);
            }
            unc_reduce_store(job, y + place * y_step, y_step, sums.real, count);
        } else if (job->floats) {
            const float *terms = unc_reduce_load(job, buffer, x + place * x_step, x_step, count);
            real = scan_floats(sums.real, terms, count, real);
            unc_reduce_store(job, y + place * y_step, y_step, sums.real, count);
        } else {
            unc_reduce_load_whole(job, sums.whole, x + place * x_step, x_step, count);
            for (int i = 0; i < count; i++) {
                sums.whole[i] = whole = wrapping_sum(whole, sums.whole[i]);
            }
            unc_reduce_store_whole(job->size[Y], y + place * y_step, y_step, sums.whole, count);
        }
    }
}

static void scan_across(const struct unc_reduce_job *job, const struct unc_reduce_tile *tile) {
    const int64_t y_step = unc_reduce_row_step(job, Y);
    const int64_t x_step = unc_reduce_row_step(job, X);
    union sums sums;
    memset(&sums, 0, tile->width * sizeof *sums.real);
    for (int64_t place = 0; place < job->length; place++) {
        char *y = tile->data[Y] + place * unc_reduce_place_step(job, Y);
        const char *x = tile->data[X] + place * unc_reduce_place_step(job, X);
        if (job->reduce->in_type == UNC_F64) {
            for (int i = 0; i < tile->width; i++) {
                sums.real[i] += *(const double *)(x + i * x_step);
            }
            unc_reduce_store(job, y, y_step, sums.real, tile->width);
        } else if (job->floats) {
            float buffer[SCAN_WIDTH];
            const float *terms = unc_reduce_load(job, buffer, x, x_step, tile->width);
            job->kernels->add_each(sums.real, terms, NULL, tile->width);
            unc_reduce_store(job, y, y_step, sums.real, tile->width);
        } else {
            int64_t terms[SCAN_WIDTH];
            unc_reduce_load_whole(job, terms, x, x_step, tile->width);
            for (int i = 0; i < tile->width; i++) {
                sums.whole[i] = wrapping_sum(sums.whole[i], terms[i]);
            }
            unc_reduce_store_whole(job->size[Y], y, y_step, sums.whole, tile->width);
        }
    }
}

static void scan_tile(void *argument, int64_t number) {
    const struct unc_reduce_job *job = argument;
    const struct unc_reduce_tile tile = unc_reduce_tile(job, number);
    if (job->across) {
        scan_across(job, &tile);
        return;
    }
    for (int row = 0; row < tile.width; row++) {
        scan_along(job, tile.data[Y] + row * unc_reduce_row_step(job, Y),
                   tile.data[X] + row * unc_reduce_row_step(job, X));
    }
}

void unc_reduce_scan(struct unc_reduce_job *job) {
    unc_reduce_cut(job, job->across ? SCAN_WIDTH : UNC_REDUCE_CHUNK / job->length);
    unc_pool_for(job->tiles, scan_tile, job);
}

/* Adds Z[i,j] Y[j] for each j < i to the sum of each row. `z` is at Z[i,0] of the first. */
static void add_solved(const struct unc_reduce_job *job, const struct unc_reduce_tile *tile,
                       const char *z, int64_t i, double *sums) {
    const int64_t y_place = unc_reduce_place_step(job, Y);
    const int64_t z_place = unc_reduce_place_step(job, Z);
    const int64_t y_step = job->across ? unc_reduce_row_step(job, Y) : y_place;
    const int64_t z_step = job->across ? unc_reduce_row_step(job, Z) : z_place;
    float y_buffer[BLOCK];
    float z_buffer[BLOCK];
    for (int64_t j = 0; j < i; j += job->across ? 1 : BLOCK) {
        const int count = job->across ? tile->width : (int)unc_min(i - j, BLOCK);
        const float *ys =
            unc_reduce_load(job, y_buffer, tile->data[Y] + j * y_place, y_step, count);
        const float *zs = unc_reduce_load(job, z_buffer, z + j * z_place, z_step, count);
        if (job->across) {
            job->kernels->add_each(sums, ys, zs, count);
        } else {
            sums[0] += job->kernels->sum(ys, zs, count);
        }
    }
}

static void solve_tile(void *argument, int64_t number) {
    const struct unc_reduce_job *job = argument;
    const struct unc_reduce_tile tile = unc_reduce_tile(job, number);
    for (int64_t i = 0; i < job->length; i++) {
        const char *z = tile.data[Z] + i * job->reduce->matrix_stride * job->size[Z];
        const char *diagonal = z + i * unc_reduce_place_step(job, Z);
        char *y = tile.data[Y] + i * unc_reduce_place_step(job, Y);
        double sums[SOLVE_WIDTH] = {0};
        add_solved(job, &tile, z, i, sums);
        for (int row = 0; row < tile.width; row++) {
            float *result = (float *)(y + row * unc_reduce_row_step(job, Y));
            const float *divisor = (const float *)(diagonal + row * unc_reduce_row_step(job, Z));
            *result = (float)((*result - sums[row]) / (job->reduce->unit_diagonal ? 1 : *divisor));
        }
    }
}

void unc_reduce_solve(struct unc_reduce_job *job) {
    unc_reduce_cut(job, job->across ? SOLVE_WIDTH : 1);
    unc_pool_for(job->tiles, solve_tile, job);
}
