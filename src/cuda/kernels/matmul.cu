// The matrix products that cuBLAS does not take: of mixed types, integers, odd strides, very long
// sums, or with a bias. Blocks of terms are summed in f32, and those sums in f64; the order depends
// on shapes and strides alone.
#include <cfloat>

#include "cuda/kernels/families.h"
#include "cuda/kernels/wide.h"

namespace {

constexpr int run = 8;                               // elements that a thread loads at once
constexpr int tile = 64, tile_depth = 32, patch = 4; // a thread sums a patch of a block's tile
constexpr int few_rows = 4;
constexpr int block_terms = 128;

struct Job {
    unc_matmul product;
    char *data[UNC_MATMUL_OPERANDS];
    Walk batch;                   // in elements
    bool x_by_rows, w_by_columns; // whether a run lies along the sum
};

struct Run {
    float value[run];
};

DEVICE_INLINE bool is_float(unc_dtype type) {
    return type == UNC_F32 || type == UNC_F16 || type == UNC_BF16;
}

DEVICE_INLINE int bits_of(unc_dtype type) {
    return type == UNC_I4 ? 4 : 8 * size_of(type);
}

DEVICE_INLINE float signed_field(uint32_t word, int bits, int index) {
    return static_cast<float>(static_cast<int32_t>(word << (32 - bits * (index + 1))) >>
                              (32 - bits));
}

__device__ __noinline__ float element(unc_dtype type, const char *base, int64_t at) {
    if (type == UNC_I4) {
        return signed_field(load(1, base + (at >> 1)), 4, static_cast<int>(at & 1));
    }
    Bits bits = load(size_of(type), base + at * size_of(type));
    return is_float(type) ? widen(type, bits) : signed_field(bits, bits_of(type), 0);
}

// `count` elements, which may be too many or none, and then zeros.
DEVICE_INLINE Run load_run(unc_dtype type, const char *base, int64_t at, int64_t stride,
                           int64_t count) {
    Run loaded;
    const char *from = base + (type == UNC_I4 ? at >> 1 : at * size_of(type));
    int bytes = type == UNC_F32 ? pack_bytes : bits_of(type);
    if (stride != 1 || count < run || (reinterpret_cast<uintptr_t>(from) & (bytes - 1)) != 0) {
#pragma unroll
        for (int i = 0; i < run; i++) {
            loaded.value[i] = i < count ? element(type, base, at + i * stride) : 0;
        }
    } else if (type == UNC_F32) {
        Pack packs[] = {load_pack(from), load_pack(from + pack_bytes)};
#pragma unroll
        for (int i = 0; i < run; i++) {
            loaded.value[i] = bit_cast<float>(packs[i / 4].word[i % 4]);
        }
    } else if (is_float(type)) {
        Pack pack = load_pack(from);
#pragma unroll
        for (int i = 0; i < run; i++) {
            loaded.value[i] = widen(type == UNC_F16 ? UNC_F16 : UNC_BF16, pack.get(2, i));
        }
    } else {
        Bits bits = load(bytes, from);
#pragma unroll
        for (int i = 0; i < run; i++) {
            loaded.value[i] = type == UNC_I4 ? signed_field(bits, 4, i)
                                             : signed_field(bits >> 32 * (i / 4), 8, i % 4);
        }
    }
    return loaded;
}

// A product that underflows becomes NaN, so that its sums are taken again in f64.
DEVICE_INLINE float scaled(float weight, float scale) {
    const float product = weight * scale;
    return fabsf(product) < FLT_MIN && weight != 0 && scale != 0 ? NAN : product;
}

// Scaled weights from w[k,n] on: down its column, within one group, or along its row.
DEVICE_INLINE Run load_weights(const Job &job, int64_t item, int64_t k, int64_t n, bool down) {
    const unc_matmul &p = job.product;
    int64_t count = k >= p.depth || n >= p.columns ? 0 : down ? p.depth - k : p.columns - n;
    Run w = load_run(p.w.type, job.data[UNC_MATMUL_W],
                     item + k * p.w.row_stride + n * p.w.column_stride,
                     down ? p.w.row_stride : p.w.column_stride, count);
#pragma unroll 1
    for (int operand = UNC_MATMUL_OFFSET; operand >= UNC_MATMUL_SCALE; operand--) {
        const unc_matrix &matrix = operand == UNC_MATMUL_SCALE ? p.scale : p.offset;
        if (job.data[operand] && count > 0) {
            int64_t at = k / p.group * matrix.row_stride + n * matrix.column_stride;
            float value = 0;
#pragma unroll
            for (int i = 0; i < run; i++) {
                if (i < count) {
                    value = i > 0 && down ? value
                                          : element(matrix.type, job.data[operand],
                                                    at + i * matrix.column_stride);
                    w.value[i] = operand == UNC_MATMUL_SCALE ? scaled(w.value[i], value)
                                                             : w.value[i] + value;
                }
            }
        }
    }
    return w;
}

// One element's sum, by one thread. `at` has the offsets of its item in y, x and w.
template <class Sum>
__device__ __noinline__ Sum wide_sum(const Job &job, const int64_t *at, int64_t m, int64_t n) {
    const unc_matmul &p = job.product;
    Sum sum = 0;
    for (int64_t k = 0; k < p.depth; k++) {
        Sum w = read_wide<Sum>(p.w.type, job.data[UNC_MATMUL_W],
                               at[UNC_MATMUL_W] + k * p.w.row_stride + n * p.w.column_stride);
        if (job.data[UNC_MATMUL_OFFSET]) {
            w += read_wide<Sum>(p.offset.type, job.data[UNC_MATMUL_OFFSET],
                                k / p.group * p.offset.row_stride + n * p.offset.column_stride);
        }
        if (job.data[UNC_MATMUL_SCALE]) {
            w *= read_wide<Sum>(p.scale.type, job.data[UNC_MATMUL_SCALE],
                                k / p.group * p.scale.row_stride + n * p.scale.column_stride);
        }
        sum += w * read_wide<Sum>(p.x.type, job.data[UNC_MATMUL_X],
                                  at[UNC_MATMUL_X] + m * p.x.row_stride + k * p.x.column_stride);
    }
    return sum;
}

template <class Sum>
__device__ __noinline__ void finish(const Job &job, int64_t item, int64_t m, int64_t n, Sum sum) {
    const unc_matmul &p = job.product;
    int64_t at = item + m * p.y.row_stride + n * p.y.column_stride;
    if (job.data[UNC_MATMUL_BIAS]) {
        sum += read_wide<Sum>(p.bias.type, job.data[UNC_MATMUL_BIAS], n * p.bias.column_stride);
    }
    if (job.data[UNC_MATMUL_FACTOR]) {
        sum *=
            read_wide<Sum>(p.factor.type, job.data[UNC_MATMUL_FACTOR], n * p.factor.column_stride);
    }
    if (p.accumulates) {
        sum += read_wide<Sum>(p.y.type, job.data[UNC_MATMUL_Y], at);
    }
    write_wide(p.y.type, job.data[UNC_MATMUL_Y], at, sum);
}

// A sum that may have left the range of f32 is taken again.
DEVICE_INLINE void finish_floats(const Job &job, const int64_t *at, int64_t m, int64_t n,
                                 double sum) {
    const bool in_range = fabs(sum) >= FLT_MIN && fabs(sum) <= DBL_MAX;
    finish(job, at[UNC_MATMUL_Y], m, n, in_range ? sum : wide_sum<double>(job, at, m, n));
}

// A thread for each element of y, whose sums are f64 or i64.
template <class Sum>
__global__ void __launch_bounds__(block_threads)
    matmul_by_threads(const __grid_constant__ Job job) {
    const unc_matmul &p = job.product;
    int64_t index = int64_t{blockIdx.x} * block_threads + threadIdx.x, at[3];
    int64_t n = index % p.columns, m = index / p.columns % p.rows,
            item = index / p.columns / p.rows;
    if (item < job.batch.count) {
        job.batch.locate(item, at);
        finish(job, at[UNC_MATMUL_Y], m, n, wide_sum<Sum>(job, at, m, n));
    }
}

// A warp for each element of y. Neighbouring warps read the same column of w.
__global__ void __launch_bounds__(block_threads) matmul_by_warps(const __grid_constant__ Job job) {
    const unc_matmul &p = job.product;
    int64_t index = int64_t{blockIdx.x} * (block_threads / warp) + threadIdx.x / warp;
    int64_t m = index % p.rows, n = index / p.rows % p.columns, item = index / p.rows / p.columns;
    if (item >= job.batch.count) {
        return;
    }
    int64_t at[3];
    job.batch.locate(item, at);
    double total = 0;
    for (int64_t k = threadIdx.x % warp * run; k < p.depth; k += warp * run) {
        Run x = load_run(p.x.type, job.data[UNC_MATMUL_X],
                         at[UNC_MATMUL_X] + m * p.x.row_stride + k * p.x.column_stride,
                         p.x.column_stride, p.depth - k);
        Run w = load_weights(job, at[UNC_MATMUL_W], k, n, true);
        float sum = 0;
#pragma unroll
        for (int i = 0; i < run; i++) {
            sum = fmaf(x.value[i], w.value[i], sum);
        }
        total += sum;
    }
    for (int distance = warp / 2; distance > 0; distance /= 2) {
        total += __shfl_xor_sync(~0U, total, distance);
    }
    if (threadIdx.x % warp == 0) {
        finish_floats(job, at, m, n, total);
    }
}

// A tile's share of some rows of w, or of as many columns of x. The padding spreads a run along the
// sum over the banks.
using SharedTile = float[tile_depth][tile + 1];

// Where a thread's run starts in a shared tile.
struct Position {
    int k, side;
    bool along_sum;

