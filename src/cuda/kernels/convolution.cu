// Convolution and its gradients, straight from their definition: a thread for each element of the
// result, which it sums in f64 or in 64-bit integers.
#include "cuda/kernels/families.h"
#include "cuda/kernels/wide.h"

namespace {

constexpr int axes = UNC_CONVOLUTION_AXES;

// The indices of a term. For the input's gradient, the positions' places hold pixels.
struct Term {
    int64_t at[axes];
};

struct Job {
    unc_convolution problem;
    char *data[UNC_CONVOLUTION_OPERANDS];
    Term kept, summed; // extents; each axis has 1 in one of the two
    int64_t results;
};

DEVICE_INLINE int64_t offset_in(const Job &job, int operand, const Term &term) {
    int64_t offset = 0;
    for (int axis = 0; axis < axes; axis++) {
        offset += term.at[axis] * job.problem.tensor[operand].stride[axis];
    }
    return offset;
}

template <class Sum> DEVICE_INLINE Sum element(const Job &job, int operand, const Term &term) {
    return read_wide<Sum>(job.problem.tensor[operand].type, job.data[operand],
                          offset_in(job, operand, term));
}

// Turns positions into pixels, or pixels into positions. False if there are none such.
DEVICE_INLINE bool cross(const Job &job, Term &term) {
    const bool to_positions = job.problem.function == UNC_CONVOLUTION_INPUT_GRADIENT;
    for (int i = 0; i < UNC_CONVOLUTION_DIMENSIONS; i++) {
        const unc_convolution_window &window = job.problem.window[i];
        const int64_t shift = term.at[UNC_AXIS_TAP + i] * window.dilation - window.padding;
        int64_t &at = term.at[UNC_AXIS_POSITION + i];
        if (to_positions && (at - shift) % window.stride != 0) {
            return false;
        }
        at = to_positions ? (at - shift) / window.stride : at * window.stride + shift;
        if (at < 0 ||
            at >= (to_positions ? job.problem.extent[UNC_AXIS_POSITION + i] : window.pixels)) {
            return false;
        }
    }
    return true;
}

template <class Sum> DEVICE_INLINE Sum product(const Job &job, const Term &term) {
    Term crossed = term;
    const bool inside = cross(job, crossed);
    if (job.problem.function == UNC_CONVOLUTION_INPUT_GRADIENT) {
        return inside ? element<Sum>(job, UNC_CONVOLUTION_OUTPUT, crossed) *
                            element<Sum>(job, UNC_CONVOLUTION_WEIGHT, term)
                      : 0;
    }
    const int other = job.problem.function == UNC_CONVOLUTION_FORWARD ? UNC_CONVOLUTION_WEIGHT
                                                                      : UNC_CONVOLUTION_OUTPUT;
    return (inside ? element<Sum>(job, UNC_CONVOLUTION_INPUT, crossed) : 0) *
           element<Sum>(job, other, term);
}

// Steps along the summed axes. After the last term it gives false, and they are all 0 again.
DEVICE_INLINE bool advance(const Job &job, Term &term) {
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (job.summed.at[axis] == 1) {
            continue;
        }
        if (++term.at[axis] < job.summed.at[axis]) {
            return true;
        }
        term.at[axis] = 0;
    }
    return false;
}

template <class Sum>
__global__ void __launch_bounds__(block_threads) convolve(const __grid_constant__ Job job) {
    int64_t index = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (index >= job.results) {
        return;
    }
    Term term;
    for (int axis = axes - 1; axis >= 0; index /= job.kept.at[axis--]) {
        term.at[axis] = index % job.kept.at[axis];
    }
    Sum sum = job.data[UNC_CONVOLUTION_BIAS] ? element<Sum>(job, UNC_CONVOLUTION_BIAS, term) : 0;
    do {
        sum += product<Sum>(job, term);
    } while (advance(job, term));
    const int result = job.problem.function;
    write_wide(job.problem.tensor[result].type, job.data[result], offset_in(job, result, term),
               sum);
}

bool is_summed(unc_convolution_function function, int axis) {
    if (function == UNC_CONVOLUTION_WEIGHT_GRADIENT) {
        return axis == UNC_AXIS_IMAGE || (axis >= UNC_AXIS_POSITION && axis < UNC_AXIS_TAP);
    }
    return axis >= UNC_AXIS_TAP ||
           axis == (function == UNC_CONVOLUTION_FORWARD ? UNC_AXIS_CHANNEL : UNC_AXIS_FILTER);
}

} // namespace

bool supports(const unc_convolution &) {
    return true;
}

size_t scratch_bytes(const unc_convolution &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_convolution &problem, const gpu_work &work) {
    Job job = {problem, {}, {}, {}, 1};
    for (int i = 0; i < UNC_CONVOLUTION_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    for (int axis = 0; axis < axes; axis++) {
        const bool of_pixels = problem.function == UNC_CONVOLUTION_INPUT_GRADIENT &&
                               axis >= UNC_AXIS_POSITION && axis < UNC_AXIS_TAP;
        const int64_t extent =
            of_pixels ? problem.window[axis - UNC_AXIS_POSITION].pixels : problem.extent[axis];
        const bool summed = is_summed(problem.function, axis);
        job.summed.at[axis] = summed ? extent : 1;
        job.results *= job.kept.at[axis] = summed ? 1 : extent;
    }
    const bool integers = unc_convolution_sum_type(&problem) == UNC_SUM_I64;
    return launch(integers ? convolve<uint64_t> : convolve<double>,
                  divide_up(job.results, block_threads), block_threads, job, work.stream);
}
