// Llama's rotary embedding: element j of a head, and the one half a head further, are a point that
// is turned by an angle that grows with the token's position.
#include "helper.h"

namespace {

constexpr int64_t tokens = 16, heads = 8, keyHeads = 2, size = 64, half = size / 2;

double angleOf(size_t token, size_t j) {
    return static_cast<double>(token) * std::pow(10000, -static_cast<double>(j % half) / half);
}

} // namespace

int main() {
    example::Device device;
    std::vector<float> cosines, sines;
    for (size_t i = 0; i < tokens * size; i++) {
        cosines.push_back(static_cast<float>(std::cos(angleOf(i / size, i))));
        sines.push_back(static_cast<float>(std::sin(angleOf(i / size, i))));
    }
    const example::Tensors inputs{
        device.random(ACL_FLOAT16, {tokens, heads * size}),
        device.random(ACL_FLOAT16, {tokens, keyHeads * size}),
        device.cast(device.make(ACL_FLOAT, {tokens, size}, cosines), ACL_FLOAT16),
        device.cast(device.make(ACL_FLOAT, {tokens, size}, sines), ACL_FLOAT16),
        device.make(ACL_INT32, {1}, std::vector<int32_t>{tokens})};

    atb::infer::RopeParam param;
    param.rotaryCoeff = 2;
    const example::Tensors outputs = device.run(param, inputs);

    for (size_t n = 0; n < 2; n++) {
        const std::vector<double> x = device.read(inputs.at(n));
        example::verify(n ? "RoPE, keys" : "RoPE, queries", device.read(outputs.at(n)), 2e-3,
                        [&](size_t i) {
                            double angle = angleOf(i / (x.size() / tokens), i);
                            double turned = i % size < half ? -x[i + half] : x[i - half];
                            return x[i] * std::cos(angle) + turned * std::sin(angle);
                        });
    }
}
