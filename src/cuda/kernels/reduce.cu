// Folds, running sums and the triangular solve.
//
// A block holds some rows, each with a team of threads that meet in shared memory in a fixed order.
// Neighbouring threads take neighbouring elements: of one row, or of several if rows lie closer
// than places. When blocks would be few, a fold cuts its rows into parts, and a second launch folds
// the parts' results. No atomics are used, so the bits depend on shapes and strides alone.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "cuda/kernels/reduce.h"

namespace reduction {
namespace {

// A team grows until a thread has this few places; rows are cut until there are about enough blocks
// to fill a large GPU; and neighbouring rows fill at least a 32-byte sector of f32.
constexpr int places_per_thread = 16, enough_blocks = 1024, fewest_neighbours = 8;

struct Layout {
    int team; // threads, a power of two
    bool across;
    int64_t blocks, parts; // blocks for each part
};

Layout layout_of(const unc_reduce &reduce) {
    const int64_t rows = unc_space_count(&reduce.rows), length = unc_space_count(&reduce.row);
    const bool sequence = reduce.function >= UNC_REDUCE_SCAN;
    Layout layout = {1, false, 0, 1};
    layout.across = reduce.rows.shape[reduce.rows.rank - 1] >= fewest_neighbours &&
                    std::abs(reduce.rows.stride[X][reduce.rows.rank - 1]) <
                        std::abs(reduce.row.stride[X][reduce.row.rank - 1]);
    const int most = layout.across ? block_threads / fewest_neighbours : block_threads;
    const int least = layout.across ? 1 : fewest_neighbours;
    while (layout.team < most && length > layout.team &&
           (layout.team < least || length / places_per_thread > layout.team)) {
        layout.team *= 2;
    }
    layout.blocks = divide_up(rows, block_threads / layout.team);
    if (!sequence) {
        layout.parts = std::max<int64_t>(
            std::min(enough_blocks / layout.blocks, length / (layout.team * places_per_thread)), 1);
    }
    return layout;
}

struct Job {
    Operands of;
    Layout layout;
    unc_reduce_function function;
    bool adds;          // or keeps the entry that precedes all others
    bool least;         // is the wanted extreme
    bool unit_diagonal; // of a solve
    bool from_parts;    // the second launch of a fold
    double scalar;
    int64_t matrix_step;
    int64_t length; // of a row, or the number of its parts
    Entry *partials;
};

// Where a thread stands. One past the last row only takes part in the barriers.
struct Seat {
    int member, apart; // its place in its team, and the threads from one member to the next
    int64_t row, part;
    bool active;
    char *data[OPERANDS] = {};

