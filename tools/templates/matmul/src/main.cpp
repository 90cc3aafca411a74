// The host: computes the tiling, launches the kernel and checks every output.
#include "harness.h"
#include "kernel.h"
#include "tiling/tiling_api.h"

static Tiling MakeTiling(uint64_t m, uint64_t k, uint64_t n, uint32_t elementBytes) {
    namespace api = matmul_tiling;
    auto type = elementBytes == sizeof(half) ? api::DataType::DT_FLOAT16 : api::DataType::DT_FLOAT;
    api::MultiCoreMatmulTiling planner(Platform());
    planner.SetDim(static_cast<int32_t>(Platform().GetCoreNumAic()));
    planner.SetAType(api::TPosition::GM, api::CubeFormat::ND, type);
    planner.SetBType(api::TPosition::GM, api::CubeFormat::ND, type);
    planner.SetCType(api::TPosition::GM, api::CubeFormat::ND, api::DataType::DT_FLOAT);
    auto rows = static_cast<int32_t>(m), columns = static_cast<int32_t>(n);
    planner.SetOrgShape(rows, columns, static_cast<int32_t>(k));
    planner.SetShape(rows, columns, static_cast<int32_t>(k));
    planner.SetBias(false);
    planner.SetBufferSpace(-1, -1, -1);

    optiling::TCubeTiling plan;
    if (planner.GetTiling(plan) != 0) {
        Fail("no tiling fits this shape");
    }
    Tiling tiling{};
    plan.SaveToBuffer(&tiling.cube, sizeof tiling.cube);
    tiling.elementBytes = elementBytes;
    return tiling;
}

template <typename T> static void TestKernel(Test &test) {
    Shape &shape = test.shape;
    for (const Shape usual{0, 17, 5}; shape.size() < usual.size();) {
        shape.push_back(usual[shape.size()]);
    }
    uint64_t m = shape[0], k = shape[1], n = shape[2];
    if (shape.size() > 3 || m > INT32_MAX || k > INT32_MAX || n > INT32_MAX) {
        Fail("the shape is M [K [N]], each under 2^31");
    }
    DeviceArray<T> a(Elements({m, k})), b(Elements({k, n}));
    DeviceArray<float> c(Elements({m, n}));
    DeviceArray<uint8_t> workspace(Platform().GetLibApiWorkSpaceSize());
    std::vector<T> left = a.Randomize(1), right = b.Randomize(2);

    if (m == 0 || k == 0 || n == 0) { // there is no tiling for an empty matrix
        test.Run([&] { c.Zero(test.stream); });
    } else {
        Tiling tiling = MakeTiling(m, k, n, sizeof(T));
        test.Run([&] {
            template_name_custom<<<tiling.cube.usedCoreNum, nullptr, test.stream>>>(
                a.Address(), b.Address(), c.Address(), workspace.Address(), tiling);
        });
    }

    std::vector<float> outputs = c.Download();
    std::vector<float> wideLeft(left.begin(), left.end()), wideRight(right.begin(), right.end());
    for (uint64_t i = 0; i < m * n; ++i) {
        double sum = 0, magnitude = 0;
        for (uint64_t j = 0; j < k; ++j) {
            double term = double{wideLeft[i / n * k + j]} * wideRight[j * n + i % n];
            sum += term;
            magnitude += std::fabs(term);
        }
        test.Expect(i, outputs[i], sum, 0x1p-20 * magnitude);
    }
}

int main(int argc, char **argv) {
    return RunTests(argc, argv, {250, 300, 200}, TestKernel<half>, TestKernel<float>);
}
