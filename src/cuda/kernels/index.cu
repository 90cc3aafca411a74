// Gathers and scatters. A thread moves one element, or one pack where the last axis is dense and
// aligned on both sides. This code has not run on a GPU.
#include "cuda/kernels/families.h"
#include "cuda/kernels/fault.h"

namespace {

enum { LIST = UNC_INDEX_LIST, TABLE = UNC_INDEX_TABLE, INDICES = UNC_INDEX_INDICES };

struct Job {
    Walk walk;
    char *data[3];
    bool gather, skip_negative;
    int size; // of what a thread moves
    unc_dtype index_type;
    int64_t extent, step;
    const char *name;
    unc_gpu_fault *fault;
};

__global__ void __launch_bounds__(block_threads) index_move(const __grid_constant__ Job job) {
    const int64_t item = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (item >= job.walk.count) {
        return;
    }
    int64_t offset[3];
    job.walk.locate(item, offset);
    const Bits bits = load(size_of(job.index_type), job.data[INDICES] + offset[INDICES]);
    const int64_t value =
        job.index_type == UNC_I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
    if (value < 0 || value >= job.extent) {
        if (value >= 0 || !job.skip_negative) {
            raise_fault(job.fault, job.name, value, job.extent);
        }
        return;
    }
    char *listed = job.data[LIST] + offset[LIST];
    char *tabled = job.data[TABLE] + offset[TABLE] + value * job.step;
    char *to = job.gather ? listed : tabled;
    const char *from = job.gather ? tabled : listed;
    if (job.size == pack_bytes) {
        store_pack(to, load_pack(from));
    } else {
        store(job.size, to, load(job.size, from));
    }
}

__global__ void __launch_bounds__(block_threads) index_stretch(const __grid_constant__ Job job) {
    const int64_t item = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (item < job.walk.count) {
        reinterpret_cast<int64_t *>(job.data[LIST])[item] = item * job.extent / job.walk.count;
    }
}

bool moves_packs(const Job &job) {
    const Walk &walk = job.walk;
    const int last = walk.rank - 1;
    bool packs = walk.step[INDICES][last] == 0 && job.step % pack_bytes == 0 &&
                 walk.shape[last] * job.size % pack_bytes == 0;
    for (int side = LIST; side <= TABLE; side++) {
        packs &= walk.step[side][last] == job.size && is_aligned(job.data[side]) &&
                 walk.keeps_alignment(side, last);
    }
    return packs;
}

} // namespace

bool supports(const unc_index &) {
    return true;
}

size_t scratch_bytes(const unc_index &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_index &index, const gpu_work &work) {
    const int sizes[UNC_SPACE_OPERANDS] = {index.size, index.size, size_of(index.index_type)};
    Job job = {Walk(index.space, sizes),
               {},
               index.function == UNC_INDEX_GATHER,
               index.skip_negative,
               index.size,
               index.index_type,
               index.extent,
               index.stride * index.size,
               index.name,
               work.gpu.fault};
    for (int i = 0; i < 3; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    const bool stretch = index.function == UNC_INDEX_STRETCH;
    if (!stretch && moves_packs(job)) {
        job.walk.coarsen(job.walk.rank - 1, pack_bytes / job.size);
        job.size = pack_bytes;
    }
    return launch(stretch ? index_stretch : index_move, divide_up(job.walk.count, block_threads),
                  block_threads, job, work.stream);
}
