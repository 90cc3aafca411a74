// Softmax, norms and rotation.
//
// A team of threads shares a row: part of a warp for a short one, and a block for a long one. Later
// passes find the row in the cache. Sums are in double, which no finite row overflows, and which
// thread adds what depends on the row's length alone, so the bits do too.
#include "cuda/kernels/families.h"
#include "cuda/kernels/team.h"

#include "prim/formula/decay.h"

namespace {

// A team grows until each member has about this many elements.
constexpr int64_t share_length = 8;

struct Job {
    Walk rows;
    char *data[UNC_ROW_OPERANDS];
    unc_row_function function;
    unc_dtype type, side_type, statistic_type;
    float lift;
    double eps;
    int64_t length, stride;
    int team;
};

// A thread's elements of a row: `member`, and then every team-th. A team past the last row has
// none, but still joins in the folds.
struct Share {
    const Job &job;
    int64_t offset[UNC_ROW_OPERANDS];
    int64_t member, length;

    __device__ float get(int operand, int64_t index) const {
        const unc_dtype type =
            operand == UNC_ROW_A || operand == UNC_ROW_B ? job.side_type : job.type;
        const int size = type == UNC_F32 ? 4 : 2;
        return widen(type,
                     load(size, job.data[operand] + offset[operand] + index * job.stride * size));
    }

    __device__ double of_row(int operand) const {
        return widen(UNC_F32, load(4, job.data[operand] + offset[operand]));
    }

    __device__ void put(int64_t index, float value) const {
        const int size = job.type == UNC_F32 ? 4 : 2;
        store(size, job.data[UNC_ROW_Y] + offset[UNC_ROW_Y] + index * job.stride * size,
              narrow(job.type, value));
    }

