// Any element-wise program, interpreted.
//
// The registers lie in shared memory, as instructions pick them while running. A thread takes as
// many elements as fit there, and decodes each instruction once for all of them.
#include <algorithm>

#include "cuda/kernels/element.h"

#include "prim/formula/f64.h"
#include "prim/formula/integer.h"

namespace {

// 32 KiB a block. The longest program has two parts for each operand, and all the temporaries.
constexpr int threads = 128, most_elements = 4;
constexpr int room = 2 * UNC_SPACE_OPERANDS + UNC_PROGRAM_TEMPORARIES;

struct Job {
    Walk walk;
    unc_program program;
    char *data[UNC_SPACE_OPERANDS];
    int operands, elements;
    uint8_t cell[UNC_REGISTERS]; // of each register but the constants; a complex operand has two
};

VEC_INLINE constexpr bool is_complex(int type) {
    return type == UNC_C64 || type == UNC_C128;
}

__device__ __noinline__ Bits on_f64(unc_opcode opcode, Bits a, Bits b, Bits c) {
    return bit_cast<Bits>(
        formula_f64(opcode, bit_cast<double>(a), bit_cast<double>(b), bit_cast<double>(c)));
}

// Swish's scale is in b.
__device__ __noinline__ Results on_floats(unc_opcode opcode, unc_dtype type, Bits a, Bits b,
                                          Bits c) {
    if (unc_opcode_class_of(opcode) != UNC_ACTIVATION) {
        const vf32 y = formula_f32(opcode, {widen(type, a)}, {widen(type, b)}, {widen(type, c)});
        return {narrow(type, y.value), 0};
    }
    const double scale = opcode == UNC_OP_SWISH       ? bit_cast<double>(b)
                         : opcode == UNC_OP_FAST_GELU ? FORMULA_FAST_GELU_SCALE
                                                      : 1;
    if (!FORMULA_IS_USUAL_SCALE(scale)) {
        return {narrow(type, formula_f64(UNC_OP_SWISH, widen(type, a), scale, 0)), 0};
    }
    const formula_slope slope = formula_slope_of(type, scale);
    return type == UNC_F32   ? activate(opcode, UNC_F32, slope, a, b, c)
           : type == UNC_F16 ? activate(opcode, UNC_F16, slope, a, b, c)
                             : activate(opcode, UNC_BF16, slope, a, b, c);
}

DEVICE_INLINE Results execute(unc_map_instruction instruction, Bits a, Bits b, Bits c) {
    const auto opcode = static_cast<unc_opcode>(instruction.opcode);
    const auto type = static_cast<unc_dtype>(instruction.in_type);
    const bool compares = unc_opcode_class_of(opcode) == UNC_COMPARISON;
    if (opcode == UNC_OP_COPY) {
        return {convert_any(static_cast<unc_dtype>(instruction.out_type), type, a), 0};
    }
    if (opcode == UNC_OP_WHERE) {
        return {static_cast<uint8_t>(a) ? b : c, 0};
    }
    if (!formula_is_float(type)) {
        const int64_t x = formula_integer_of(type, a), y = formula_integer_of(type, b);
        return {static_cast<Bits>(compares
                                      ? FORMULA_COMPARE(opcode, x, y)
                                      : formula_integer(opcode, x, y, formula_integer_of(type, c))),
                0};
    }
    if (compares) {
        return {FORMULA_COMPARE(opcode, widen_any(type, a), widen_any(type, b)), 0};
    }
    return type == UNC_F64 ? Results{on_f64(opcode, a, b, c), 0} : on_floats(opcode, type, a, b, c);
}

struct Registers {
    const Job &job;
    Bits (*cells)[threads];

    __device__ Bits &at(int number, int element, int part = 0) const {
        return cells[(job.cell[number] + part) * job.elements + element][threadIdx.x];
    }
    __device__ Bits get(int number, int element) const {
        const bool constant = number >= UNC_FIRST_CONSTANT && number < UNC_FIRST_TEMPORARY;
        return constant ? job.program.constant[number - UNC_FIRST_CONSTANT] : at(number, element);
    }
};

DEVICE_INLINE void move_operands(const Registers &registers, int64_t index, int element, bool out) {
    const Job &job = registers.job;
    int64_t offset[UNC_SPACE_OPERANDS];
    job.walk.locate(index, offset);
#pragma unroll
    for (int i = 0; i < UNC_SPACE_OPERANDS; i++) {
        if (!((out ? job.program.written : job.program.read) >> i & 1)) {
            continue;
        }
        if (job.program.iotas >> i & 1) {
            registers.at(i, element) = offset[i];
            continue;
        }
        const int parts = is_complex(job.program.type[i]) ? 2 : 1;
        const int size = size_of(static_cast<unc_dtype>(job.program.type[i])) / parts;
        for (int part = 0; part < parts; part++) {
            char *address = job.data[i] + offset[i] + part * size;
            if (out) {
                store(size, address, registers.at(i, element, part));
            } else {
                registers.at(i, element, part) = load(size, address);
            }
        }
    }
}

DEVICE_INLINE void run(const Registers &registers, const unc_map_instruction &instruction,
                       int element) {
    const uint8_t *at = instruction.at;
    const int outputs = unc_opcode_outputs(static_cast<unc_opcode>(instruction.opcode));
    if (instruction.opcode == UNC_OP_REAL || instruction.opcode == UNC_OP_IMAG) {
        registers.at(at[0], element) =
            registers.at(at[1], element, instruction.opcode == UNC_OP_IMAG);
    } else if (is_complex(instruction.out_type)) {
        const Bits second = instruction.opcode == UNC_OP_COPY ? registers.at(at[1], element, 1)
                                                              : registers.get(at[2], element);
        registers.at(at[0], element) = registers.get(at[1], element);
        registers.at(at[0], element, 1) = second;
    } else {
        const Results results = execute(instruction, registers.get(at[outputs], element),
                                        registers.get(at[outputs + 1], element),
                                        registers.get(at[outputs + 2], element));
        registers.at(at[outputs - 1], element) = results.second;
        registers.at(at[0], element) = results.first;
    }
}

__global__ void __launch_bounds__(threads) map_program(const __grid_constant__ Job job) {
    __shared__ Bits cells[room][threads];
    const Registers registers = {job, cells};
    const int64_t first = int64_t{blockIdx.x} * job.elements * threads + threadIdx.x;
    int count = 0;
    for (; count < job.elements && first + count * threads < job.walk.count; count++) {
        move_operands(registers, first + count * threads, count, false);
    }
    for (int i = 0; i < job.program.length; i++) {
        for (int element = 0; element < count; element++) {
            run(registers, job.program.code[i], element);
        }
    }
    for (int element = 0; element < count; element++) {
        move_operands(registers, first + element * threads, element, true);
    }
}

} // namespace

cudaError_t launch_program(const unc_program &program, const Walk &walk, int operands,
                           char *const *data, cudaStream_t stream) {
    Job job = {walk, program, {}, operands, 0, {}};
    int cells = 0;
    for (int i = 0; i < operands; i++) {
        job.data[i] = data[i];
        job.cell[i] = static_cast<uint8_t>(cells);
        cells += is_complex(program.type[i]) ? 2 : 1;
    }
    for (int i = 0; i < program.temporaries; i++) {
        job.cell[UNC_FIRST_TEMPORARY + i] = static_cast<uint8_t>(cells++);
    }
    job.elements = std::min(most_elements, room / std::max(cells, 1));
    return launch(map_program, divide_up(walk.count, job.elements * threads), threads, job, stream);
}
