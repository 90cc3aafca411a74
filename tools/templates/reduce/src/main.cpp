// The host: computes the tiling, launches the kernel and checks every output.
#include "harness.h"
#include "kernel.h"

static Tiling MakeTiling(uint64_t rows, uint64_t rowLength, uint32_t elementBytes) {
    Tiling tiling{};
    tiling.rowLength = rowLength;
    tiling.elementBytes = elementBytes;
    // The input queue and two float32 buffers take at most half of the unified buffer.
    uint64_t tileBytes = UnifiedBufferBytes() / 2 / (BUFFER_COUNT + 2) / 256 * 256;
    tiling.tileLength = static_cast<uint32_t>(tileBytes / sizeof(float));
    tiling.tilesPerRow = DivideUp(rowLength, tiling.tileLength);
    tiling.tileCount = rows * tiling.tilesPerRow;
    tiling.tilesPerBlock = max(DivideUp(tiling.tileCount, Platform().GetCoreNumAiv()), uint64_t{1});
    return tiling;
}

template <typename T> static void TestKernel(Test &test) {
    uint64_t rowLength = test.shape.back();
    uint64_t rows = Elements({test.shape.begin(), test.shape.end() - 1});
    DeviceArray<T> x(Elements(test.shape));
    DeviceArray<float> y(rows);
    std::vector<T> inputs = x.Randomize(1);

    Tiling tiling = MakeTiling(rows, rowLength, sizeof(T));
    auto blocks = static_cast<uint32_t>(DivideUp(tiling.tileCount, tiling.tilesPerBlock));
    test.Run([&] {
        y.Zero(test.stream);
        if (blocks > 0) { // a launch of no blocks is an error
            template_name_custom<<<blocks, nullptr, test.stream>>>(x.Address(), y.Address(),
                                                                   tiling);
        }
    });

    std::vector<float> outputs = y.Download();
    for (uint64_t row = 0; row < rows; ++row) {
        double sum = 0, magnitude = 0;
        for (uint64_t i = row * rowLength; i < (row + 1) * rowLength; ++i) {
            double term = static_cast<float>(inputs[i]);
            sum += term;
            magnitude += std::fabs(term);
        }
        test.Expect(row, outputs[row], sum, 0x1p-21 * magnitude);
    }
}

int main(int argc, char **argv) {
    return RunTests(argc, argv, {99, 10001}, TestKernel<half>, TestKernel<float>);
}
