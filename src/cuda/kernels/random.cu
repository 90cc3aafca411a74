// Random numbers and dropout, with a thread for each element. The functions that check their input
// are left to the host.
#include "cuda/kernels/families.h"
#include "cuda/kernels/wide.h"

#include "prim/formula/random.h"

namespace {

struct Job {
    unc_random random;
    char *data[UNC_RANDOM_OPERANDS];
};

struct Block {
    uint32_t word[4];
};

DEVICE_INLINE uint64_t multiply_low(uint64_t x, uint32_t factor) {
    return (x & UINT32_MAX) * factor;
}

DEVICE_INLINE Block block_of(const unc_random &random, uint64_t number) {
    uint64_t word[] = {number, number >> 32, random.offset, random.offset >> 32};
    FORMULA_PHILOX(uint64_t, multiply_low, word, random.seed)
    return {{static_cast<uint32_t>(word[0]), static_cast<uint32_t>(word[1]),
             static_cast<uint32_t>(word[2]), static_cast<uint32_t>(word[3])}};
}

DEVICE_INLINE uint64_t draw_of(const unc_random &random, uint64_t index) {
    const bool two = formula_draws_two_words(&random);
    const uint64_t last = two ? 2 * index + 1 : index;
    const Block block = block_of(random, last / 4);
    const uint32_t even = last & 2 ? block.word[2] : block.word[0];
    const uint32_t odd = last & 2 ? block.word[3] : block.word[1];
    return uint64_t{last & 1 ? odd : even} << 32 | (two ? even : 0);
}

DEVICE_INLINE uint64_t mask_byte(const unc_random &random, uint64_t index) {
    const int32_t threshold = formula_mask_threshold(random.chance);
    uint64_t byte = 0;
    for (int half = 0; half < 2; half++) {
        const Block block = block_of(random, 2 * index + half);
        for (int i = 0; i < 4; i++) {
            byte |= uint64_t{static_cast<int32_t>(block.word[i] >> 1) > threshold}
                    << (4 * half + i);
        }
    }
    return byte;
}

DEVICE_INLINE uint64_t integer_of(const unc_random &random, uint64_t index) {
    if (random.function == UNC_RANDOM_BITS) {
        return mask_byte(random, index);
    }
    const uint64_t draw = draw_of(random, index);
    return random.function == UNC_RANDOM_INTEGER ? formula_integer(&random, draw)
                                                 : uint64_t{formula_unit(draw) < random.chance};
}

DEVICE_INLINE double real_of(const Job &job, int64_t index) {
    const unc_random &random = job.random;
    if (random.function == UNC_RANDOM_DROPOUT) {
        const bool kept = load(1, job.data[UNC_RANDOM_MASK] + index / 8) >> index % 8 & 1;
        const double scale =
            random.type == UNC_F64 ? random.scale : static_cast<float>(random.scale);
        return read_wide<double>(random.type, job.data[UNC_RANDOM_IN], index) * (kept ? scale : 0);
    }
    if (random.function == UNC_RANDOM_UNIFORM) {
        return formula_uniform(&random, draw_of(random, index));
    }
    if (random.function == UNC_RANDOM_NORMAL) {
        const formula_normals pair =
            formula_normals_of(&random, draw_of(random, index & ~1), draw_of(random, index | 1));
        return index & 1 ? pair.second : pair.first;
    }
    const auto integer = static_cast<int64_t>(integer_of(random, index));
    return formula_confined(&random, static_cast<double>(integer));
}

// As on the CPU, a 16-bit float is rounded from an f32.
__global__ void __launch_bounds__(block_threads) draw(const __grid_constant__ Job job) {
    const int64_t index = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    const unc_dtype type = job.random.type;
    if (index >= job.random.count) {
        return;
    }
    if (UNC_FLOATS >> type & 1) {
        const double real = real_of(job, index);
        write_wide(type, job.data[UNC_RANDOM_OUT], index,
                   type == UNC_F64 ? real : static_cast<float>(real));
    } else {
        write_wide(type, job.data[UNC_RANDOM_OUT], index, integer_of(job.random, index));
    }
}

} // namespace

bool supports(const unc_random &random) {
    return random.name == nullptr;
}

size_t scratch_bytes(const unc_random &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_random &random, const gpu_work &work) {
    Job job = {random, {}};
    for (int i = 0; i < UNC_RANDOM_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    return launch(draw, divide_up(random.count, block_threads), block_threads, job, work.stream);
}
