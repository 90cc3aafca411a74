// The host: computes the tiling, launches the kernel and checks every output.
#include "harness.h"
#include "kernel.h"

static double Reference(double x) {
    return TEMPLATE_REFERENCE;
}

static Tiling MakeTiling(uint64_t length, uint32_t elementBytes) {
    uint64_t unit = 32 / elementBytes; // buffers and ranges are whole 32-byte blocks
    // Two queues take a quarter of the unified buffer. Instructions such as Sigmoid borrow from the
    // rest, and on a CPU tiles of this size (12 KiB) are about a tenth faster than twice the size.
    uint64_t tileLength = UnifiedBufferBytes() / 4 / (2 * BUFFER_COUNT) / 32 * unit;
    // Share the work among the cores, but give none less than a tile.
    uint64_t share = DivideUp(DivideUp(length, Platform().GetCoreNumAiv()), unit) * unit;
    return {length, max(share, tileLength), static_cast<uint32_t>(tileLength), elementBytes};
}

template <typename T> static void TestKernel(Test &test) {
    uint64_t length = Elements(test.shape);
    DeviceArray<T> x(length), y(length);
    std::vector<T> inputs = x.Randomize(1);

    Tiling tiling = MakeTiling(length, sizeof(T));
    auto blocks = static_cast<uint32_t>(DivideUp(length, tiling.blockLength));
    test.Run([&] {
        if (blocks > 0) { // a launch of no blocks is an error
            template_name_custom<<<blocks, nullptr, test.stream>>>(x.Address(), y.Address(),
                                                                   tiling);
        }
    });

    std::vector<T> outputs = y.Download();
    double precision = sizeof(T) == sizeof(half) ? 0x1p-10 : 0x1p-21;
    for (uint64_t i = 0; i < length; ++i) {
        double expected = Reference(static_cast<float>(inputs[i]));
        // Below 2^-14, float16 loses digits.
        double tolerance = precision * std::fmax(std::fabs(expected), 0x1p-14);
        test.Expect(i, static_cast<float>(outputs[i]), expected, tolerance);
    }
}

int main(int argc, char **argv) {
    return RunTests(argc, argv, {999, 1001}, TestKernel<half>, TestKernel<float>);
}