    __device__ explicit Seat(const Job &job) {
        const Layout &layout = job.layout;
        const int thread = static_cast<int>(threadIdx.x), teams = block_threads / layout.team;
        member = layout.across ? thread / teams : thread % layout.team;
        apart = layout.across ? teams : 1;
        part = blockIdx.x / layout.blocks;
        row = blockIdx.x % layout.blocks * teams +
              (layout.across ? thread % teams : thread / layout.team);
        active = row < job.of.rows.count;
        int64_t offset[OPERANDS];
        job.of.rows.locate(active ? row : 0, offset);
        for (int i = 0; i < OPERANDS; i++) {
            data[i] = job.of.data[i] ? job.of.data[i] + offset[i] : nullptr;
        }
    }
};

// A sum is carried in an entry's key, as a double or as an integer; zero is the same in both.
DEVICE_INLINE Bits sum_of(const Job &job, Bits a, Bits b) {
    return job.of.floats ? bit_cast<Bits>(bit_cast<double>(a) + bit_cast<double>(b)) : a + b;
}

DEVICE_INLINE Entry merged(const Job &job, const Entry &a, const Entry &b) {
    return job.adds ? Entry{sum_of(job, a.key, b.key), 0} : b.precedes(a) ? b : a;
}

// Member 0 gets the result of its team.
DEVICE_INLINE Entry merge_team(const Job &job, const Seat &seat, Entry own) {
    __shared__ Entry shared[block_threads];
    for (int half = job.layout.team / 2; half > 0; half /= 2) {
        if (seat.member >= half && seat.member < 2 * half) {
            shared[threadIdx.x] = own;
        }
        __syncthreads();
        if (seat.member < half) {
            own = merged(job, own, shared[threadIdx.x + half * seat.apart]);
        }
    }
    return own;
}

DEVICE_INLINE Entry entry_at(const Job &job, const Seat &seat, int64_t place) {
    int64_t offset[OPERANDS];
    job.of.row.locate(place, offset);
    const char *x = seat.data[X] + offset[X];
    const bool norm = job.function == UNC_REDUCE_NORM;
    if (!job.adds) {
        const Bits key = norm ? Operands::key_of(fabs(job.of.real_at(x))) : job.of.key_at(x);
        const bool nan = job.of.floats && key == ~Bits{0};
        return {nan ? 0 : job.least ? key : ~key, place}; // NaN precedes all
    }
    if (!job.of.floats) {
        return {static_cast<Bits>(job.of.whole_at(x)), 0};
    }
    double term = job.of.real_at(x);
    auto double_at = [&](int operand, double if_absent) {
        return seat.data[operand] ? bit_cast<double>(load(8, seat.data[operand] + offset[operand]))
                                  : if_absent;
    };
    if (job.function == UNC_REDUCE_DOT) {
        term = (term - double_at(CENTRE, 0)) * double_at(WEIGHT, 1);
        term *= seat.data[Z] ? job.of.real_at(seat.data[Z] + offset[Z]) : 1;
    } else if (job.function == UNC_REDUCE_SQUARES) {
        term -= double_at(CENTRE, 0);
        term *= term;
    } else if (norm) {
        term = job.scalar == 2   ? term * term
               : job.scalar == 1 ? fabs(term)
               : job.scalar == 0 ? term != 0
                                 : pow(fabs(term), job.scalar);
    }
    return {bit_cast<Bits>(term), 0};
}

DEVICE_INLINE Bits stored(const Job &job, Bits sum) {
    return job.of.floats ? job.of.rounded(bit_cast<double>(sum)) : sum;
}

// An extreme is read again from its place.
DEVICE_INLINE Bits result_of(const Job &job, const Seat &seat, const Entry &entry) {
    if (job.function == UNC_REDUCE_ARGMAX || job.function == UNC_REDUCE_ARGMIN) {
        return entry.place;
    }
    const bool norm = job.function == UNC_REDUCE_NORM;
    auto real = bit_cast<double>(entry.key);
    if (!job.adds) {
        int64_t offset[1];
        job.of.row.locate(entry.place, offset, X);
        if (!job.of.floats) {
            return job.of.whole_at(seat.data[X] + offset[0]);
        }
        real = job.of.real_at(seat.data[X] + offset[0]);
        real = norm ? fabs(real) : real;
    } else if (!job.of.floats) {
        return entry.key;
    } else if (job.function == UNC_REDUCE_SUM) {
        real /= job.scalar;
    } else if (norm && job.scalar != 0 && job.scalar != 1) {
        real = job.scalar == 2 ? sqrt(real) : pow(real, 1 / job.scalar);
    }
    return job.of.rounded(real);
}

__global__ void __launch_bounds__(block_threads) reduce_fold(const __grid_constant__ Job job) {
    const Seat seat(job);
    const Layout &layout = job.layout;
    Entry own = {job.adds ? 0 : ~Bits{0}, INT64_MAX};
    for (int64_t place = seat.part * layout.team + seat.member; seat.active && place < job.length;
         place += layout.parts * layout.team) {
        own = merged(job, own,
                     job.from_parts ? job.partials[seat.row * job.length + place]
                                    : entry_at(job, seat, place));
    }
    own = merge_team(job, seat, own);
    if (seat.active && seat.member == 0 && layout.parts > 1) {
        job.partials[seat.row * layout.parts + seat.part] = own;
    } else if (seat.active && seat.member == 0) {
        store(job.of.size[Y], seat.data[Y], result_of(job, seat, own));
    }
}

// A team takes a place for each member at a time, and sums them in steps that double.
__global__ void __launch_bounds__(block_threads) reduce_scan(const __grid_constant__ Job job) {
    __shared__ Bits shared[2][block_threads]; // used in turn, so that one barrier a step is enough
    const Seat seat(job);
    const int team = job.layout.team;
    Bits carried = 0;
    int turn = 0;
    for (int64_t place = seat.member; place - seat.member < job.length; place += team) {
        const bool inside = seat.active && place < job.length;
        Bits sum = inside ? entry_at(job, seat, place).key : 0;
        for (int back = 1; back <= team; back *= 2) {
            turn ^= 1;
            shared[turn][threadIdx.x] = sum;
            __syncthreads();
            if (back <= seat.member) {
                sum = sum_of(job, shared[turn][threadIdx.x - back * seat.apart], sum);
            }
        }
        if (inside) {
            store(job.of.size[Y], seat.data[Y] + place * job.of.row.step[Y][0],
                  stored(job, sum_of(job, carried, sum)));
        }
        const int last = (team - 1 - seat.member) * seat.apart;
        carried = sum_of(job, carried, shared[turn][threadIdx.x + last]);
    }
}

__global__ void __launch_bounds__(block_threads) reduce_solve(const __grid_constant__ Job job) {
    const Seat seat(job);
    auto y = [&](int64_t i) -> float & {
        return *reinterpret_cast<float *>(seat.data[Y] + i * job.of.row.step[Y][0]);
    };
    auto z = [&](int64_t i, int64_t j) -> double {
        return *reinterpret_cast<const float *>(seat.data[Z] + i * job.matrix_step +
                                                j * job.of.row.step[Z][0]);
    };
    for (int64_t i = 0; i < job.length; i++) {
        double sum = 0;
        for (int64_t j = seat.member; seat.active && j < i; j += job.layout.team) {
            sum += z(i, j) * y(j);
        }
        sum = bit_cast<double>(merge_team(job, seat, {bit_cast<Bits>(sum), 0}).key);
        if (seat.active && seat.member == 0) {
            y(i) = static_cast<float>((y(i) - sum) / (job.unit_diagonal ? 1 : z(i, i)));
        }
        __syncthreads();
    }
}

cudaError_t enqueue_teams(const unc_reduce &reduce, const gpu_work &work) {
    const unc_reduce_function function = reduce.function;
    const bool solve = function == UNC_REDUCE_SOLVE;
    const double scalar = solve ? 0 : reduce.scalar;
    const bool extreme = function == UNC_REDUCE_NORM
                             ? std::isinf(scalar)
                             : function >= UNC_REDUCE_MAX && function <= UNC_REDUCE_ARGMIN;
    Job job = {Operands(reduce, work.data),
               layout_of(reduce),
               function,
               !extreme,
               function == UNC_REDUCE_NORM
                   ? scalar < 0
                   : function == UNC_REDUCE_MIN || function == UNC_REDUCE_ARGMIN,
               reduce.unit_diagonal,
               false,
               scalar,
               solve ? reduce.matrix_stride * size_of(UNC_F32) : 0,
               unc_space_count(&reduce.row),
               static_cast<Entry *>(work.scratch)};
    Layout &layout = job.layout;
    auto *kernel = solve ? reduce_solve : function == UNC_REDUCE_SCAN ? reduce_scan : reduce_fold;
    cudaError_t error =
        launch(kernel, layout.blocks * layout.parts, block_threads, job, work.stream);
    if (error != cudaSuccess || layout.parts == 1) {
        return error;
    }
    job.from_parts = true;
    job.length = layout.parts;
    layout.parts = 1;
    return launch(reduce_fold, layout.blocks, block_threads, job, work.stream);
}

} // namespace
} // namespace reduction

bool supports(const unc_reduce &) {
    return true;
}

size_t scratch_bytes(const unc_reduce &reduce, const unc_gpu &) {
    if (reduce.function == UNC_REDUCE_SORT) {
        return reduction::sort_scratch_bytes(reduce);
    }
    const int64_t parts = reduction::layout_of(reduce).parts;
    return parts > 1 ? parts * unc_space_count(&reduce.rows) * sizeof(reduction::Entry) : 0;
}

cudaError_t enqueue(const unc_reduce &reduce, const gpu_work &work) {
    return reduce.function == UNC_REDUCE_SORT ? reduction::enqueue_sort(reduce, work)
                                              : reduction::enqueue_teams(reduce, work);
}
