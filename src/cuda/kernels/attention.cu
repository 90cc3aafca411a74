// Attention, without tensor cores. It computes in f32 where f16 inputs keep everything within that
// range, and otherwise in f64.
//
// A row is one query of one head, and the rows that share a key head are numbered query by query.
// A block takes a few of them through the keys, as many at a time as it has threads. Each thread
// scores one key for all the rows; a team for each row turns scores into weights; and each thread
// adds up some elements of the values for all the rows. With too few blocks to fill a GPU, as in
// decoding, the keys are cut into parts that a second kernel joins. Cuts depend on shapes alone.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "cuda/kernels/families.h"
#include "cuda/kernels/fault.h"
#include "cuda/kernels/team.h"

#include "prim/formula/decay.h"

namespace {

constexpr int threads = 128, most_rows = 8, team = threads / most_rows;

// For the rows' queries and running values: all eight rows up to a head size of 256.
constexpr int room_elements = 4096;
static_assert(room_elements >= 2 * UNC_ATTENTION_HEAD_LIMIT);

constexpr int64_t enough_blocks = 512, least_part_keys = 2 * threads;

struct Job {
    unc_attention attention;
    char *data[UNC_ATTENTION_OPERANDS];
    int key_size, value_size, size;
    bool packed; // each key is whole aligned packs
    int rows;    // of a block
    int64_t per_head, tiles, parts, part_keys;
    void *partials; // by tile, part and row: the max, the sum and the values; null for one part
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
        const unc_attention_strides &stride = job.attention.stride[operand];
        const int64_t query = query_of(row);
        const int64_t head = (key_head - query) * job.attention.group + first + row;
        return job.data[operand] +
               (sequence * stride.batch + head * stride.head + query * stride.row);
    }

    __device__ const char *key_in(int operand, int64_t page, int64_t place) const {
        const unc_attention_strides &stride = job.attention.stride[operand];
        return job.data[operand] +
               (page * stride.batch + key_head * stride.head + place * stride.row);
    }

    __device__ void write_copies(int operand, int row, float value) const {
#pragma unroll 1
        for (int copy = 0; copy < UNC_ATTENTION_COPIES; copy++) {
            *reinterpret_cast<float *>(row_in(operand, row) +
                                       copy * job.attention.stride[operand].column) = value;
        }
    }

    // Element `index` of a row's result.
    template <class Real>
    __device__ void finish(int row, int index, Real max, Real sum, Real value) const {
        store(job.size,
              row_in(UNC_ATTENTION_OUT, row) +
                  index * job.attention.stride[UNC_ATTENTION_OUT].column,
              narrow(job.attention.type, value / (sum == 0 ? 1 : sum)));
        if (index == 0 && job.data[UNC_ATTENTION_LSE]) {
            *reinterpret_cast<float *>(row_in(UNC_ATTENTION_LSE, row)) =
                static_cast<float>(max + std::log(sum));
        }
        if (index == 0 && job.data[UNC_ATTENTION_MAX]) {
            write_copies(UNC_ATTENTION_MAX, row, sum == 0 ? -FLT_MAX : static_cast<float>(max));
            write_copies(UNC_ATTENTION_SUM, row, static_cast<float>(sum));
        }
    }
};

template <class Real> struct Shared {
    Real room[room_elements];
    Real weight[most_rows][threads]; // scores at first
    uint8_t seen[threads];           // of each key, a bit for each row
    const char *value[threads];
    Real max[most_rows], sum[most_rows], rescale[most_rows];
    int64_t query[most_rows];
    const char *bias[most_rows], *mask[most_rows];
};

DEVICE_INLINE float number_at(unc_dtype type, const char *from) {
    const Bits bits = load(size_of(type), from);
    return size_of(type) == 1 ? static_cast<float>(bits) : widen(type, bits);
}

// Both give 0 for the same differences, and a value with that weight counts as masked.
DEVICE_INLINE double weight_of(double difference) {
    return exp(difference);
}

DEVICE_INLINE float weight_of(float difference) {
    const float weight = formula_decay({difference}).value;
    return weight == 0 && difference > -745 ? FLT_MIN : weight;
}

// sum + weight value.
template <class Real> DEVICE_INLINE Real add_weighted(Real sum, Real weight, Real value) {
    return weight == 0 ? sum : std::fma(weight, value, sum);
}

// It is finite, so that differences from it are never NaN.
template <class Real> constexpr Real no_maximum = sizeof(Real) == 4 ? -FLT_MAX : -DBL_MAX;