    __device__ explicit Position(bool along) : along_sum(along) {
        int runs = (along ? tile_depth : tile) / run, thread = static_cast<int>(threadIdx.x);
        k = along ? thread % runs * run : thread / runs;
        side = along ? thread / runs : thread % runs * run;
    }

    __device__ void put(SharedTile &shared, const Run &values) const {
#pragma unroll
        for (int i = 0; i < run; i++) {
            shared[along_sum ? k + i : k][along_sum ? side : side + i] = values.value[i];
        }
    }
};
static_assert(tile * tile_depth == run * block_threads &&
              tile * tile == patch * patch * block_threads);

__global__ void __launch_bounds__(block_threads) matmul_by_tiles(const __grid_constant__ Job job) {
    __shared__ SharedTile xs, ws;
    const unc_matmul &p = job.product;
    int64_t down = divide_up(p.rows, tile), across = divide_up(p.columns, tile), at[3];
    int64_t top = blockIdx.x % down * tile, left = blockIdx.x / down % across * tile;
    job.batch.locate(blockIdx.x / down / across, at);
    const Position x(job.x_by_rows), w(job.w_by_columns);
    constexpr int apart = tile / patch; // of a patch's rows, and of its columns
    int row = static_cast<int>(threadIdx.x) / apart, column = static_cast<int>(threadIdx.x) % apart;

    float sums[patch][patch] = {};
    double totals[patch * patch] = {};
    for (int64_t start = 0; start < p.depth; start += tile_depth) {
        int64_t m = top + x.side, k = start + x.k;
        int64_t count = m >= p.rows || k >= p.depth ? 0 : x.along_sum ? p.depth - k : p.rows - m;
        x.put(xs, load_run(p.x.type, job.data[UNC_MATMUL_X],
                           at[UNC_MATMUL_X] + m * p.x.row_stride + k * p.x.column_stride,
                           x.along_sum ? p.x.column_stride : p.x.row_stride, count));
        w.put(ws, load_weights(job, at[UNC_MATMUL_W], start + w.k, left + w.side, w.along_sum));
        __syncthreads();
#pragma unroll 4
        for (int step = 0; step < tile_depth && top + row < p.rows; step++) {
#pragma unroll
            for (int i = 0; i < patch * patch; i++) {
                float &sum = sums[i / patch][i % patch];
                sum = fmaf(xs[step][row + i / patch * apart], ws[step][column + i % patch * apart],
                           sum);
            }
        }
        __syncthreads();
        if ((start + tile_depth) % block_terms == 0) {
#pragma unroll
            for (int i = 0; i < patch * patch; i++) {
                totals[i] += sums[i / patch][i % patch];
                sums[i / patch][i % patch] = 0;
            }
        }
    }
#pragma unroll
    for (int i = 0; i < patch * patch; i++) {
        int64_t m = top + row + i / patch * apart, n = left + column + i % patch * apart;
        if (m < p.rows && n < p.columns) {
            finish_floats(job, at, m, n, totals[i] + sums[i / patch][i % patch]);
        }
    }
}

} // namespace

