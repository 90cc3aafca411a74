// RMS norm in f16: each row is divided by its root mean square, and multiplied by gamma.
#include "helper.h"

int main() {
    constexpr int64_t tokens = 8, hidden = 4096;
    example::Device device;
    const atb::Tensor input = device.random(ACL_FLOAT16, {tokens, hidden});
    const atb::Tensor weight = device.random(ACL_FLOAT16, {hidden});

    atb::infer::RmsNormParam param;
    param.layerType = atb::infer::RmsNormParam::RMS_NORM_NORM;
    param.normParam.epsilon = 1e-6F;
    const atb::Tensor output = device.run(param, {input, weight}).at(0);

    const std::vector<double> x = device.read(input), gamma = device.read(weight);
    std::vector<double> meanSquares(tokens);
    for (size_t i = 0; i < x.size(); i++) {
        meanSquares[i / hidden] += x[i] * x[i] / hidden;
    }
    example::verify("RMS norm", device.read(output), 1e-3, [&](size_t i) {
        return x[i] / std::sqrt(meanSquares[i / hidden] + 1e-6) * gamma[i % hidden];
    });
}
