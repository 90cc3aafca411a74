// Sorting, by a bitonic network over entries in scratch memory. Each row is padded to a power of
// two with entries that sort last. No two entries are equal, so the sort is stable. Exchanges
// within a block's tile share one launch, and each wider step has its own.
#include <algorithm>

#include "cuda/kernels/reduce.h"

namespace reduction {
namespace {

constexpr int tile = 2 * block_threads;

struct Job {
    Operands of;
    Entry *entries;
    int64_t padded, total; // entries in a row, and in all
    int64_t keep;
    bool descending;
    int64_t first_size, last_size; // of the runs that this launch merges
    int64_t distance;              // of a wide step
};

int64_t padded_length(const unc_reduce &reduce) {
    int64_t padded = 2;
    while (padded < reduce.row.shape[0]) {
        padded *= 2;
    }
    return padded;
}

DEVICE_INLINE int64_t thread_number() {
    return int64_t{blockIdx.x} * block_threads + threadIdx.x;
}

DEVICE_INLINE const char *element(const Job &job, const int64_t (&offset)[3], int64_t place) {
    return job.of.data[X] + offset[X] + place * job.of.row.step[X][0];
}

__global__ void __launch_bounds__(block_threads) sort_read(const __grid_constant__ Job job) {
    const int64_t at = thread_number();
    if (at >= job.total) {
        return;
    }
    Entry entry = {~Bits{0}, at % job.padded};
    if (entry.place < job.of.row.count) {
        int64_t offset[3];
        job.of.rows.locate(at / job.padded, offset);
        const Bits key = job.of.key_at(element(job, offset, entry.place));
        entry.key = job.descending ? ~key : key;
    }
    job.entries[at] = entry;
}

// Runs of `size` rise and fall in turn within a row, and a whole row rises.
DEVICE_INLINE void exchange(const Job &job, int64_t size, int64_t distance) {
    const int64_t pair = thread_number();
    const int64_t low = 2 * pair - (pair & (distance - 1));
    if (low < job.total) {
        const Entry a = job.entries[low], b = job.entries[low + distance];
        if (b.precedes(a) == ((low & (job.padded - 1) & size) == 0)) {
            job.entries[low] = b;
            job.entries[low + distance] = a;
        }
    }
}

__global__ void __launch_bounds__(block_threads) sort_wide(const __grid_constant__ Job job) {
    exchange(job, job.first_size, job.distance);
}

__global__ void __launch_bounds__(block_threads) sort_tiles(const __grid_constant__ Job job) {
    for (int64_t size = job.first_size; size <= job.last_size; size *= 2) {
        for (int64_t distance = (size < tile ? size : tile) / 2; distance > 0; distance /= 2) {
            exchange(job, size, distance);
            __syncthreads();
        }
    }
}

__global__ void __launch_bounds__(block_threads) sort_write(const __grid_constant__ Job job) {
    const int64_t row = thread_number() / job.keep, rank = thread_number() % job.keep;
    if (row >= job.of.rows.count) {
        return;
    }
    int64_t offset[3];
    job.of.rows.locate(row, offset);
    const int64_t place = job.entries[row * job.padded + rank].place;
    if (job.of.data[Y]) {
        store(job.of.size[Y], job.of.data[Y] + offset[Y] + rank * job.of.row.step[Y][0],
              load(job.of.size[X], element(job, offset, place)));
    }
    if (job.of.data[Z]) {
        store(job.of.size[Z], job.of.data[Z] + offset[Z] + rank * job.of.row.step[Z][0], place);
    }
}

} // namespace

// A broadcast row can be longer than any memory, and must not wrap round to a size that fits.
size_t sort_scratch_bytes(const unc_reduce &reduce) {
    const int64_t entries = unc_space_count(&reduce.rows) * padded_length(reduce);
    return std::min(entries, int64_t{1} << 56) * sizeof(Entry);
}

cudaError_t enqueue_sort(const unc_reduce &reduce, const gpu_work &work) {
    const int64_t padded = padded_length(reduce), rows = unc_space_count(&reduce.rows);
    Job job = {Operands(reduce, work.data),
               static_cast<Entry *>(work.scratch),
               padded,
               rows * padded,
               reduce.keep,
               reduce.descending,
               2,
               std::min<int64_t>(padded, tile),
               0};
    cudaError_t error = cudaSuccess;
    auto run = [&](void (*kernel)(Job), int64_t threads) {
        if (error == cudaSuccess) {
            error =
                launch(kernel, divide_up(threads, block_threads), block_threads, job, work.stream);
        }
    };
    run(sort_read, job.total);
    run(sort_tiles, job.total / 2);
    for (int64_t size = 2 * tile; size <= padded; size *= 2) {
        job.first_size = job.last_size = size;
        for (job.distance = size / 2; job.distance >= tile; job.distance /= 2) {
            run(sort_wide, job.total / 2);
        }
        run(sort_tiles, job.total / 2);
    }
    run(sort_write, rows * job.keep);
    return error;
}

} // namespace reduction
