// C = A x B. Each block computes one rectangle of C, over the whole of K.
#define ASCENDC_CUBE_ONLY
#include "kernel.h"

#include "lib/matmul_intf.h"

using namespace AscendC;

template <typename T> using Matrix = matmul::MatmulType<TPosition::GM, CubeFormat::ND, T>;

template <typename T> __aicore__ inline GlobalTensor<T> View(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(address));
    return tensor;
}

template <typename T>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, TCubeTiling tiling) {
    TPipe pipe;
    matmul::Matmul<Matrix<T>, Matrix<T>, Matrix<float>> product;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling);

    int64_t height = tiling.singleCoreM, width = tiling.singleCoreN;
    int64_t across = (tiling.N + width - 1) / width;
    int64_t row = GetBlockIdx() / across * height;
    int64_t column = GetBlockIdx() % across * width;
    if (row >= tiling.M) {
        return;
    }
    product.SetTensorA(View<T>(a)[row * tiling.Ka]);
    product.SetTensorB(View<T>(b)[column]);
    product.SetTail(static_cast<int>(min(height, tiling.M - row)),
                    static_cast<int>(min(width, tiling.N - column)));
    product.IterateAll(View<float>(c)[row * tiling.N + column]);
    product.End();
}

extern "C" __global__ __aicore__ void template_name_custom(GM_ADDR a, GM_ADDR b, GM_ADDR c,
                                                           GM_ADDR workspace, Tiling tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    SetSysWorkspace(workspace);
    if (tiling.elementBytes == sizeof(half)) {
        Multiply<half>(a, b, c, tiling.cube);
    } else {
        Multiply<float>(a, b, c, tiling.cube);
    }
}
