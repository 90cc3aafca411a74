// Layer normalisation.
//
// A team of threads holds a row in registers, so reads it once: part of a warp for a short row, and
// up to a whole block for a long one. A row that no block can hold is cut into pieces, which are
// measured, combined and then read again to be written, so that a single row fills the GPU.
//
// Sums are in double, over each element's distance from the first. No finite row can overflow them,
// and that first element lies within sqrt(n) deviations of the mean, so taking the squared mean
// away costs at most 15 of their 53 bits. Which thread adds what depends on the row's length and
// type alone, so the bits do too.
#include <algorithm>

#include "cuda/kernels/common.h"

namespace {

// 64 bytes a thread leave room in the 64 registers that each of 1024 threads may have.
constexpr int packs_per_thread = 4, most_threads = 1024;

constexpr float no_weight = 1, no_bias = -0.0F;

enum Stage { whole, measure, apply };

struct Sums {
    double first, second;
};

// mean = origin + shift, kept apart because the sum would lose what a large offset hides.
struct Statistics {
    double origin, shift, rstd;
};

struct Job {
    Walk rows, row;
    char *data[UNC_NORM_OPERANDS];
    bool packed;
    unc_dtype type, weight_type, mean_type, rstd_type;
    double eps;
    int team;
    int64_t pieces, piece_length;
    Sums *moments; // of each piece: its mean less the row's origin, and its squared distances
    Statistics *statistics; // of each row
};

// Over `team` neighbouring threads, all of which get the same bits. The whole block must call it.
__device__ Sums team_sum(Sums sums, int team) {
    __shared__ Sums of_warp[most_threads / warp];
    auto among = [&](int lanes) {
        for (int distance = 1; distance < lanes; distance *= 2) {
            sums.first += __shfl_xor_sync(~0U, sums.first, distance);
            sums.second += __shfl_xor_sync(~0U, sums.second, distance);
        }
    };
    among(team < warp ? team : warp);
    if (team > warp) {
        const unsigned warps = team / warp;
        if (threadIdx.x % warp == 0) {
            of_warp[threadIdx.x / warp] = sums;
        }
        __syncthreads();
        sums = of_warp[(threadIdx.x / warp & ~(warps - 1)) + (threadIdx.x & (warps - 1))];
        among(static_cast<int>(warps));
    }
    return sums;
}

// NaN stays.
DEVICE_INLINE double rstd_of(const Job &job, double squares) {
    return 1 / sqrt((squares < 0 ? 0 : squares) / static_cast<double>(job.row.count) + job.eps);
}

DEVICE_INLINE void write_statistics(const Job &job, int64_t row, const Statistics &found) {
    int64_t offset[2];
    job.rows.locate(row, offset, 2);
    if (char *mean = job.data[UNC_NORM_MEAN]) {
        store(size_of(job.mean_type), mean + offset[0],
              narrow(job.mean_type, found.origin + found.shift));
    }
    if (char *rstd = job.data[UNC_NORM_RSTD]) {
        store(size_of(job.rstd_type), rstd + offset[1], narrow(job.rstd_type, found.rstd));
    }
}

// Distances from an infinity would be NaN, where the mean should be that infinity.
DEVICE_INLINE double origin_at(float first) {
    return fabsf(first) < INFINITY ? first : 0;
}

DEVICE_INLINE float element_at(const Job &job, const char *x, int64_t index) {
    int64_t offset[1];
    job.row.locate(index, offset, UNC_NORM_X);
    return widen(job.type, load(size_of(job.type), x + offset[0]));
}

// A thread's share of a row, or of a piece of one: pack `member`, and then every `team`-th.
struct Share {
    const char *x;
    char *y;
    int64_t start;
    int length, member, team;

