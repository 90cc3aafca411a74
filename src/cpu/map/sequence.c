/* A sequence is made in blocks of doubles or i64, and copied from there to its type and place. */
#include "cpu/map/sequence.h"

#include "base/arithmetic.h"
#include "cpu/cpu.h"
#include "pool/pool.h"

enum { BLOCK = 1024, CHUNK = 16 * BLOCK }; /* elements */

struct job {
    const struct unc_map *map;
    char *data;
};

static void run_block(const struct job *job, int64_t first, int count) {
    const struct unc_map *map = job->map;
    const union unc_map_constant start = map->constant[0];
    const union unc_map_constant step = map->constant[1];
    union {
        float floats[BLOCK];
        double doubles[BLOCK];
        uint64_t integers[BLOCK];
    } block;
    unc_dtype type = map->whole ? UNC_I64 : map->out_type == UNC_F32 ? UNC_F32 : UNC_F64;
    for (int i = 0; i < count; i++) {
        if (type == UNC_I64) {
            block.integers[i] = start.bits + step.bits * (uint64_t)(first + i);
        } else if (type == UNC_F32) {
            block.floats[i] = (float)(start.real + step.real * ((double)first + i));
        } else {
            block.doubles[i] = start.real + step.real * ((double)first + i);
        }
    }
    const int64_t stride = map->space.stride[0][0];
    const struct unc_map copy = {.function = UNC_MAP_COPY,
                                 .out_type = map->out_type,
                                 .in_type = type,
                                 .space = {1, 2, {count}, {{stride}, {1}}}};
    unc_cpu_map(&copy, (void *[UNC_SPACE_OPERANDS]){
                           job->data + first * stride * unc_dtype_size(map->out_type), &block});
}

static void run_chunk(void *argument, int64_t chunk) {
    const struct job *job = argument;
    int64_t end = unc_min((chunk + 1) * CHUNK, job->map->space.shape[0]);
    for (int64_t first = chunk * CHUNK; first < end; first += BLOCK) {
        run_block(job, first, (int)unc_min(BLOCK, end - first));
    }
}

void unc_map_sequence(const struct unc_map *map, void *data) {
    struct job job = {map, data};
    unc_pool_for(unc_divide_up(map->space.shape[0], CHUNK), run_chunk, &job);
}