// What is added to a row's score for a key, or -inf if the key is masked.
template <class Real>
DEVICE_INLINE Real bias_of(const Job &job, const Shared<Real> &shared, int row, int64_t key) {
    const unc_attention &attention = job.attention;
    const int64_t ahead = key - shared.query[row];
    if (ahead < attention.first || ahead > attention.last ||
        (shared.mask[row] &&
         number_at(attention.mask_type,
                   shared.mask[row] + key * attention.stride[UNC_ATTENTION_MASK].column) != 0)) {
        return -INFINITY;
    }
    const Real bias =
        shared.bias[row]
            ? number_at(attention.bias_type,
                        shared.bias[row] + key * attention.stride[UNC_ATTENTION_BIAS].column)
            : 0;
    return attention.scales_bias && bias != -INFINITY ? bias * static_cast<Real>(attention.scale)
                                                      : bias;
}

// Gives false, and raises the fault, if the key's entry names no page.
DEVICE_INLINE bool locate(const Tile &tile, int64_t key, int64_t &page, int64_t &place) {
    const Job &job = tile.job;
    const unc_attention &attention = job.attention;
    page = tile.sequence;
    place = key;
    if (const char *table = job.data[UNC_ATTENTION_TABLE]) {
        const unc_attention_strides &stride = attention.stride[UNC_ATTENTION_TABLE];
        page = *reinterpret_cast<const int32_t *>(
            table + (page * stride.batch + key / attention.page_size * stride.column));
        place = key % attention.page_size;
        if (page < 0 || page >= attention.pages) {
            raise_fault(job.fault, attention.table_name, page, attention.pages);
            return false;
        }
    }
    return true;
}

