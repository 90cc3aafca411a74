// The element-wise primitive's forms for programs of one instruction. They give the same bits as
// the interpreter in program.cu, which takes the rest.
//
// Packed: every operand is dense along the last axis and aligned, and moves 128 bits at a time.
// Tiled: a copy whose input lies across its output, and turns in shared memory.
#include <algorithm>
#include <cstdlib>

#include "cuda/kernels/element.h"

namespace {

// Two packs a thread keep 64 KiB in flight on a full multiprocessor; an H100 needs about half that
// to cover its memory's latency.
constexpr int packs_per_thread = 2, tile = 32;

struct Job {
    explicit Job(const Walk &space) : walk(space) {}

    Walk walk;
    char *data[UNC_SPACE_OPERANDS]{};
    unc_opcode function{};
    unc_dtype out_type{}, in_type{};
    formula_slope slope{};
    float constant[3]{};       // of any_unary: the instruction's inputs,
    unsigned varying{};        // but for those with a bit here, which are the operand
    int64_t rows{}, columns{}; // of a tiled map, whose walk counts tiles on its last two axes
};

// In a packed kernel, this stands for the job's function, if all its inputs are constants
// or one operand.
constexpr unc_opcode any_unary = UNC_OPCODES;

VEC_INLINE constexpr int packed_inputs(unc_opcode function) {
    return function == any_unary ? 1 : unc_opcode_inputs(function);
}

// More inputs, or a call, leave registers for only one unit a thread.
VEC_INLINE constexpr int units_of(unc_opcode function) {
    return function == any_unary || unc_opcode_inputs(function) > 1 ? 1 : packs_per_thread;
}

// These are left to the general kernel, as they would cost the others registers.
VEC_INLINE constexpr bool is_never_unary(unc_opcode function) {
    return function == UNC_OP_GEGLU_ERF || function == UNC_OP_GEGLU_TANH ||
           function == UNC_OP_GELU_ERF_GRAD || function == UNC_OP_GATED_GRAD;
}

// One copy of all these formulas serves every kernel.
__device__ __noinline__ float on_floats(const Job &job, float x) {
    auto input = [&](int i) { return vf32{job.varying >> i & 1 ? x : job.constant[i]}; };
    const vf32 a = input(0), b = input(1), c = input(2);
#define APPLY(opcode, function, inputs)                                                            \
    case opcode:                                                                                   \
        return is_never_unary(opcode) ? x : formula_f32(opcode, a, b, c).value;
    switch (job.function) {
        UNC_REAL_FUNCTIONS(APPLY)
        UNC_ARITHMETIC(APPLY)
    default:
        return x;
    }
#undef APPLY
}

template <unc_opcode function, unc_dtype out_type, unc_dtype in_type>
DEVICE_INLINE Results evaluate_packed(const Job &job, Bits a, Bits b, Bits c) {
    if constexpr (function == UNC_OP_COPY) {
        return {convert(out_type, in_type, a), 0};
    } else if constexpr (function == any_unary) {
        return {narrow(out_type, on_floats(job, widen(in_type, a))), 0};
    } else if constexpr (unc_opcode_class_of(function) == UNC_ACTIVATION) {
        return activate(function, in_type, job.slope, a, b, c);
    } else {
        vf32 y = formula_f32(function, {widen(in_type, a)}, {widen(in_type, b)}, {});
        return {narrow(out_type, y.value), 0};
    }
}

// A thread's unit is `width` elements: one pack of the narrower type, and two of a wider one.
template <unc_opcode function, unc_dtype out_type, unc_dtype in_type>
__global__ void __launch_bounds__(block_threads) map_packed(const __grid_constant__ Job job) {
    constexpr int outputs = unc_opcode_outputs(function), inputs = packed_inputs(function);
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
                  convert_any(job.out_type, job.in_type, staged[lane][row]));
        }
    }
}

using Kernel = void (*)(Job);

template <unc_opcode function> Kernel packed_of(unc_dtype type) {
    return type == UNC_F32   ? map_packed<function, UNC_F32, UNC_F32>
           : type == UNC_F16 ? map_packed<function, UNC_F16, UNC_F16>
                             : map_packed<function, UNC_BF16, UNC_BF16>;
}

