#include "cpu/pooling/scatter.h"

#include <string.h>

#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "cpu/reduce/kernels.h"
#include "pool/memory.h"
#include "pool/pool.h"

enum { RESULT = UNC_POOLING_RESULT, SOURCE = UNC_POOLING_SOURCE, PLACES = UNC_POOLING_PLACES };
enum { IMAGE, CHANNEL, ROW = 3, COLUMN };

/* A plane's sums fit the second-level cache, and the square of its pixels fits 32 bits. */
enum { MOST_PIXELS = 1 << 16, CHUNK_PIXELS = 1 << 15 };

struct job {
    const struct unc_pooling *pooling;
    void *const *data;
    int64_t planes, chunk_planes;
    atomic_bool out_of_memory; /* relaxed, and read after the loop */
};

bool unc_scatter_suits(const struct unc_pooling *pooling) {
    const struct unc_pooling_window *window = pooling->window;
    return pooling->function == UNC_POOLING_MAX_GRADIENT && pooling->type == UNC_F32 &&
           !pooling->adaptive && window[0].pixels == 1 && window[0].positions == 1 &&
           window[0].before == 0 && window[1].dilation == 1 && window[2].dilation == 1 &&
           window[1].pixels * window[2].pixels <= MOST_PIXELS &&
           pooling->stride[RESULT][COLUMN] == 1 && pooling->stride[RESULT][ROW] == window[2].pixels;
}

static char *plane_of(const struct job *job, int operand, int64_t plane) {
    const int64_t *stride = job->pooling->stride[operand], channels = job->pooling->channels;
    return (char *)job->data[operand] +
           4 * (plane / channels * stride[IMAGE] + plane % channels * stride[CHANNEL]);
}

static void add_plane(double *sums, const struct unc_pooling *pooling, const float *source,
                      const char *places) {
    const struct unc_pooling_window down = pooling->window[1], across = pooling->window[2];
    const int64_t *of_source = pooling->stride[SOURCE], *of_places = pooling->stride[PLACES];
    const uint64_t pixels = down.pixels * across.pixels;
    const uint64_t reciprocal = UINT32_MAX / (uint64_t)across.pixels + 1;
    for (int64_t y = 0; y < down.positions; y++) {
        const int64_t top = y * down.stride - down.before;
        for (int64_t x = 0, left = -across.before; x < across.positions;
             x++, left += across.stride) {
            uint32_t place;
            memcpy(&place, places + 4 * (y * of_places[ROW] + x * of_places[COLUMN]), sizeof place);
            const uint64_t row = place * reciprocal >> 32, column = place - row * across.pixels;
            if (place < pixels && row - top < (uint64_t)down.size &&
                column - left < (uint64_t)across.size) {
                sums[place] += source[y * of_source[ROW] + x * of_source[COLUMN]];
            }
        }
    }
}

static void run_chunk(void *argument, int64_t chunk) {
    struct job *job = argument;
    const int64_t pixels = job->pooling->window[1].pixels * job->pooling->window[2].pixels;
    double *sums = unc_thread_memory(UNC_FOR_CHUNK, (size_t)pixels * sizeof *sums);
    if (!sums) {
        atomic_store_explicit(&job->out_of_memory, true, memory_order_relaxed);
        return;
    }
    const int64_t end = unc_min((chunk + 1) * job->chunk_planes, job->planes);
    for (int64_t plane = chunk * job->chunk_planes; plane < end; plane++) {
        memset(sums, 0, (size_t)pixels * sizeof *sums);
        add_plane(sums, job->pooling, (const float *)plane_of(job, SOURCE, plane),
                  plane_of(job, PLACES, plane));
        UNC_ISA_PICK(unc_cpu_isa(), unc_reduce_kernels)
            ->narrow(UNC_F32, plane_of(job, RESULT, plane), sums, (int)pixels);
    }
}

unc_status unc_scatter_maxima(const struct unc_pooling *pooling, void *const *data) {
    const int64_t pixels = pooling->window[1].pixels * pooling->window[2].pixels;
    struct job job = {pooling, data, pooling->images * pooling->channels,
                      .chunk_planes = unc_divide_up(CHUNK_PIXELS, pixels)};
    unc_pool_for(unc_divide_up(job.planes, job.chunk_planes), run_chunk, &job);
    return job.out_of_memory ? unc_fail(UNC_NO_MEMORY, "the host has no memory for a plane's sums")
                             : UNC_OK;
}