    __device__ int place(int pack, int width) const { return (pack * team + member) * width; }
};

// The two ways to a share's elements. Both visit them in the same order.

// Every operand is dense and aligned, and a row is whole packs.
template <unc_dtype type> struct Held {
    static constexpr int size = size_of(type), width = pack_bytes / size;
    Pack packs[packs_per_thread] = {};

    __device__ Held(const Job &, const Share &share) {
#pragma unroll
        for (int k = 0; k < packs_per_thread; k++) {
            if (share.place(k, width) < share.length) {
                packs[k] = load_pack(share.x + (share.start + share.place(k, width)) * size);
            }
        }
    }

    static __device__ float first(const Job &, const Share &share) {
        return widen(type, load(size, share.x + share.start * size));
    }

    template <class Visit>
    __device__ void read(const Job &, const Share &share, Visit visit) const {
#pragma unroll
        for (int k = 0; k < packs_per_thread; k++) {
            if (share.place(k, width) < share.length) {
#pragma unroll
                for (int e = 0; e < width; e++) {
                    visit(widen(type, packs[k].get(size, e)));
                }
            }
        }
    }

    static __device__ void read_floats(const Job &job, int operand, int64_t index, float absent,
                                       float (&values)[width]) {
        const char *base = job.data[operand];
        const bool wide = type != UNC_F32 && job.weight_type == UNC_F32;
        Pack low = base ? load_pack(base + index * (wide ? 4 : size)) : Pack{};
        Pack high = base && wide ? load_pack(base + index * 4 + pack_bytes) : Pack{};
#pragma unroll
        for (int e = 0; e < width; e++) {
            values[e] = !base  ? absent
                        : wide ? widen(UNC_F32, e < 4 ? low.get(4, e % 4) : high.get(4, e % 4))
                               : widen(type, low.get(size, e));
        }
    }

    template <class Result>
    __device__ void write(const Job &job, const Share &share, Result result) const {
#pragma unroll
        for (int k = 0; k < packs_per_thread; k++) {
            if (share.place(k, width) < share.length) {
                const int64_t index = share.start + share.place(k, width);
                float weight[width], bias[width];
                read_floats(job, UNC_NORM_WEIGHT, index, no_weight, weight);
                read_floats(job, UNC_NORM_BIAS, index, no_bias, bias);
                // Converting again is cheaper than the registers to keep the first conversions.
                Pack held = packs[k], out = {};
                for (uint32_t &word : held.word) {
                    asm("" : "+r"(word));
                }
#pragma unroll
                for (int e = 0; e < width; e++) {
                    float x = widen(type, held.get(size, e));
                    out.set(size, e, narrow(type, result(x, weight[e], bias[e])));
                }
                store_pack(share.y + index * size, out);
            }
        }
    }
};

// Any type and layout, an element at a time. The second reading comes from the cache.
struct Strided {
    __device__ Strided(const Job &, const Share &) {}

    static __device__ float first(const Job &job, const Share &share) {
        return element_at(job, share.x, share.start);
    }

    template <class Visit>
    static __device__ void each(const Job &job, const Share &share, Visit visit) {
        const int width = pack_bytes / size_of(job.type);
#pragma unroll 1
        for (int k = 0; share.place(k, width) < share.length; k++) {
#pragma unroll 1
            for (int at = share.place(k, width), e = 0; e < width && at + e < share.length; e++) {
                visit(share.start + at + e);
            }
        }
    }

    template <class Visit>
    __device__ void read(const Job &job, const Share &share, Visit visit) const {
        each(job, share, [&](int64_t index) { visit(element_at(job, share.x, index)); });
    }

