// Pooling and its gradients, with a thread for each element of the result.
#include <type_traits>

#include "cuda/kernels/families.h"
#include "cuda/kernels/wide.h"

#include "prim/formula/pooling.h"

namespace {

constexpr int axes = UNC_POOLING_AXES, dimensions = UNC_POOLING_DIMENSIONS;

struct Job {
    unc_pooling pooling;
    char *data[UNC_POOLING_OPERANDS];
    int64_t extent[axes], step[dimensions], results;
};

struct Point {
    int64_t at[axes];
};

DEVICE_INLINE int64_t offset_in(const Job &job, int operand, const Point &point) {
    int64_t offset = 0;
    for (int axis = 0; axis < axes; axis++) {
        offset += point.at[axis] * job.pooling.stride[operand][axis];
    }
    return offset;
}

DEVICE_INLINE uint32_t place_of(const Job &job, const Point &pixel) {
    uint64_t place = 0;
    for (int i = 0; i < dimensions; i++) {
        place = place * job.pooling.window[i].pixels + pixel.at[2 + i];
    }
    return static_cast<uint32_t>(place);
}

DEVICE_INLINE char *place_at(const Job &job, const Point &position) {
    return job.data[UNC_POOLING_PLACES] + 4 * offset_in(job, UNC_POOLING_PLACES, position);
}

DEVICE_INLINE double divisor_at(const Job &job, const Point &position) {
    double divisor = 1;
    for (int i = 0; i < dimensions; i++) {
        divisor *= formula_divisor(&job.pooling, i, position.at[2 + i]);
    }
    return divisor;
}

DEVICE_INLINE bool beats(double x, double best) {
    return x > best || std::isnan(x);
}

DEVICE_INLINE bool beats(uint64_t x, uint64_t best) {
    return static_cast<int64_t>(x) > static_cast<int64_t>(best);
}

DEVICE_INLINE double divided(double sum, double divisor) {
    return sum / divisor;
}

DEVICE_INLINE uint64_t divided(uint64_t sum, double divisor) {
    return formula_integer_average(sum, divisor);
}

// `place` is that of a maximum so far, or of a gradient's own pixel.
template <class Sum>
DEVICE_INLINE void take(const Job &job, const Point &source, Sum &value, uint32_t &place) {
    const unc_pooling_function function = job.pooling.function;
    const Sum x = read_wide<Sum>(job.pooling.type, job.data[UNC_POOLING_SOURCE],
                                 offset_in(job, UNC_POOLING_SOURCE, source));
    if (function == UNC_POOLING_MAX_GRADIENT) {
        uint32_t chosen;
        memcpy(&chosen, place_at(job, source), sizeof chosen);
        value += chosen == place ? x : 0;
    } else if (function != UNC_POOLING_MAX) {
        value += function == UNC_POOLING_AVERAGE ? x : divided(x, divisor_at(job, source));
    } else if (beats(x, value)) {
        value = x;
        place = place_of(job, source);
    }
}

template <class Sum>
__global__ void __launch_bounds__(block_threads) pool(const __grid_constant__ Job job) {
    const unc_pooling &pooling = job.pooling;
    int64_t index = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    if (index >= job.results) {
        return;
    }
    Point result;
    for (int axis = axes - 1; axis >= 0; index /= job.extent[axis--]) {
        result.at[axis] = index % job.extent[axis];
    }
    Point source = result;
    formula_span spans[dimensions];
    for (int i = 0; i < dimensions; i++) {
        spans[i] = formula_span_of(&pooling, i, result.at[2 + i], job.step[i]);
        source.at[2 + i] = spans[i].first;
    }
    const bool is_max = pooling.function == UNC_POOLING_MAX;
    uint32_t place = place_of(job, is_max ? source : result);
    Sum value = 0;
    if constexpr (std::is_integral_v<Sum>) {
        value = is_max ? formula_least_integer(pooling.type) : 0;
    } else if (is_max) {
        value = -HUGE_VAL;
    }
    for (int64_t z = 0; z < spans[0].count; z++) {
        source.at[2] = spans[0].first + z * job.step[0];
        for (int64_t y = 0; y < spans[1].count; y++) {
            source.at[3] = spans[1].first + y * job.step[1];
            for (int64_t x = 0; x < spans[2].count; x++) {
                source.at[4] = spans[2].first + x * job.step[2];
                take(job, source, value, place);
            }
        }
    }
    if (pooling.function == UNC_POOLING_AVERAGE) {
        value = divided(value, divisor_at(job, result));
    } else if (is_max && job.data[UNC_POOLING_PLACES]) {
        memcpy(place_at(job, result), &place, sizeof place);
    }
    write_wide(pooling.type, job.data[UNC_POOLING_RESULT],
               offset_in(job, UNC_POOLING_RESULT, result), value);
}

} // namespace

bool supports(const unc_pooling &) {
    return true;
}

size_t scratch_bytes(const unc_pooling &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_pooling &pooling, const gpu_work &work) {
    Job job = {
        pooling, {}, {pooling.images, pooling.channels}, {}, pooling.images * pooling.channels};
    for (int i = 0; i < UNC_POOLING_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    for (int i = 0; i < dimensions; i++) {
        job.results *= job.extent[2 + i] = formula_result_extent(&pooling, i);
        job.step[i] = formula_span_step(&pooling, i);
    }
    const bool integers = unc_sum_type_of(pooling.type) == UNC_SUM_I64;
    return launch(integers ? pool<uint64_t> : pool<double>, divide_up(job.results, block_threads),
                  block_threads, job, work.stream);
}