template <class Real>
DEVICE_INLINE void multiply(const Tile &tile, const Shared<Real> &shared, const char *key,
                            Real (&sums)[most_rows]) {
    const Job &job = tile.job;
    auto add = [&](int index, Bits bits) {
        const Real element = widen(job.attention.type, bits);
#pragma unroll
        for (int row = 0; row < most_rows; row++) {
            if (row < tile.count) {
                sums[row] = std::fma(shared.room[row * job.key_size + index], element, sums[row]);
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
        add(index, load(job.size, key + index * job.attention.stride[UNC_ATTENTION_KEY].column));
    }
}

// This thread's key, which is read only if some row sees it.
template <class Real>
DEVICE_INLINE void score(const Tile &tile, Shared<Real> &shared, int64_t key, bool in_range) {
    int64_t page = 0, place = 0;
    const bool found = in_range && locate(tile, key, page, place);
    unsigned seen = 0;
#pragma unroll 1
    for (int row = 0; row < tile.count; row++) {
        const Real bias = found ? bias_of(tile.job, shared, row, key) : -INFINITY;
        shared.weight[row][threadIdx.x] = bias;
        seen |= unsigned{bias != -INFINITY} << row;
    }
    shared.seen[threadIdx.x] = seen;
    if (!seen) {
        return;
    }
    shared.value[threadIdx.x] = tile.key_in(UNC_ATTENTION_VALUE, page, place);
    Real sums[most_rows] = {};
    multiply(tile, shared, tile.key_in(UNC_ATTENTION_KEY, page, place), sums);
#pragma unroll
    for (int row = 0; row < most_rows; row++) {
        if (seen >> row & 1) {
            shared.weight[row][threadIdx.x] += sums[row];
        }
    }
}

template <class Real> DEVICE_INLINE void softmax(const Tile &tile, Shared<Real> &shared) {
    const int row = static_cast<int>(threadIdx.x / team), keys = row < tile.count ? threads : 0;
    const int member = static_cast<int>(threadIdx.x % team);
    Real *weight = shared.weight[row];
    const Real old_max = shared.max[row];
    Real max = old_max, sum = 0;
    for (int j = member; j < keys; j += team) {
        max = std::fmax(max, weight[j]);
    }
    max = fold_lanes(max, team, [](Real a, Real b) { return std::fmax(a, b); });
    for (int j = member; j < keys; j += team) {
        sum += weight[j] = weight_of(weight[j] - max);
    }
    sum = fold_lanes(sum, team, Plus());
    if (member == 0) {
        shared.max[row] = max;
        shared.rescale[row] = weight_of(old_max - max);
        shared.sum[row] = std::fma(shared.sum[row], shared.rescale[row], sum);
    }
}

template <class Real>
DEVICE_INLINE void add_values(const Tile &tile, const Shared<Real> &shared, Real *values) {
    const Job &job = tile.job;
    for (int index = static_cast<int>(threadIdx.x); index < job.value_size; index += threads) {
        Real sums[most_rows] = {};
        for (int j = 0; j < threads; j++) {
            const unsigned seen = shared.seen[j];
            if (!seen) {
                continue;
            }
            const Real element =
                widen(job.attention.type,
                      load(job.size, shared.value[j] +
                                         index * job.attention.stride[UNC_ATTENTION_VALUE].column));
#pragma unroll
            for (int row = 0; row < most_rows; row++) {
                if (seen >> row & 1) {
                    sums[row] = add_weighted(sums[row], shared.weight[row][j], element);
                }
            }
        }
#pragma unroll
        for (int row = 0; row < most_rows; row++) {
            if (row < tile.count) {
                Real &value = values[row * job.value_size + index];
                value = add_weighted(sums[row], shared.rescale[row], value);
            }
        }
    }
}

template <class Real>
DEVICE_INLINE void begin(const Tile &tile, Shared<Real> &shared, Real *values) {
    const Job &job = tile.job;
    const auto self = static_cast<int>(threadIdx.x);
    for (int i = self; i < tile.count * job.key_size; i += threads) {
        const char *query = tile.row_in(UNC_ATTENTION_QUERY, i / job.key_size);
        shared.room[i] =
            static_cast<Real>(job.attention.scale) *
            widen(job.attention.type,
                  load(job.size, query + i % job.key_size *
                                             job.attention.stride[UNC_ATTENTION_QUERY].column));
    }
    for (int i = self; i < tile.count * job.value_size; i += threads) {
        values[i] = 0;
    }
    if (self < most_rows) {
        shared.max[self] = no_maximum<Real>;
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

template <class Real>
DEVICE_INLINE Real *partial_of(const Job &job, int64_t tile, int64_t part, int row) {
    return static_cast<Real *>(job.partials) +
           ((tile * job.parts + part) * job.rows + row) * (2 + job.value_size);
}

// Left to choose how many blocks share a multiprocessor, the compiler spills to fit one more.
template <class Real>
__global__ void __launch_bounds__(threads, sizeof(Real) == 4 ? 8 : 5)
    attend(const __grid_constant__ Job job) {
    __shared__ Shared<Real> shared;
    const int64_t number = blockIdx.x / job.parts, part = blockIdx.x % job.parts;
    const Tile tile(job, number);
    Real *values = shared.room + job.rows * job.key_size;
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
        softmax(tile, shared);
        __syncthreads();
        add_values(tile, shared, values);
        __syncthreads();
    }

    for (int i = static_cast<int>(threadIdx.x); i < tile.count * job.value_size; i += threads) {
        const int row = i / job.value_size, index = i % job.value_size;
        if (!job.partials) {
            tile.finish(row, index, shared.max[row], shared.sum[row], values[i]);
            continue;
        }
        Real *partial = partial_of<Real>(job, number, part, row);
        partial[2 + index] = values[i];
        if (index == 0) {
            partial[0] = shared.max[row];
            partial[1] = shared.sum[row];
        }
    }
}

template <class Real>
__global__ void __launch_bounds__(threads) join_parts(const __grid_constant__ Job job) {
    const Tile tile(job, blockIdx.x);
    for (int i = static_cast<int>(threadIdx.x); i < tile.count * job.value_size; i += threads) {
        const int row = i / job.value_size, index = i % job.value_size;
        Real max = no_maximum<Real>, sum = 0, value = 0;
        for (int64_t part = 0; part < job.parts; part++) {
            max = std::fmax(max, partial_of<Real>(job, blockIdx.x, part, row)[0]);
        }
        for (int64_t part = 0; part < job.parts; part++) {
            const Real *partial = partial_of<Real>(job, blockIdx.x, part, row);
            const Real rescale = weight_of(partial[0] - max);
            sum = std::fma(partial[1], rescale, sum);
            value = add_weighted(value, rescale, partial[2 + index]);
        }
        tile.finish(row, index, max, sum, value);
    }
}

Job job_of(const unc_attention &attention) {
    Job job = {};
    job.attention = attention;
    job.key_size = static_cast<int>(attention.key_size);
    job.value_size = static_cast<int>(attention.value_size);
    job.size = size_of(attention.type);
    job.rows = std::min(most_rows, room_elements / (job.key_size + job.value_size));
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

bool supports(const unc_attention &attention) {
    return !attention.backward && !attention.drops;
}

size_t scratch_bytes(const unc_attention &attention, const unc_gpu &) {
    const Job job = job_of(attention);
    return job.parts > 1 ? job.tiles * job.parts * job.rows * (2 + job.value_size) * sizeof(double)
                         : 0;
}

cudaError_t enqueue(const unc_attention &attention, const gpu_work &work) {
    Job job = job_of(attention);
    for (int i = 0; i < UNC_ATTENTION_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    const unc_attention_strides &stride = attention.stride[UNC_ATTENTION_KEY];
    job.packed =
        job.size == 2 && stride.column == 2 && is_aligned(job.data[UNC_ATTENTION_KEY]) &&
        (stride.batch | stride.head | stride.row | 2 * attention.key_size) % pack_bytes == 0;
    job.partials = job.parts > 1 ? work.scratch : nullptr;
    job.fault = work.gpu.fault;
    const double scale = std::fabs(attention.scale);
    const bool in_f32 = attention.type == UNC_F16 && scale > 0x1p-40 && scale < 0x1p40;
    const cudaError_t error = launch(in_f32 ? attend<float> : attend<double>, job.tiles * job.parts,
                                     threads, job, work.stream);
    return error == cudaSuccess && job.partials
               ? launch(in_f32 ? join_parts<float> : join_parts<double>, job.tiles, threads, job,
                        work.stream)
               : error;
}
