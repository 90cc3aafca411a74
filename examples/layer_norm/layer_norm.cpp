// Runs aclnnFastLayerNorm on random values or on your own .bin files (see --help), and checks every
// result against the formula in double precision. Nothing here is particular to Uncanny.
#include <functional>
#include <numeric>

#include <aclnnop/aclnn_layer_norm.h>

#include "data.h"

namespace {

using example::Bytes;
using example::Type;

// A tensor with its device memory. With no bytes it is an absent optional.
struct Tensor {
    void *memory = nullptr;
    aclTensor *handle = nullptr;
    size_t bytes;

    Tensor(const std::vector<int64_t> &shape, const Type &type, size_t size) : bytes(size) {
        if (bytes > 0) {
            memory = example::allocate(bytes);
            handle = aclCreateTensor(shape.data(), shape.size(), type.dtype, nullptr, 0,
                                     ACL_FORMAT_ND, shape.data(), shape.size(), memory);
        }
    }
    Tensor(const std::vector<int64_t> &shape, const Type &type, const Bytes &values)
        : Tensor(shape, type, values.size()) {
        if (memory) {
            example::upload(memory, values);
        }
    }
    Tensor(const Tensor &) = delete;
    ~Tensor() {
        if (memory) {
            CHECK(aclDestroyTensor(handle));
            CHECK(aclrtFree(memory));
        }
    }
    Bytes read() const { return example::download<char>(memory, bytes); }
};

struct Problem {
    std::vector<int64_t> shape;
    size_t rows, width;
    Type type;
    double eps;
    Bytes x, weight, bias;
};

struct Result {
    Bytes y, mean, rstd;
    double seconds;
};

Problem readProblem(const example::Options &options) {
    const Type &type = options.type;
    std::vector<int64_t> shape = example::shapeOf(options.shapeText.c_str());
    size_t width = shape.back();
    size_t rows =
        std::accumulate(shape.begin(), shape.end() - 1, int64_t{1}, std::multiplies<int64_t>());
    std::minstd_rand generator(1);
    // With the user's own input, a weight or bias that is not given is absent.
    auto read = [&](const char *path, size_t count) {
        return path            ? example::readFile(path, count, type)
               : options.input ? Bytes()
                               : type.random(count, generator);
    };
    return {shape,
            rows,
            width,
            type,
            options.eps,
            read(options.input, rows * width),
            read(options.weight, width),
            read(options.bias, width)};
}

Result normalise(const Problem &problem, aclrtStream stream) {
    const Type &type = problem.type;
    const std::vector<int64_t> row = {problem.shape.back()};
    std::vector<int64_t> perRow = problem.shape;
    perRow.back() = 1;
    Tensor x(problem.shape, type, problem.x), y(problem.shape, type, problem.x.size());
    Tensor weight(row, type, problem.weight), bias(row, type, problem.bias);
    Tensor mean(perRow, type, problem.rows * type.size), rstd(perRow, type, mean.bytes);
    aclIntArray *normalizedShape = aclCreateIntArray(row.data(), row.size());

    double seconds = example::timeOf([&] {
        uint64_t workspaceSize = 0;
        aclOpExecutor *executor = nullptr;
        CHECK(aclnnFastLayerNormGetWorkspaceSize(x.handle, normalizedShape, weight.handle,
                                                 bias.handle, problem.eps, y.handle, mean.handle,
                                                 rstd.handle, &workspaceSize, &executor));
        void *workspace = workspaceSize > 0 ? example::allocate(workspaceSize) : nullptr;
        CHECK(aclnnFastLayerNorm(workspace, workspaceSize, executor, stream));
        CHECK(aclrtSynchronizeStream(stream));
        if (workspace) {
            CHECK(aclrtFree(workspace));
        }
    });
    CHECK(aclDestroyIntArray(normalizedShape));
    return {y.read(), mean.read(), rstd.read(), seconds};
}

void check(const Problem &problem, const Result &result) {
    const Type &type = problem.type;
    example::Errors errors;
    // Each error is in ULP of `size`, the largest term behind the value.
    auto add = [&](double found, double right, double size) {
        bool overflows = std::isinf(found) && found * right > 0 && std::fabs(right) > type.largest;
        errors.add(overflows ? right : found, right,
                   example::unitAt(size, type.fractionBits, type.smallest));
    };
    std::vector<double> x(problem.width);
    for (size_t row = 0; row < problem.rows; row++) {
        double sum = 0, largest = 0, squares = 0;
        for (size_t i = 0; i < x.size(); i++) {
            sum += x[i] = type.get(problem.x, row * x.size() + i);
            largest = std::max(largest, std::fabs(x[i]));
        }
        double mean = sum / static_cast<double>(x.size());
        for (double value : x) {
            squares += (value - mean) * (value - mean);
        }
        double rstd = 1 / std::sqrt(squares / static_cast<double>(x.size()) + problem.eps);
        if (std::isfinite(sum)) {
            add(type.get(result.mean, row), mean, largest);
            add(type.get(result.rstd, row), rstd, rstd);
        }
        for (size_t i = 0; i < x.size(); i++) {
            double weight = problem.weight.empty() ? 1 : type.get(problem.weight, i);
            double bias = problem.bias.empty() ? 0 : type.get(problem.bias, i);
            double normal = (x[i] - mean) * rstd;
            add(type.get(result.y, row * x.size() + i), normal * weight + bias,
                std::max(1.0, std::fabs(normal)) * std::fabs(weight) + std::fabs(bias));
        }
    }
    // Multiplying by a weight can double an error in ULP, and the result is rounded once more.
    errors.report("FastLayerNorm", type.size == 4 ? 7.5 : 1, result.seconds, 2 * problem.x.size());
}

} // namespace

int main(int argc, char **argv) try {
    example::Options options = example::readOptions(argc, argv);
    Problem problem = readProblem(options);

    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    aclrtStream stream = nullptr;
    CHECK(aclrtCreateStream(&stream));
    Result result = normalise(problem, stream);
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());

    check(problem, result);
    if (options.output) {
        example::writeFile(options.output, result.y);
    }
    std::puts("FastLayerNorm demo success!");
} catch (const std::bad_alloc &) {
    std::fputs("layer_norm: there is not enough memory for that --shape\n", stderr);
    return EXIT_FAILURE;
} catch (const std::exception &error) {
    std::fprintf(stderr, "layer_norm: %s\n", error.what());
    return EXIT_FAILURE;
}