Kernel packed_copy(unc_dtype to, unc_dtype from) {
    constexpr unc_opcode copy = UNC_OP_COPY;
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
Kernel packed_activation(unc_opcode opcode, unc_dtype type) {
    switch (opcode) {
    case UNC_OP_RELU:
        return packed_of<UNC_OP_RELU>(type);
    case UNC_OP_SIGMOID:
        return packed_of<UNC_OP_SIGMOID>(type);
    case UNC_OP_LOG:
        return packed_of<UNC_OP_LOG>(type);
    case UNC_OP_GELU_ERF:
        return packed_of<UNC_OP_GELU_ERF>(type);
    case UNC_OP_GELU_TANH:
        return packed_of<UNC_OP_GELU_TANH>(type);
    case UNC_OP_FAST_GELU:
    case UNC_OP_SWISH:
        return packed_of<UNC_OP_SWISH>(type);
    case UNC_OP_SWIGLU:
        return packed_of<UNC_OP_SWIGLU>(type);
    case UNC_OP_SWIGLU_GRAD:
        return packed_of<UNC_OP_SWIGLU_GRAD>(type);
    default:
        return nullptr;
    }
}

bool is_constant(int number) {
    return number >= UNC_FIRST_CONSTANT && number < UNC_FIRST_TEMPORARY;
}

// An instruction on f32 of one operand and constants, between conversions if the operand is
// narrower.
Kernel packed_unary(Job &job, const unc_program &program, char **data) {
    const unc_map_instruction *code = program.code;
    const bool converts = program.length == 3 && code[0].opcode == UNC_OP_COPY &&
                          code[2].opcode == UNC_OP_COPY && code[2].at[1] == code[1].at[0];
    const unc_map_instruction &only = code[converts];
    const auto opcode = static_cast<unc_opcode>(only.opcode);
    const unc_opcode_class kind = unc_opcode_class_of(opcode);
    const int operand = __builtin_ctz(program.read | 1U << UNC_SPACE_OPERANDS);
    if ((program.length != 1 && !converts) || program.read != 1U << operand ||
        only.in_type != UNC_F32 || is_never_unary(opcode) ||
        program.type[operand] != job.out_type || !is_float(job.out_type) ||
        (kind != UNC_REAL_FUNCTION && kind != UNC_ARITHMETIC_FUNCTION)) {
        return nullptr;
    }
    for (int i = 0; i < unc_opcode_inputs(opcode); i++) {
        const int number = only.at[1 + i];
        job.varying |= static_cast<unsigned>(!is_constant(number)) << i;
        job.constant[i] = bit_cast<float>(static_cast<uint32_t>(
            is_constant(number) ? program.constant[number - UNC_FIRST_CONSTANT] : 0));
    }
    job.function = opcode;
    job.in_type = job.out_type;
    job.data[1] = data[operand];
    std::copy_n(job.walk.step[operand], UNC_MAX_RANK, job.walk.step[1]);
    return packed_of<any_unary>(job.in_type);
}

// Gives the job the instruction's registers as its operands. Null for what has no packed form.
Kernel packed_kernel(Job &job, const unc_program &program, char **data) {
    const unc_map_instruction &only = program.code[0];
    const int outputs = unc_opcode_outputs(job.function);
    const int registers = outputs + unc_opcode_inputs(job.function);
    const double scale = job.function == UNC_OP_SWISH       ? bit_cast<double>(program.constant[0])
                         : job.function == UNC_OP_FAST_GELU ? FORMULA_FAST_GELU_SCALE
                                                            : 1;
    Kernel kernel = nullptr;
    if (program.length == 1 && std::none_of(only.at, only.at + registers, is_constant)) {
        const bool floats = is_float(job.in_type) && FORMULA_IS_USUAL_SCALE(scale);
        kernel = job.function == UNC_OP_COPY  ? packed_copy(job.out_type, job.in_type)
                 : !floats                    ? nullptr
                 : job.function == UNC_OP_ADD ? packed_of<UNC_OP_ADD>(job.in_type)
                 : job.function == UNC_OP_MUL ? packed_of<UNC_OP_MUL>(job.in_type)
                                              : packed_activation(job.function, job.in_type);
    }
    if (!kernel) {
        return packed_unary(job, program, data);
    }
    const Walk given = job.walk;
    for (int i = 0; i < registers; i++) {
        job.data[i] = data[only.at[i]];
        std::copy_n(given.step[only.at[i]], UNC_MAX_RANK, job.walk.step[i]);
    }
    job.slope = formula_slope_of(job.in_type, scale);
    return kernel;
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

} // namespace

cudaError_t launch_map(const unc_map &map, void *const *given, cudaStream_t stream) {
    const unc_program &program = map.program;
    const int operands = map.space.operands, last = map.space.rank - 1;
    int sizes[UNC_SPACE_OPERANDS] = {};
    char *data[UNC_SPACE_OPERANDS] = {};
    int width = 1;
    for (int i = 0; i < operands; i++) {
        sizes[i] = program.iotas >> i & 1 ? 1 : size_of(static_cast<unc_dtype>(program.type[i]));
        data[i] = static_cast<char *>(given[i]);
        width = std::max(width, pack_bytes / sizes[i]);
    }
    Walk walk(map.space, sizes);
    bool packs = walk.shape[last] >= width && !program.iotas;
    for (int i = 0; i < operands; i++) {
        packs &=
            map.space.stride[i][last] == 1 && is_aligned(data[i]) && walk.keeps_alignment(i, last);
    }
    Job job(walk);
    std::copy_n(data, operands, job.data);
    job.function = static_cast<unc_opcode>(program.code[0].opcode);
    job.out_type = static_cast<unc_dtype>(program.type[0]);
    job.in_type = static_cast<unc_dtype>(program.code[0].in_type);
    const bool copies = program.length == 1 && job.function == UNC_OP_COPY && operands == 2 &&
                        !program.iotas && sizes[0] <= 8;
    if (const int axis = copies && !packs ? axis_to_turn(walk) : last; axis != last) {
        return launch_tiled(job, axis, stream);
    }
    const Kernel kernel = packs ? packed_kernel(job, program, data) : nullptr;
    if (!kernel) {
        return launch_program(program, walk, operands, data, stream);
    }

    // The elements at the end of each row that fill no unit are left to the interpreter.
    const int64_t rows = walk.count / walk.shape[last], spare = walk.shape[last] % width;
    job.walk.shape[last] -= spare;
    job.walk.count = rows * job.walk.shape[last];
    walk.shape[last] = spare;
    walk.count = rows * spare;
    for (int i = 0; i < operands; i++) {
        data[i] += job.walk.shape[last] * sizes[i];
    }
    job.walk.coarsen(last, width);
    const bool unary = kernel == packed_of<any_unary>(job.in_type);
    const int units = units_of(unary ? any_unary : job.function);
    const cudaError_t error = launch(kernel, divide_up(job.walk.count, units * block_threads),
                                     block_threads, job, stream);
    return error == cudaSuccess && spare > 0 ? launch_program(program, walk, operands, data, stream)
                                             : error;
}