    template <class Visit> __device__ void each(Visit visit) const {
        for (int64_t index = member; index < length; index += job.team) {
            visit(index, get(UNC_ROW_X, index));
        }
    }
};

// With labels, gives the loss.
DEVICE_INLINE double softmax(const Share &share) {
    float top = -INFINITY;
    share.each([&](int64_t, float x) { top = fmaxf(top, x); });
    top = fold_team(top, share.job.team, Larger());
    auto weight = [&](float x) { return formula_lifted_weight({top}, {x}).value; };

    double sum = 0, loss = 0;
    share.each([&](int64_t, float x) { sum += weight(x); });
    sum = fold_team(sum, share.job.team, Plus());
    const auto part = static_cast<float>(1 / sum);
    if (share.job.function == UNC_ROW_SOFTMAX) {
        share.each([&](int64_t index, float x) { share.put(index, weight(x) * part); });
        return 0;
    }
    const double logarithm = log(sum / FORMULA_WEIGHT_LIFT);
    if (share.job.function == UNC_ROW_LOG_SOFTMAX) {
        share.each([&](int64_t index, float x) {
            share.put(index, (x - top) - static_cast<float>(logarithm));
        });
        return 0;
    }
    share.each([&](int64_t index, float x) {
        const float label = share.get(UNC_ROW_A, index);
        const double surprise = (static_cast<double>(top) - x) + logarithm;
        loss += label == 0 && surprise == INFINITY ? 0 : label * surprise;
        share.put(index, fmaf(weight(x), part, -label));
    });
    return fold_team(loss, share.job.team, Plus());
}

DEVICE_INLINE void softmax_gradient(const Share &share) {
    double sum = 0;
    share.each([&](int64_t index, double x) { sum += x * share.get(UNC_ROW_GRADIENT, index); });
    sum = fold_team(sum, share.job.team, Plus());
    share.each([&](int64_t index, double x) {
        share.put(index, static_cast<float>(x * (share.get(UNC_ROW_GRADIENT, index) - sum)));
    });
}

DEVICE_INLINE void layer_norm_gradient(const Share &share) {
    const double mean = share.of_row(UNC_ROW_MEAN), rstd = share.of_row(UNC_ROW_STATISTIC);
    const auto length = static_cast<double>(share.job.length);
    auto weighted = [&](int64_t index) {
        return static_cast<double>(share.get(UNC_ROW_GRADIENT, index)) *
               share.get(UNC_ROW_A, index);
    };
    double sum = 0, moment = 0;
    share.each([&](int64_t index, double x) {
        sum += weighted(index);
        moment += weighted(index) * (x - mean);
    });
    const double shift = fold_team(sum, share.job.team, Plus()) / length;
    const double slope = fold_team(moment, share.job.team, Plus()) * rstd * rstd / length;
    share.each([&](int64_t index, double x) {
        share.put(index, static_cast<float>((weighted(index) - shift - (x - mean) * slope) * rstd));
    });
}

DEVICE_INLINE void affine(const Share &share) {
    const Job &job = share.job;
    const auto *of = reinterpret_cast<const double *>(job.data[UNC_ROW_STATISTIC] +
                                                      share.offset[UNC_ROW_STATISTIC]);
    share.each([&](int64_t index, double x) {
        double y = fma(x - of[UNC_AFFINE_CENTRE], of[UNC_AFFINE_SLOPE], of[UNC_AFFINE_SHIFT]);
        if (job.data[UNC_ROW_GRADIENT]) {
            y += share.get(UNC_ROW_GRADIENT, index) * of[UNC_AFFINE_GAIN];
        }
        share.put(index, static_cast<float>(y));
    });
}

DEVICE_INLINE double rms_norm(const Share &share) {
    const Job &job = share.job;
    double squares = 0;
    share.each([&](int64_t, double x) { squares = fma(x, x, squares); });
    squares = fold_team(squares, job.team, Plus());
    const double rstd = 1 / sqrt(squares / static_cast<double>(job.length) + job.eps);
    share.each([&](int64_t index, float x) {
        share.put(index, static_cast<float>(x * rstd) * (share.get(UNC_ROW_A, index) + job.lift));
    });
    return rstd;
}

// One thread has both elements of a pair, so y may be x.
DEVICE_INLINE void rotate(const Share &share, bool halves) {
    for (int64_t pair = share.member; pair < share.length / 2; pair += share.job.team) {
        const int64_t i = halves ? pair : 2 * pair, j = i + (halves ? share.length / 2 : 1);
        const float a = share.get(UNC_ROW_X, i), b = share.get(UNC_ROW_X, j);
        share.put(i, fmaf(a, share.get(UNC_ROW_A, i), -b * share.get(UNC_ROW_B, i)));
        share.put(j, fmaf(b, share.get(UNC_ROW_A, j), a * share.get(UNC_ROW_B, j)));
    }
}

__global__ void __launch_bounds__(block_threads) by_rows(const __grid_constant__ Job job) {
    const int64_t row = int64_t{blockIdx.x} * (block_threads / job.team) + threadIdx.x / job.team;
    const bool real = row < job.rows.count;
    Share share = {job, {}, threadIdx.x % job.team, real ? job.length : 0};
    job.rows.locate(real ? row : 0, share.offset);
    double statistic = 0;
    if (job.function == UNC_ROW_RMS_NORM) {
        statistic = rms_norm(share);
    } else if (job.function == UNC_ROW_SOFTMAX || job.function == UNC_ROW_LOG_SOFTMAX ||
               job.function == UNC_ROW_CROSS_ENTROPY) {
        statistic = softmax(share);
    } else if (job.function == UNC_ROW_SOFTMAX_GRADIENT) {
        softmax_gradient(share);
    } else if (job.function == UNC_ROW_LAYER_NORM_GRADIENT) {
        layer_norm_gradient(share);
        return;
    } else if (job.function == UNC_ROW_AFFINE) {
        affine(share);
        return;
    } else {
        rotate(share, job.function == UNC_ROW_ROTATE_HALVES);
    }
    if (real && share.member == 0 && job.data[UNC_ROW_STATISTIC]) {
        store(size_of(job.statistic_type),
              job.data[UNC_ROW_STATISTIC] + share.offset[UNC_ROW_STATISTIC],
              narrow(job.statistic_type, statistic));
    }
}

} // namespace

bool supports(const unc_row &) {
    return true;
}

size_t scratch_bytes(const unc_row &, const unc_gpu &) {
    return 0;
}

cudaError_t enqueue(const unc_row &row, const gpu_work &work) {
    int team = 1;
    while (team <= warp && team * share_length < row.length) {
        team *= 2;
    }
    team = team <= warp                                    ? team
           : row.length < block_threads * share_length / 2 ? warp
                                                           : block_threads;
    const int size = size_of(row.type), side = size_of(row.side_type);
    const int sizes[] = {
        size, size, size_of(row.statistic_type), side, side, size, size_of(UNC_F32)};
    Job job = {Walk(row.rows, sizes),
               {},
               row.function,
               row.type,
               row.side_type,
               row.statistic_type,
               row.lift,
               row.eps,
               row.length,
               row.stride,
               team};
    for (int i = 0; i < UNC_ROW_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(work.data[i]);
    }
    return launch(by_rows, divide_up(job.rows.count, block_threads / team), block_threads, job,
                  work.stream);
}
