// The device code's side of cuda/kernels.h. This code has not run on a GPU.
#include "cuda/kernels/common.h"

bool unc_gpu_supports(const unc_prim *prim) {
    return prim->kind == unc_prim::UNC_PRIM_MAP || prim->kind == unc_prim::UNC_PRIM_NORM;
}

size_t unc_gpu_scratch_bytes(const unc_prim *prim, const unc_gpu *) {
    return prim->kind == unc_prim::UNC_PRIM_NORM ? norm_scratch_bytes(prim->norm) : 0;
}

cudaError_t unc_gpu_launch(const unc_prim *prim, void *const *data, void *scratch,
                           cudaStream_t stream, const unc_gpu *) {
    return prim->kind == unc_prim::UNC_PRIM_MAP ? launch_map(prim->map, data, stream)
                                                : launch_norm(prim->norm, data, scratch, stream);
}
