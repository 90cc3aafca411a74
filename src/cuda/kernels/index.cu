// Gathers and scatters. A thread moves one element, or one pack where the last axis is dense and
// aligned on both sides. A scatter first checks all its indices, since its table may be a cache
// that a failure must not spoil. This code has not run on a GPU.
#include <algorithm>

#include "cuda/kernels/families.h"
#include "cuda/kernels/fault.h"
#include "cuda/kernels/team.h"

namespace {

enum { LIST = UNC_INDEX_LIST, TABLE = UNC_INDEX_TABLE, INDICES = UNC_INDEX_INDICES };

// Up to `few_picks` indices, as in decoding, each thread checks them all, which saves a launch.
constexpr int few_picks = 8, checkers = pack_bytes;

struct Job {
    Walk walk;
    char *data[3];
    bool gather, skip_negative;
    int size; // of what a thread moves
    unc_dtype index_type;
    int64_t extent, step;
    const char *name;
    unc_gpu_fault *fault;
    int64_t picks = 0, pick_step = 0; // the indices that are checked before anything moves
    char *verdicts = nullptr;         // one from each checking block, if there are such
};

DEVICE_INLINE int64_t value_at(const Job &job, int64_t offset) {
    const Bits bits = load(size_of(job.index_type), job.data[INDICES] + offset);
    return job.index_type == UNC_I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

DEVICE_INLINE bool faults(const Job &job, int64_t value) {
    const bool outside = value >= job.extent || (value < 0 && !job.skip_negative);
    if (outside) {
        raise_fault(job.fault, job.name, value, job.extent);
    }
    return outside;
}

DEVICE_INLINE bool any_faults(const Job &job, int64_t first, int64_t step) {
    for (int64_t pick = first; pick < job.picks; pick += step) {
        if (faults(job, value_at(job, pick * job.pick_step))) {
            return true;
        }
    }
    return false;
}

__global__ void __launch_bounds__(block_threads) index_check(const __grid_constant__ Job job) {
    const bool bad = any_faults(job, int64_t{blockIdx.x} * block_threads + threadIdx.x,
                                checkers * block_threads);
    const float worst = fold_team(bad ? 1.0F : 0.0F, block_threads, Larger{});
    if (threadIdx.x == 0) {
        store(1, job.verdicts + blockIdx.x, worst != 0);
    }
}

DEVICE_INLINE bool is_refused(const Job &job) {
    if (!job.verdicts) {
        return any_faults(job, 0, 1);
    }
    const Pack verdicts = load_pack(job.verdicts);
    return (verdicts.word[0] | verdicts.word[1] | verdicts.word[2] | verdicts.word[3]) != 0;
}

__global__ void __launch_bounds__(block_threads) index_move(const __grid_constant__ Job job) {
    const int64_t item = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (item >= job.walk.count || is_refused(job)) {
        return;
    }
    int64_t offset[3];
    job.walk.locate(item, offset);
    const int64_t value = value_at(job, offset[INDICES]);
    if (faults(job, value) || value < 0) {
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

size_t scratch_bytes(const unc_index &index, const unc_gpu &) {
    return index.function == UNC_INDEX_SCATTER ? checkers : 0;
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
    if (index.function == UNC_INDEX_SCATTER) {
        const int64_t *steps = job.walk.step[INDICES];
        const int64_t axis =
            std::find_if(steps, steps + job.walk.rank - 1, [](int64_t step) { return step != 0; }) -
            steps;
        job.pick_step = steps[axis];
        job.picks = job.pick_step ? job.walk.shape[axis] : 1;
    }
    if (job.picks > few_picks) {
        job.verdicts = static_cast<char *>(work.scratch);
        const cudaError_t error = launch(index_check, checkers, block_threads, job, work.stream);
        if (error != cudaSuccess) {
            return error;
        }
    }
    const bool stretch = index.function == UNC_INDEX_STRETCH;
    if (!stretch && moves_packs(job)) {
        job.walk.coarsen(job.walk.rank - 1, pack_bytes / job.size);
        job.size = pack_bytes;
    }
    return launch(stretch ? index_stretch : index_move, divide_up(job.walk.count, block_threads),
                  block_threads, job, work.stream);
}
