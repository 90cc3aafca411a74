// Linear three ways: with a bias, with the weight in the NZ layout, and as an einsum over heads.
#include "helper.h"

namespace {

constexpr int64_t m = 6, k = 128, n = 48, heads = 4;

double dot(const std::vector<double> &x, size_t row, const std::vector<double> &w, size_t column) {
    double sum = 0;
    for (size_t i = 0; i < k; i++) {
        sum += x[row * k + i] * w[column * k + i];
    }
    return sum;
}

void withBias(example::Device &device) {
    const atb::Tensor input = device.random(ACL_FLOAT16, {m, k});
    const atb::Tensor weight = device.random(ACL_FLOAT16, {n, k});
    const atb::Tensor bias = device.random(ACL_FLOAT16, {1, n});
    const std::vector<double> x = device.read(input), w = device.read(weight),
                              b = device.read(bias);
    auto formula = [&](size_t i) { return dot(x, i / n, w, i % n) + b[i % n]; };

    const atb::infer::LinearParam param; // By default it has a bias, and the weight is [n, k].
    example::verify("Linear", device.read(device.run(param, {input, weight, bias}).at(0)), 1e-3,
                    formula);

    const atb::Tensor tiled = device.toNz(weight);
    example::verify("Linear, NZ", device.read(device.run(param, {input, tiled, bias}).at(0)), 1e-3,
                    formula);
    example::verify("NZ and back", device.read(device.fromNz(tiled, n, k)), 0,
                    [&](size_t i) { return w[i]; });
}

// [m, heads, k] times [heads, n, k] gives [m, heads, n].
void asEinsum(example::Device &device) {
    const atb::Tensor input = device.random(ACL_FLOAT16, {m, heads, k});
    const atb::Tensor weight = device.random(ACL_FLOAT16, {heads, n, k});
    const std::vector<double> x = device.read(input), w = device.read(weight);

    atb::infer::LinearParam param;
    param.hasBias = false;
    param.matmulType = atb::infer::LinearParam::MATMUL_EIN_SUM;
    example::verify("Linear, einsum", device.read(device.run(param, {input, weight}).at(0)), 1e-3,
                    [&](size_t i) { return dot(x, i / n, w, i % (heads * n)); });
}

} // namespace

int main() {
    example::Device device;
    withBias(device);
    asEinsum(device);
}
