// Attention, in f32 and without tensor cores. This code has not run on a GPU.
//
// A row is one query of one head, and the rows that share a key head are numbered query by query.
// A block takes a few of them through the keys, as many at a time as it has threads. Each thread
// scores one key for all the rows; a team for each row turns scores into weights; and each thread
// adds up some elements of the values for all the rows. With too few blocks to fill a GPU, as in
// decoding, the keys are cut into parts that a second kernel joins. Cuts depend on shapes alone.
#include <algorithm>
#include <cfloat>

#include "cuda/kernels/families.h"
#include "cuda/kernels/fault.h"
#include "cuda/kernels/team.h"

#include "prim/formula/decay.h"

namespace {

constexpr int threads = 128, most_rows = 8, team = threads / most_rows;

// For the rows' queries and running values: all eight rows up to a head size of 256.
constexpr int room_floats = 4096;
static_assert(room_floats >= 2 * UNC_ATTENTION_HEAD_LIMIT);

constexpr int64_t enough_blocks = 512, least_part_keys = 2 * threads;

struct Job {
    unc_attention attention;
    char *data[UNC_ATTENTION_OPERANDS];
    int key_size, value_size, size;
    bool packed; // each key is whole aligned packs
    int rows;    // of a block
    int64_t per_head, tiles, parts, part_keys;
    float *tallies; // by tile, part and row: the top, the sum and the values; null for one part
    unc_gpu_fault *fault;
};

// The rows of one block.
struct Tile {
    const Job &job;
    int64_t sequence, key_head, first;
    int count;

    __device__ Tile(const Job &job, int64_t index)
        : job(job), sequence(index / job.per_head / job.attention.key_heads),
          key_head(index / job.per_head % job.attention.key_heads),
          first(index % job.per_head * job.rows) {
        const int64_t left = job.attention.queries * job.attention.group - first;
        count = left < job.rows ? static_cast<int>(left) : job.rows;
    }

    __device__ int64_t query_of(int row) const { return (first + row) / job.attention.group; }

    __device__ char *row_in(int operand, int row) const {
        const unc_attention_steps &step = job.attention.step[operand];
        const int64_t query = query_of(row);
        const int64_t head = (key_head - query) * job.attention.group + first + row;
        return job.data[operand] + (sequence * step.batch + head * step.head + query * step.row);
    }

    __device__ const char *key_in(int operand, int64_t page, int64_t place) const {
        const unc_attention_steps &step = job.attention.step[operand];
        return job.data[operand] + (page * step.batch + key_head * step.head + place * step.row);
    }

