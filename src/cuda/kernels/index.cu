// Gathers and scatters. A thread moves one element, or one pack where the last axis is dense and
// aligned on both sides. A scatter first checks all its indices, since its table may be a cache
// that a failure must not spoil.
//
// To add or multiply, a thread owns places of the table and goes through their terms in order, so
// there are no atomics and the bits repeat.
#include "cuda/kernels/families.h"
#include "cuda/kernels/fault.h"
#include "cuda/kernels/team.h"

namespace {

enum { LIST = UNC_INDEX_LIST, TABLE = UNC_INDEX_TABLE, INDICES = UNC_INDEX_INDICES };

// Up to `few_picks` indices, as in decoding, each thread checks them all, which saves a launch.
constexpr int few_picks = 8, checkers = pack_bytes;

// While fewer than `enough_threads` own places, up to a warp of them share each one's terms, by a
// hash of the index. Each still reads all those indices.
constexpr int enough_threads = 1 << 16, terms_per_hand = 64;

struct Job {
    Walk walk;
    Walk picks; // the indices that are checked before anything moves
    char *data[3];
    bool gather, skip_negative;
    int size; // of what a thread moves
    unc_dtype index_type;
    int64_t extent, step;
    const char *name;
    unc_gpu_fault *fault;
    char *verdicts = nullptr; // one from each checking block, if there are such
};

struct Update {
    Job job;    // whose walk is along the axes on which the table moves
    Walk terms; // along the others
    unc_dtype type, list_type;
    bool adds;
    int hands;
    char *sums; // for 16-bit floats: f32, at twice the table's offsets
};

struct Locate {
    Job job;
    bool adds, ignores;
    int64_t least, ignored, stride;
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
    for (int64_t pick = first; pick < job.picks.count; pick += step) {
        int64_t offset[1];
        job.picks.locate(pick, offset, INDICES);
        if (faults(job, value_at(job, offset[0]))) {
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

template <class Real> DEVICE_INLINE void update_real(bool adds, char *to, Real x) {
    Real &y = *reinterpret_cast<Real *>(to);
    y = adds ? y + x : y * x;
}

template <class Real> DEVICE_INLINE void update_complex(bool adds, char *to, const char *from) {
    Real *y = reinterpret_cast<Real *>(to);
    const Real *x = reinterpret_cast<const Real *>(from);
    const Real real = adds ? y[0] + x[0] : y[0] * x[0] - y[1] * x[1];
    y[1] = adds ? y[1] + x[1] : y[0] * x[1] + y[1] * x[0];
    y[0] = real;
}

DEVICE_INLINE void update_element(const Update &update, int64_t place, const char *from) {
    const int size = update.job.size;
    char *to = update.job.data[TABLE] + place;
    if (update.sums || update.type == UNC_F32) {
        update_real(update.adds, update.sums ? update.sums + 2 * place : to,
                    widen(update.list_type, load(size_of(update.list_type), from)));
    } else if (update.type == UNC_F64) {
        update_real(update.adds, to, *reinterpret_cast<const double *>(from));
    } else if (update.type == UNC_C64) {
        update_complex<float>(update.adds, to, from);
    } else if (update.type == UNC_C128) {
        update_complex<double>(update.adds, to, from);
    } else {
        const Bits y = load(size, to), x = load(size, from), result = update.adds ? y + x : y * x;
        store(size, to, update.type == UNC_BOOL ? result != 0 : result);
    }
}

enum Pass { WIDEN, UPDATE, NARROW };

DEVICE_INLINE void pass_over(const Update &update, const int64_t (&base)[3], int hand, Pass pass) {
    const Job &job = update.job;
    for (int64_t term = 0; term < update.terms.count; term++) {
        int64_t offset[3];
        update.terms.locate(term, offset);
        const uint64_t value = value_at(job, base[INDICES] + offset[INDICES]);
        const int hash = static_cast<int>(value * 0x9e3779b97f4a7c15 >> 56);
        if (value >= static_cast<uint64_t>(job.extent) || (hash & (update.hands - 1)) != hand) {
            continue;
        }
        const int64_t place = base[TABLE] + static_cast<int64_t>(value) * job.step;
        if (pass == UPDATE) {
            update_element(update, place, job.data[LIST] + base[LIST] + offset[LIST]);
            continue;
        }
        float &sum = *reinterpret_cast<float *>(update.sums + 2 * place);
        if (pass == WIDEN) {
            sum = widen(update.type, load(2, job.data[TABLE] + place));
        } else {
            store(2, job.data[TABLE] + place, narrow(update.type, sum));
        }
    }
}

__global__ void __launch_bounds__(block_threads)
    index_update(const __grid_constant__ Update update) {
    const int64_t item = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    const int64_t places = update.job.walk.count;
    if (item >= places * update.hands || is_refused(update.job)) {
        return;
    }
    int64_t base[3];
    update.job.walk.locate(item % places, base);
    const int last = update.sums ? NARROW : UPDATE;
    for (int pass = update.sums ? WIDEN : UPDATE; pass <= last; pass++) {
        pass_over(update, base, static_cast<int>(item / places), static_cast<Pass>(pass));
    }
}

__global__ void __launch_bounds__(block_threads)
    index_locate(const __grid_constant__ Locate locate) {
    const Job &job = locate.job;
    const int64_t item = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (item >= job.walk.count) {
        return;
    }
    int64_t offset[3];
    job.walk.locate(item, offset);
    const int64_t value = value_at(job, offset[INDICES]);
    int64_t &result = *reinterpret_cast<int64_t *>(job.data[LIST] + offset[LIST]);
    const int64_t before = locate.adds ? result : 0;
    if (locate.ignores && value == locate.ignored) {
        result = -1;
    } else if (value < locate.least || value >= job.extent) {
        raise_fault(job.fault, job.name, value, job.extent, locate.least);
        result = INT64_MAX;
    } else if (before != INT64_MAX) {
        const int64_t place = value + (value < 0 ? job.extent : 0);
        result = before + (place - (locate.stride < 0 ? job.extent - 1 : 0)) * locate.stride;
    }
}

// The axes along which an operand moves, or those along which it does not.
Walk axes_of(const Walk &all, int operand, bool moving) {
    Walk part = all;
    part.rank = 0;
    part.count = 1;
    for (int axis = 0; axis < all.rank; axis++) {
        if ((all.step[operand][axis] != 0) == moving) {
            for (int i = LIST; i <= INDICES; i++) {
                part.step[i][part.rank] = all.step[i][axis];
            }
            part.count *= part.shape[part.rank++] = all.shape[axis];
        }
    }
    return part;
}

// The elements of the table that a scatter could name lie in [low, high).
struct Span {
    int64_t low = 0, high = 1;

    explicit Span(const unc_index &index) {
        reach((index.extent - 1) * index.stride);
        for (int axis = 0; axis < index.space.rank; axis++) {
            reach((index.space.shape[axis] - 1) * index.space.stride[TABLE][axis]);
        }
    }

    void reach(int64_t distance) { (distance < 0 ? low : high) += distance; }
};

bool needs_sums(const unc_index &index) {
    return index.update != UNC_INDEX_STORE && (index.type == UNC_F16 || index.type == UNC_BF16);
}

cudaError_t enqueue_update(const unc_index &index, const Job &job, const gpu_work &work) {
    Update update = {job,
                     axes_of(job.walk, TABLE, false),
                     index.type,
                     index.list_type,
                     index.update == UNC_INDEX_ADD,
                     1,
                     nullptr};
    update.job.walk = axes_of(job.walk, TABLE, true);
    const int64_t places = update.job.walk.count;
    while (update.hands < warp && places * update.hands < enough_threads &&
           update.hands * terms_per_hand < update.terms.count) {
        update.hands *= 2;
    }
    if (needs_sums(index)) {
        update.sums = static_cast<char *>(work.scratch) + checkers - 4 * Span(index).low;
    }
    return launch(index_update, divide_up(places * update.hands, block_threads), block_threads,
                  update, work.stream);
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

bool supports(const unc_index &index) {
    return !unc_index_compacts(&index);
}

size_t scratch_bytes(const unc_index &index, const unc_gpu &) {
    if (index.function != UNC_INDEX_SCATTER) {
        return 0;
    }
    const Span span(index);
    return checkers + (needs_sums(index) ? 4 * (span.high - span.low) : 0);
}

cudaError_t enqueue(const unc_index &index, const gpu_work &work) {
    if (index.function == UNC_INDEX_CHECK) {
        return cudaSuccess;
    }
    const int sizes[UNC_SPACE_OPERANDS] = {size_of(index.list_type), index.size,
                                           size_of(index.index_type)};
    const Walk walk(index.space, sizes);
    Job job = {walk,
               axes_of(walk, INDICES, true),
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
    if (index.function == UNC_INDEX_LOCATE) {
        const Locate locate = {job,           index.update == UNC_INDEX_ADD,
                               index.ignores, index.wraps ? -index.extent : 0,
                               index.ignored, index.stride};
        return launch(index_locate, divide_up(walk.count, block_threads), block_threads, locate,
                      work.stream);
    }
    if (index.function != UNC_INDEX_SCATTER) {
        job.picks.count = 0;
    }
    if (job.picks.count > few_picks) {
        job.verdicts = static_cast<char *>(work.scratch);
        const cudaError_t error = launch(index_check, checkers, block_threads, job, work.stream);
        if (error != cudaSuccess) {
            return error;
        }
    }
    if (index.update != UNC_INDEX_STORE) {
        return enqueue_update(index, job, work);
    }
    const bool stretch = index.function == UNC_INDEX_STRETCH;
    if (!stretch && moves_packs(job)) {
        job.walk.coarsen(job.walk.rank - 1, pack_bytes / job.size);
        job.size = pack_bytes;
    }
    return launch(stretch ? index_stretch : index_move, divide_up(job.walk.count, block_threads),
                  block_threads, job, work.stream);
}