    template <class Result>
    __device__ void write(const Job &job, const Share &share, Result result) const {
        each(job, share, [&](int64_t index) {
            int64_t offset[4];
            job.row.locate(index, offset);
            auto factor = [&](int operand, float absent) {
                const char *base = job.data[operand];
                return base ? widen(job.weight_type,
                                    load(size_of(job.weight_type), base + offset[operand]))
                            : absent;
            };
            float x = widen(job.type, load(size_of(job.type), share.x + offset[UNC_NORM_X]));
            float y = result(x, factor(UNC_NORM_WEIGHT, no_weight), factor(UNC_NORM_BIAS, no_bias));
            store(size_of(job.type), share.y + offset[UNC_NORM_Y], narrow(job.type, y));
        });
    }
};

// A team takes a row, or a piece of one. A team past the last row joins in the sums, with nothing.
template <class Elements, Stage stage>
__global__ void __launch_bounds__(most_threads) norm_rows(const __grid_constant__ Job job) {
    const int64_t unit = int64_t{blockIdx.x} * (blockDim.x / job.team) + threadIdx.x / job.team;
    const int64_t row = stage == whole ? unit : unit / job.pieces;
    const int64_t start = stage == whole ? 0 : unit % job.pieces * job.piece_length;
    const int64_t left = row < job.rows.count ? job.row.count - start : 0;
    int64_t offset[2];
    job.rows.locate(left ? row : 0, offset);
    const Share share = {job.data[UNC_NORM_X] + offset[UNC_NORM_X],
                         job.data[UNC_NORM_Y] + offset[UNC_NORM_Y],
                         start,
                         static_cast<int>(left < job.piece_length ? left : job.piece_length),
                         static_cast<int>(threadIdx.x) & (job.team - 1),
                         job.team};
    const Elements elements(job, share);

    Statistics found = {};
    if (stage == apply) {
        found = job.statistics[row];
    } else {
        // The sums keep the team together, so Y replaces this element only after all have read it.
        found.origin = left ? origin_at(Elements::first(job, share)) : 0;
        Sums sums = {};
        elements.read(job, share, [&](float x) {
            double distance = x - found.origin;
            sums = {sums.first + distance, fma(distance, distance, sums.second)};
        });
        sums = team_sum(sums, job.team);
        if (!left) {
            return;
        }
        found.shift = sums.first / share.length;
        const double squares = fma(-found.shift, sums.first, sums.second);
        if (stage == measure) {
            if (share.member == 0) {
                job.moments[unit] = {
                    found.origin - origin_at(element_at(job, share.x, 0)) + found.shift, squares};
            }
            return;
        }
        found.rstd = rstd_of(job, squares);
        if (share.member == 0) {
            write_statistics(job, row, found);
        }
    }

    // With an eps of 0, a constant row still gives the bias.
    const double scale = found.rstd == INFINITY ? 0 : found.rstd;
    elements.write(job, share, [&](float x, float weight, float bias) {
        return fmaf(static_cast<float>((x - found.origin - found.shift) * scale), weight, bias);
    });
}

// A block joins the pieces of a row.
__global__ void __launch_bounds__(block_threads) norm_combine(const __grid_constant__ Job job) {
    const int64_t row = blockIdx.x;
    const Sums *moments = job.moments + row * job.pieces;
    auto length_of = [&](int64_t piece) {
        return static_cast<double>(
            piece + 1 < job.pieces ? job.piece_length : job.row.count - piece * job.piece_length);
    };
    Sums sums = {};
    for (int64_t piece = threadIdx.x; piece < job.pieces; piece += block_threads) {
        sums.first = fma(length_of(piece), moments[piece].first, sums.first);
    }
    const double shift = team_sum(sums, block_threads).first / static_cast<double>(job.row.count);
    __syncthreads(); // the next sum reuses the shared memory of the last
    sums = {};
    for (int64_t piece = threadIdx.x; piece < job.pieces; piece += block_threads) {
        double distance = moments[piece].first - shift;
        sums.first += fma(length_of(piece) * distance, distance, moments[piece].second);
    }
    const double rstd = rstd_of(job, team_sum(sums, block_threads).first);
    if (threadIdx.x == 0) {
        int64_t offset[1];
        job.rows.locate(row, offset, UNC_NORM_X);
        const double origin = origin_at(element_at(job, job.data[UNC_NORM_X] + offset[0], 0));
        job.statistics[row] = {origin, shift, rstd};
        write_statistics(job, row, job.statistics[row]);
    }
}

template <Stage stage> cudaError_t launch_rows(const Job &job, cudaStream_t stream) {
    const int threads = std::max(job.team, block_threads);
    return launch(!job.packed           ? norm_rows<Strided, stage>
                  : job.type == UNC_F32 ? norm_rows<Held<UNC_F32>, stage>
                  : job.type == UNC_F16 ? norm_rows<Held<UNC_F16>, stage>
                                        : norm_rows<Held<UNC_BF16>, stage>,
                  divide_up(job.rows.count * job.pieces, threads / job.team), threads, job, stream);
}

struct Cut {
    int team;
    int64_t pieces, piece_length;
};

Cut cut_of(const unc_norm &norm) {
    const int64_t length = unc_space_count(&norm.row);
    const int64_t per_thread = packs_per_thread * pack_bytes / size_of(norm.type);
    int team = 1;
    while (team <= most_threads && team * per_thread < length) {
        team *= 2;
    }
    team = team > most_threads ? block_threads : team;
    return {team, divide_up(length, team * per_thread), team * per_thread};
}

} // namespace

size_t norm_scratch_bytes(const unc_norm &norm) {
    const int64_t pieces = cut_of(norm).pieces;
    return pieces > 1 ? unc_space_count(&norm.rows) * (pieces * sizeof(Sums) + sizeof(Statistics))
                      : 0;
}

cudaError_t launch_norm(const unc_norm &norm, void *const *data, void *scratch,
                        cudaStream_t stream) {
    const int size = size_of(norm.type), weight_size = size_of(norm.weight_type);
    const int by_row[] = {size, size, size_of(norm.mean_type), size_of(norm.rstd_type)};
    const int in_row[] = {size, size, weight_size, weight_size};
    const Cut cut = cut_of(norm);
    Job job = {Walk(norm.rows, by_row),
               Walk(norm.row, in_row),
               {},
               {},
               norm.type,
               norm.weight_type,
               norm.mean_type,
               norm.rstd_type,
               norm.eps,
               cut.team,
               cut.pieces,
               cut.piece_length,
               nullptr,
               nullptr};
    for (int i = 0; i < UNC_NORM_OPERANDS; i++) {
        job.data[i] = static_cast<char *>(data[i]);
    }
    job.packed = norm.row.rank == 1 && job.row.count * size % pack_bytes == 0;
    for (int i = UNC_NORM_Y; i <= UNC_NORM_BIAS; i++) {
        job.packed &= !data[i] || (norm.row.stride[i][0] == 1 && is_aligned(data[i]));
        job.packed &=
            i > UNC_NORM_X || job.rows.count == 1 || job.rows.keeps_alignment(i, job.rows.rank);
    }
    if (cut.pieces == 1) {
        return launch_rows<whole>(job, stream);
    }
    job.moments = static_cast<Sums *>(scratch);
    job.statistics = reinterpret_cast<Statistics *>(job.moments + job.rows.count * cut.pieces);
    cudaError_t error = launch_rows<measure>(job, stream);
    if (error == cudaSuccess) {
        error = launch(norm_combine, job.rows.count, block_threads, job, stream);
    }
    return error == cudaSuccess ? launch_rows<apply>(job, stream) : error;
}