    // Element `index` of a row's result.
    __device__ void finish(int row, int index, float top, float sum, float value) const {
        store(job.size, row_in(UNC_ATTENTION_OUT, row) + index * job.size,
              narrow(job.attention.type, value / (sum == 0 ? 1 : sum)));
        if (index == 0 && job.data[UNC_ATTENTION_LSE]) {
            *reinterpret_cast<float *>(row_in(UNC_ATTENTION_LSE, row)) = top + logf(sum);
        }
    }
};

struct Shared {
    float room[room_floats];
    float weight[most_rows][threads]; // scores at first
    uint8_t seen[threads];            // of each key, a bit for each row
    const char *value[threads];
    float top[most_rows], sum[most_rows], fade[most_rows];
    int64_t query[most_rows];
    const char *bias[most_rows], *mask[most_rows];
};

DEVICE_INLINE float number_at(unc_dtype type, const char *from) {
    const Bits bits = load(size_of(type), from);
    return size_of(type) == 1 ? static_cast<float>(bits) : widen(type, bits);
}

DEVICE_INLINE float decay(float x) {
    return formula_decay({x}).value;
}

// What is added to a row's score for a key, or -inf if the key is hidden.
DEVICE_INLINE float bias_of(const Job &job, const Shared &shared, int row, int64_t key) {
    const unc_attention &attention = job.attention;
    const int64_t ahead = key - shared.query[row];
    if (ahead < attention.first || ahead > attention.last ||
        (shared.mask[row] &&
         number_at(attention.mask_type,
                   shared.mask[row] + key * attention.step[UNC_ATTENTION_MASK].column) != 0)) {
        return -INFINITY;
    }
    return shared.bias[row]
               ? number_at(attention.bias_type,
                           shared.bias[row] + key * attention.step[UNC_ATTENTION_BIAS].column)
               : 0;
}

// Gives false, and raises the fault, if the key's entry names no page.
DEVICE_INLINE bool locate(const Tile &tile, int64_t key, int64_t &page, int64_t &place) {
    const Job &job = tile.job;
    const unc_attention &attention = job.attention;
    page = tile.sequence;
    place = key;
    if (const char *table = job.data[UNC_ATTENTION_TABLE]) {
        const unc_attention_steps &step = attention.step[UNC_ATTENTION_TABLE];
        page = *reinterpret_cast<const int32_t *>(
            table + (page * step.batch + key / attention.page_size * step.column));
        place = key % attention.page_size;
        if (page < 0 || page >= attention.pages) {
            raise_fault(job.fault, attention.table_name, page, attention.pages);
            return false;
        }
    }
    return true;
}

DEVICE_INLINE void multiply(const Tile &tile, const Shared &shared, const char *key,
                            float (&sums)[most_rows]) {
    const Job &job = tile.job;
    auto add = [&](int index, Bits bits) {
        const float element = widen(job.attention.type, bits);
#pragma unroll
        for (int row = 0; row < most_rows; row++) {
            if (row < tile.count) {
                sums[row] = fmaf(shared.room[row * job.key_size + index], element, sums[row]);
            }
        }
    };
    for (int index = 0; job.packed && index < job.key_size; index += pack_bytes / 2) {
        const Pack pack = load_pack(key + 2 * index);
#pragma unroll
        for (int e = 0; e < pack_bytes / 2; e++) {
            add(index + e, pack.get(2, e));
        }
    }
#pragma unroll 1
    for (int index = 0; !job.packed && index < job.key_size; index++) {
        add(index, load(job.size, key + index * job.size));
    }
}

// This thread's key, which is read only if some row sees it.
DEVICE_INLINE void score(const Tile &tile, Shared &shared, int64_t key, bool in_range) {
    int64_t page = 0, place = 0;
    const bool found = in_range && locate(tile, key, page, place);
    unsigned seen = 0;
#pragma unroll 1
    for (int row = 0; row < tile.count; row++) {
        const float bias = found ? bias_of(tile.job, shared, row, key) : -INFINITY;
        shared.weight[row][threadIdx.x] = bias;
        seen |= unsigned{bias != -INFINITY} << row;
    }
    shared.seen[threadIdx.x] = seen;
    if (!seen) {
        return;
    }
    shared.value[threadIdx.x] = tile.key_in(UNC_ATTENTION_VALUE, page, place);
    float sums[most_rows] = {};
    multiply(tile, shared, tile.key_in(UNC_ATTENTION_KEY, page, place), sums);
#pragma unroll
    for (int row = 0; row < most_rows; row++) {
        if (seen >> row & 1) {
            shared.weight[row][threadIdx.x] += sums[row];
        }
    }
}

DEVICE_INLINE void weigh(const Tile &tile, Shared &shared) {
    const int row = static_cast<int>(threadIdx.x / team), keys = row < tile.count ? threads : 0;
    const int member = static_cast<int>(threadIdx.x % team);
    float *weight = shared.weight[row];
    const float old_top = shared.top[row];
    float top = old_top, sum = 0;
    for (int j = member; j < keys; j += team) {
        top = fmaxf(top, weight[j]);
    }
    top = fold_lanes(top, team, Larger());
    for (int j = member; j < keys; j += team) {
        sum += weight[j] = decay(weight[j] - top);
    }
    sum = fold_lanes(sum, team, Plus());
    if (member == 0) {
        shared.top[row] = top;
        shared.fade[row] = decay(old_top - top);
        shared.sum[row] = fmaf(shared.sum[row], shared.fade[row], sum);
    }
}

DEVICE_INLINE void blend(const Tile &tile, const Shared &shared, float *values) {
    const Job &job = tile.job;
    for (int index = static_cast<int>(threadIdx.x); index < job.value_size; index += threads) {
        float sums[most_rows] = {};
        for (int j = 0; j < threads; j++) {
            const unsigned seen = shared.seen[j];
            if (!seen) {
                continue;
            }
            const float element =
                widen(job.attention.type, load(job.size, shared.value[j] + index * job.size));
#pragma unroll
            for (int row = 0; row < most_rows; row++) {
                if (seen >> row & 1) {
                    sums[row] = fmaf(shared.weight[row][j], element, sums[row]);
                }
            }
        }
#pragma unroll
        for (int row = 0; row < most_rows; row++) {
            if (row < tile.count) {
                float &value = values[row * job.value_size + index];
                value = fmaf(value, shared.fade[row], sums[row]);
            }
        }
    }
}

DEVICE_INLINE void begin(const Tile &tile, Shared &shared, float *values) {
    const Job &job = tile.job;
    const auto self = static_cast<int>(threadIdx.x);
    for (int i = self; i < tile.count * job.key_size; i += threads) {
        const char *query = tile.row_in(UNC_ATTENTION_QUERY, i / job.key_size);
        shared.room[i] =
            job.attention.scale *
            widen(job.attention.type, load(job.size, query + i % job.key_size * job.size));
    }
    for (int i = self; i < tile.count * job.value_size; i += threads) {
        values[i] = 0;
    }
    if (self < most_rows) {
        shared.top[self] = -FLT_MAX; // finite, so that differences from it are never NaN
        shared.sum[self] = 0;
    }
    if (self < tile.count) {
        shared.query[self] = tile.query_of(self);
        shared.bias[self] =
            job.data[UNC_ATTENTION_BIAS] ? tile.row_in(UNC_ATTENTION_BIAS, self) : nullptr;
        shared.mask[self] =
            job.data[UNC_ATTENTION_MASK] ? tile.row_in(UNC_ATTENTION_MASK, self) : nullptr;
    }
}

DEVICE_INLINE float *tally_of(const Job &job, int64_t tile, int64_t part, int row) {
    return job.tallies + ((tile * job.parts + part) * job.rows + row) * (2 + job.value_size);
}

__global__ void __launch_bounds__(threads) attend(const __grid_constant__ Job job) {
    __shared__ Shared shared;
    const int64_t number = blockIdx.x / job.parts, part = blockIdx.x % job.parts;
    const Tile tile(job, number);
    float *values = shared.room + job.rows * job.key_size;
    begin(tile, shared, values);
    __syncthreads();

    const int64_t lowest = tile.query_of(0) + job.attention.first;
    const int64_t first = (lowest > 0 ? lowest : 0) + part * job.part_keys;
    int64_t end = tile.query_of(tile.count - 1) + job.attention.last + 1;
    end = end < job.attention.keys ? end : job.attention.keys;
    end = end < first + job.part_keys ? end : first + job.part_keys;
    for (int64_t start = first; start < end; start += threads) {
        score(tile, shared, start + threadIdx.x, start + threadIdx.x < end);
        __syncthreads();
        weigh(tile, shared);
        __syncthreads();
        blend(tile, shared, values);
        __syncthreads();
    }

    for (int i = static_cast<int>(threadIdx.x); i < tile.count * job.value_size; i += threads) {
        const int row = i / job.value_size, index = i % job.value_size;
        if (!job.tallies) {
            tile.finish(row, index, shared.top[row], shared.sum[row], values[i]);
            continue;
        }
        float *tally = tally_of(job, number, part, row);
        tally[2 + index] = values[i];
        if (index == 0) {
            tally[0] = shared.top[row];
            tally[1] = shared.sum[row];
        }
    }
}

__global__ void __launch_bounds__(threads) join_parts(const __grid_constant__ Job job) {
    const Tile tile(job, blockIdx.x);
    for (int i = static_cast<int>(threadIdx.x); i < tile.count * job.value_size; i += threads) {
        const int row = i / job.value_size, index = i % job.value_size;
        float top = -FLT_MAX, sum = 0, value = 0;
        for (int64_t part = 0; part < job.parts; part++) {
            top = fmaxf(top, tally_of(job, blockIdx.x, part, row)[0]);
        }
        for (int64_t part = 0; part < job.parts; part++) {
            const float *tally = tally_of(job, blockIdx.x, part, row);
            const float fade = decay(tally[0] - top);
            sum = fmaf(tally[1], fade, sum);
            value = fmaf(tally[2 + index], fade, value);
        }
        tile.finish(row, index, top, sum, value);
    }
}

Job job_of(const unc_attention &attention) {
    Job job = {};
    job.attention = attention;
    job.key_size = static_cast<int>(attention.key_size);
    job.value_size = static_cast<int>(attention.value_size);
    job.size = size_of(attention.type);
    job.rows = std::min(most_rows, room_floats / (job.key_size + job.value_size));
    job.per_head = divide_up(attention.queries * attention.group, job.rows);
    job.tiles = job.per_head * attention.key_heads * attention.batch;
    const int64_t reach =
        std::max<int64_t>(std::min(attention.keys, attention.last - attention.first + job.rows), 1);
    const int64_t part_keys = divide_up(reach, divide_up(enough_blocks, job.tiles));
    job.part_keys = divide_up(std::max(part_keys, least_part_keys), threads) * threads;
    job.parts = divide_up(reach, job.part_keys);
    return job;
}

} // namespace

bool supports(const unc_attention &) {
    return true;
}

size_t scratch_bytes(const unc_attention &attention, const unc_gpu &) {
    const Job job = job_of(attention);
    return job.parts > 1 ? job.tiles * job.parts * job.rows * (2 + job.value_size) * sizeof(float)
                         : 0;
}

cudaError_t enqueue(const unc_attention &attention, const gpu_work &work) {
    Job job = job_of(attention);
    for (int i = 0; i < UNC_ATTENTION_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    const unc_attention_steps &step = attention.step[UNC_ATTENTION_KEY];
    job.packed = job.size == 2 && is_aligned(job.data[UNC_ATTENTION_KEY]) &&
                 (step.batch | step.head | step.row | 2 * attention.key_size) % pack_bytes == 0;
    job.tallies = job.parts > 1 ? static_cast<float *>(work.scratch) : nullptr;
    job.fault = work.gpu.fault;
    const cudaError_t error = launch(attend, job.tiles * job.parts, threads, job, work.stream);
    return error == cudaSuccess && job.tallies
               ? launch(join_parts, job.tiles, threads, job, work.stream)
               : error;
}
