// The element-wise primitive, in three forms that give the same bits. This code has not run on a
// GPU.
//
// Packed: every operand is dense along the last axis and aligned, and moves 128 bits at a time.
// Tiled: the input lies across the output, and turns in shared memory.
// General: anything else, an element at a time. These two choose their function as they run, which
// keeps the number of kernels small.
#include <algorithm>
#include <cstdlib>

#include "cuda/kernels/element.h"

namespace {

// Two packs a thread keep 64 KiB in flight on a full multiprocessor; an H100 needs about half that
// to cover its memory's latency.
constexpr int packs_per_thread = 2, elements_per_thread = 4, tile = 32;

struct Job {
    explicit Job(const Walk &space) : walk(space) {}

    Walk walk;
    char *data[UNC_SPACE_OPERANDS]{};
    unc_map_function function{};
    unc_dtype out_type{}, in_type{};
    int operands{};
    unc_dtype type[UNC_SPACE_OPERANDS]{};
    formula_slope slope{};
    bool rare{}, whole{};
    int immediate{};
    unc_map_constant constant[UNC_MAP_CONSTANTS]{};
    float reals[UNC_MAP_CONSTANTS]{};
    int64_t wholes[UNC_MAP_CONSTANTS]{};
    int64_t rows{}, columns{}; // of a tiled map, whose walk counts tiles on its last two axes
};

// In a packed kernel, this stands for the job's function, if that has one operand as its input.
constexpr unc_map_function any_unary = UNC_MAP_COUNT;

VEC_INLINE constexpr int packed_inputs(unc_map_function function) {
    return function == any_unary ? 1 : unc_map_inputs(function);
}

// More inputs, or a call, leave registers for only one unit a thread.
VEC_INLINE constexpr int units_of(unc_map_function function) {
    return function > UNC_MAP_SWISH ? 1 : packs_per_thread;
}

// The operands take the places that an immediate leaves free.
template <class Value>
DEVICE_INLINE void place_immediate(int place, Value immediate, Value &a, Value &b, Value &c) {
    c = place == 0 ? c : place == 3 ? immediate : b;
    b = place == 1 ? a : place == 2 ? immediate : b;
    a = place == 1 ? immediate : a;
}

// One copy of all these formulas serves every kernel.
__device__ __noinline__ float on_floats(const Job &job, float a, float b, float c) {
    place_immediate(job.immediate, job.reals[2], a, b, c);
    return formula_plain(job.function, job.reals, {a}, {b}, {c}).value;
}

template <unc_map_function function, unc_dtype out_type, unc_dtype in_type>
DEVICE_INLINE Results evaluate_packed(const Job &job, Bits a, Bits b, Bits c) {
    if constexpr (function == UNC_MAP_COPY) {
        return {convert(out_type, in_type, a), 0};
    } else if constexpr (function == any_unary) {
        return {narrow(out_type, on_floats(job, widen(in_type, a), 0, 0)), 0};
    } else if constexpr (unc_map_is_activation(function)) {
        return activate(function, in_type, job.slope, a, b, c);
    } else {
        vf32 y = formula_plain(function, job.reals, {widen(in_type, a)}, {widen(in_type, b)}, {});
        return {narrow(out_type, y.value), 0};
    }
}

// A thread's unit is `width` elements: one pack of the narrower type, and two of a wider one.
template <unc_map_function function, unc_dtype out_type, unc_dtype in_type>
__global__ void __launch_bounds__(block_threads) map_packed(const __grid_constant__ Job job) {
    constexpr int outputs = unc_map_outputs(function), inputs = packed_inputs(function);
    constexpr int out_size = size_of(out_type), in_size = size_of(in_type);
    constexpr int out_width = pack_bytes / out_size, in_width = pack_bytes / in_size;
    constexpr int width = out_width > in_width ? out_width : in_width;
    constexpr int units = units_of(function);

    const int64_t first = int64_t{blockIdx.x} * units * block_threads + threadIdx.x;
    int64_t offset[units][outputs + inputs] = {};
    Pack in[units][3][width / in_width] = {};
#pragma unroll
    for (int unit = 0; unit < units; unit++) {
        if (first + unit * block_threads < job.walk.count) {
            job.walk.locate(first + unit * block_threads, offset[unit]);
#pragma unroll
            for (int i = 0; i < inputs; i++) {
                const char *from = job.data[outputs + i] + offset[unit][outputs + i];
                for (Pack &pack : in[unit][i]) {
                    pack = load_pack(from);
                    from += pack_bytes;
                }
            }
        }
    }
#pragma unroll
    for (int unit = 0; unit < units; unit++) {
        if (first + unit * block_threads >= job.walk.count) {
            break;
        }
        Pack out[2][width / out_width] = {};
#pragma unroll
        for (int e = 0; e < width; e++) {
            auto input = [&](int i) {
                return in[unit][i][e / in_width].get(in_size, e % in_width);
            };
            Results results =
                evaluate_packed<function, out_type, in_type>(job, input(0), input(1), input(2));
            out[0][e / out_width].set(out_size, e % out_width, results.first);
            out[1][e / out_width].set(out_size, e % out_width, results.second);
        }
#pragma unroll
        for (int i = 0; i < outputs * width / out_width; i++) {
            store_pack(job.data[i % outputs] + offset[unit][i % outputs] + i / outputs * pack_bytes,
                       out[i % outputs][i / outputs]);
        }
    }
}

__device__ __noinline__ Bits convert_any(unc_dtype to, unc_dtype from, Bits bits) {
    return convert(to, from, bits);
}

DEVICE_INLINE Bits evaluate_plain(const Job &job, Bits a, Bits b, Bits c) {
    if (job.whole) {
        int64_t x = formula_whole_of(job.type[1], a), y = formula_whole_of(job.type[2], b), z = 0;
        place_immediate(job.immediate, job.wholes[2], x, y, z);
        return convert_any(job.out_type, UNC_I64, formula_whole(job.function, job.wholes, x, y));
    }
    auto real = [&](int operand, Bits bits) {
        return widen(UNC_F32, convert_any(UNC_F32, job.type[operand], bits));
    };
    float result = on_floats(job, real(1, a), real(2, b), real(3, c));
    return convert_any(job.out_type, UNC_F32, narrow(UNC_F32, result));
}

// For a sequence, `a` is the element's index.
__device__ __noinline__ Results evaluate(const Job &job, Bits a, Bits b, Bits c) {
    const unc_map_constant *k = job.constant;
    if (job.function == UNC_MAP_SEQUENCE) {
        a = job.whole ? k[0].bits + k[1].bits * a
                      : bit_cast<Bits>(k[0].real + k[1].real * static_cast<double>(a));
        return {convert_any(job.out_type, job.whole ? UNC_I64 : UNC_F64, a), 0};
    }
    if (job.function == UNC_MAP_FILL || job.function == UNC_MAP_COPY) {
        return {convert_any(job.out_type, job.in_type, job.operands > 1 ? a : k[0].bits), 0};
    }
    if (!unc_map_is_activation(job.function)) {
        return {evaluate_plain(job, a, b, c), 0};
    }
    if (job.rare) {
        return {narrow(job.out_type, formula_rare_swish(widen(job.in_type, a), k[0].real)), 0};
    }
    return job.in_type == UNC_F32   ? activate(job.function, UNC_F32, job.slope, a, b, c)
           : job.in_type == UNC_F16 ? activate(job.function, UNC_F16, job.slope, a, b, c)
                                    : activate(job.function, UNC_BF16, job.slope, a, b, c);
}

__global__ void __launch_bounds__(block_threads) map_general(const __grid_constant__ Job job) {
    const int out_size = size_of(job.out_type);
    const bool two = unc_map_outputs(job.function) == 2;
    const int inputs = job.operands - (two ? 2 : 1);
    int64_t index = int64_t{blockIdx.x} * elements_per_thread * block_threads + threadIdx.x;
#pragma unroll 1
    for (int turn = 0; turn < elements_per_thread && index < job.walk.count; turn++) {
        int64_t offset[UNC_SPACE_OPERANDS];
        job.walk.locate(index, offset);
        Bits in[3] = {static_cast<Bits>(index)};
#pragma unroll
        for (int i = 0; i < 3; i++) {
            if (i < inputs) {
                in[i] = load(size_of(job.type[1 + i]), two ? job.data[2 + i] + offset[2 + i]
                                                           : job.data[1 + i] + offset[1 + i]);
            }
        }
        Results results = evaluate(job, in[0], in[1], in[2]);
        store(out_size, job.data[0] + offset[0], results.first);
        if (two) {
            store(out_size, job.data[1] + offset[1], results.second);
        }
        index += block_threads;
    }
}

// The input is closest along the rows' axis, and the output along the columns'.
__global__ void __launch_bounds__(block_threads) map_tiled(const __grid_constant__ Job job) {
    __shared__ Bits staged[tile][tile + 1]; // the spare word spreads a column over the banks
    const Walk &walk = job.walk;
    const int last = walk.rank - 1;
    int64_t offset[2];
    walk.locate(blockIdx.x, offset);
    const int64_t columns = job.columns - blockIdx.x % walk.shape[last] * tile;
    const int64_t rows = job.rows - blockIdx.x / walk.shape[last] % walk.shape[last - 1] * tile;
    auto address = [&](int operand, int row, int column) {
        return job.data[operand] + offset[operand] + row * (walk.step[operand][last - 1] / tile) +
               column * (walk.step[operand][last] / tile);
    };
    const int lane = static_cast<int>(threadIdx.x % tile);
    const int start = static_cast<int>(threadIdx.x / tile);
    for (int column = start; column < tile; column += block_threads / tile) {
        if (lane < rows && column < columns) {
            staged[column][lane] = load(size_of(job.in_type), address(1, lane, column));
        }
    }
    __syncthreads();
    for (int row = start; row < tile; row += block_threads / tile) {
        if (row < rows && lane < columns) {
            store(size_of(job.out_type), address(0, row, lane),
                  evaluate(job, staged[lane][row], 0, 0).first);
        }
    }
}

using Kernel = void (*)(Job);

template <unc_map_function function> Kernel packed_of(unc_dtype type) {
    return type == UNC_F32   ? map_packed<function, UNC_F32, UNC_F32>
           : type == UNC_F16 ? map_packed<function, UNC_F16, UNC_F16>
                             : map_packed<function, UNC_BF16, UNC_BF16>;
}

Kernel packed_copy(unc_dtype to, unc_dtype from) {
    constexpr unc_map_function copy = UNC_MAP_COPY;
    if (to == from) {
        return size_of(to) == 2   ? map_packed<copy, UNC_F16, UNC_F16>
               : size_of(to) == 4 ? map_packed<copy, UNC_F32, UNC_F32>
                                  : nullptr;
    }
    return from == UNC_F32 && to == UNC_F16    ? map_packed<copy, UNC_F16, UNC_F32>
           : from == UNC_F32 && to == UNC_BF16 ? map_packed<copy, UNC_BF16, UNC_F32>
           : from == UNC_F16 && to == UNC_F32  ? map_packed<copy, UNC_F32, UNC_F16>
           : from == UNC_BF16 && to == UNC_F32 ? map_packed<copy, UNC_F32, UNC_BF16>
                                               : nullptr;
}

// Null for what has no packed form.
Kernel packed_kernel(const Job &job) {
    bool one_float = is_float(job.out_type) && !job.whole;
    for (int i = 1; i < job.operands; i++) {
        one_float &= job.type[i] == job.out_type;
    }
    if (job.operands == 1 || (job.function != UNC_MAP_COPY && !one_float)) {
        return nullptr;
    }
    if (job.function > UNC_MAP_SWIGLU_GRAD && job.operands == 2) {
        return packed_of<any_unary>(job.in_type);
    }
    switch (job.function) {
    case UNC_MAP_COPY:
        return packed_copy(job.out_type, job.in_type);
    case UNC_MAP_RELU:
        return packed_of<UNC_MAP_RELU>(job.in_type);
    case UNC_MAP_SIGMOID:
        return packed_of<UNC_MAP_SIGMOID>(job.in_type);
    case UNC_MAP_LOG:
        return packed_of<UNC_MAP_LOG>(job.in_type);
    case UNC_MAP_GELU_ERF:
        return packed_of<UNC_MAP_GELU_ERF>(job.in_type);
    case UNC_MAP_GELU_TANH:
        return packed_of<UNC_MAP_GELU_TANH>(job.in_type);
    case UNC_MAP_SWISH:
        return job.rare ? nullptr : packed_of<UNC_MAP_SWISH>(job.in_type);
    case UNC_MAP_SWIGLU:
        return packed_of<UNC_MAP_SWIGLU>(job.in_type);
    case UNC_MAP_SWIGLU_GRAD:
        return packed_of<UNC_MAP_SWIGLU_GRAD>(job.in_type);
    case UNC_MAP_ADD:
        return packed_of<UNC_MAP_ADD>(job.in_type);
    case UNC_MAP_MULTIPLY:
        return packed_of<UNC_MAP_MULTIPLY>(job.in_type);
    default:
        return nullptr;
    }
}

cudaError_t launch_general(const Job &job, cudaStream_t stream) {
    return launch(map_general, divide_up(job.walk.count, elements_per_thread * block_threads),
                  block_threads, job, stream);
}

// The elements at the end of each row that fill no unit go in a second, general launch.
cudaError_t launch_packed(Kernel kernel, Job job, int width, int operands, cudaStream_t stream) {
    const int last = job.walk.rank - 1;
    const int64_t rows = job.walk.count / job.walk.shape[last];
    const int64_t spare = job.walk.shape[last] % width;
    Job rest = job;
    job.walk.shape[last] -= spare;
    job.walk.count = rows * job.walk.shape[last];
    rest.walk.shape[last] = spare;
    rest.walk.count = rows * spare;
    for (int i = 0; i < operands; i++) {
        rest.data[i] += job.walk.shape[last] * job.walk.step[i][last];
    }
    job.walk.coarsen(last, width);
    const int units = units_of(job.function);
    cudaError_t error = launch(kernel, divide_up(job.walk.count, units * block_threads),
                               block_threads, job, stream);
    return error == cudaSuccess && spare > 0 ? launch_general(rest, stream) : error;
}

// The axis along which the input lies closest, if tiles would pay; or else the last.
int axis_to_turn(const Walk &walk) {
    const int last = walk.rank - 1;
    int best = last;
    for (int axis = 0; axis < last && walk.shape[last] >= tile / 2; axis++) {
        int64_t step = std::abs(walk.step[1][axis]);
        if (step != 0 && step < std::abs(walk.step[1][best]) && walk.shape[axis] >= tile / 2) {
            best = axis;
        }
    }
    return best;
}

cudaError_t launch_tiled(Job job, int axis, cudaStream_t stream) {
    Walk &walk = job.walk;
    const int last = walk.rank - 1;
    std::swap(walk.shape[axis], walk.shape[last - 1]);
    for (auto &steps : walk.step) {
        std::swap(steps[axis], steps[last - 1]);
    }
    job.rows = walk.shape[last - 1];
    job.columns = walk.shape[last];
    walk.coarsen(last - 1, tile);
    walk.coarsen(last, tile);
    return launch(map_tiled, walk.count, block_threads, job, stream);
}

Job job_of(const unc_map &map) {
    int sizes[UNC_SPACE_OPERANDS] = {};
    for (int i = 0; i < map.space.operands; i++) {
        sizes[i] = size_of(unc_map_type(&map, i));
    }
    Job job(Walk(map.space, sizes));
    const bool fast = map.function == UNC_MAP_FAST_GELU;
    const double scale = fast                            ? FORMULA_FAST_GELU_SCALE
                         : map.function == UNC_MAP_SWISH ? map.constant[0].real
                                                         : 1;
    job.function = fast ? UNC_MAP_SWISH : map.function;
    job.out_type = map.out_type;
    job.in_type = map.in_type;
    job.operands = map.space.operands;
    for (int i = 0; i < job.operands; i++) {
        job.type[i] = unc_map_type(&map, i);
    }
    job.rare = formula_is_rare_scale(scale);
    job.slope = formula_slope_of(map.in_type, job.rare ? 1 : scale);
    job.whole = map.whole;
    job.immediate = map.immediate;
    for (int i = 0; i < UNC_MAP_CONSTANTS; i++) {
        job.constant[i] = map.constant[i];
        job.reals[i] = static_cast<float>(map.constant[i].real);
        job.wholes[i] = map.constant[i].whole;
    }
    return job;
}

} // namespace

cudaError_t launch_map(const unc_map &map, void *const *data, cudaStream_t stream) {
    const int operands = map.space.operands, last = map.space.rank - 1;
    Job job = job_of(map);
    const int width = pack_bytes / std::min(size_of(map.out_type), size_of(map.in_type));
    bool packs = job.walk.shape[last] >= width;
    for (int i = 0; i < operands; i++) {
        job.data[i] = static_cast<char *>(data[i]);
        packs &= map.space.stride[i][last] == 1 && is_aligned(data[i]) &&
                 job.walk.keeps_alignment(i, last);
    }
    if (Kernel kernel = packs ? packed_kernel(job) : nullptr) {
        return launch_packed(kernel, job, width, operands, stream);
    }
    const int axis = operands == 2 ? axis_to_turn(job.walk) : last;
    return axis == last ? launch_general(job, stream) : launch_tiled(job, axis, stream);
}