bool supports(const unc_matmul &) {
    return true;
}

size_t scratch_bytes(const unc_matmul &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_matmul &p, const gpu_work &work) {
    const int elements[UNC_SPACE_OPERANDS] = {1, 1, 1};
    bool runs_fit_groups = p.group % run == 0 || p.group >= p.depth;
    Job job = {p,
               {},
               Walk(p.batch, elements),
               p.x.row_stride != 1,
               p.w.row_stride == 1 && runs_fit_groups};
    for (int i = 0; i < UNC_MATMUL_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    if (const unc_sum_type sum = unc_matmul_sum_type(&p); sum != UNC_SUM_F32) {
        return launch(sum == UNC_SUM_I64 ? matmul_by_threads<uint64_t> : matmul_by_threads<double>,
                      divide_up(job.batch.count * p.rows * p.columns, block_threads), block_threads,
                      job, work.stream);
    }
    if (job.w_by_columns && (p.rows <= few_rows || p.columns <= few_rows)) {
        int64_t blocks = divide_up(job.batch.count * p.rows * p.columns, block_threads / warp);
        return launch(matmul_by_warps, blocks, block_threads, job, work.stream);
    }
    int64_t blocks = job.batch.count * divide_up(p.rows, tile) * divide_up(p.columns, tile);
    return launch(matmul_by_tiles, blocks, block_threads, job, work.stream);
}
