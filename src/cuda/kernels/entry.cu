// The device code's side of cuda/kernels/interface.h.
#include "cuda/kernels/families.h"

namespace {

bool supports(const unc_map &) {
    return true;
}

bool supports(const unc_norm &) {
    return true;
}

size_t scratch_bytes(const unc_map &, const unc_gpu &) {
    return 0;
}

size_t scratch_bytes(const unc_norm &norm, const unc_gpu &) {
    return norm_scratch_bytes(norm);
}

cudaError_t enqueue(const unc_map &map, const gpu_work &work) {
    return launch_map(map, work.data, work.stream);
}

cudaError_t enqueue(const unc_norm &norm, const gpu_work &work) {
    return launch_norm(norm, work.data, work.scratch, work.stream);
}

template <class Visitor> auto visit(const unc_prim &prim, Visitor visitor) {
    switch (prim.kind) {
    case UNC_PRIM_NORM:
        return visitor(prim.norm);
    case UNC_PRIM_REDUCE:
        return visitor(prim.reduce);
    case UNC_PRIM_INDEX:
        return visitor(prim.index);
    case UNC_PRIM_MATMUL:
        return visitor(prim.matmul);
    case UNC_PRIM_ROW:
        return visitor(prim.row);
    case UNC_PRIM_RANDOM:
        return visitor(prim.random);
    case UNC_PRIM_POOLING:
        return visitor(prim.pooling);
    case UNC_PRIM_ATTENTION:
        return visitor(prim.attention);
    case UNC_PRIM_CONVOLUTION:
        return visitor(prim.convolution);
    case UNC_PRIM_MAP:
        break;
    }
    return visitor(prim.map);
}

} // namespace

bool unc_gpu_supports(const unc_prim *prim) {
    return visit(*prim, [](const auto &family) { return supports(family); });
}

size_t unc_gpu_scratch_bytes(const unc_prim *prim, const unc_gpu *gpu) {
    return visit(*prim, [&](const auto &family) { return scratch_bytes(family, *gpu); });
}

cudaError_t unc_gpu_launch(const unc_prim *prim, void *const *data, void *scratch,
                           cudaStream_t stream, const unc_gpu *gpu) {
    const gpu_work work = {data, scratch, stream, *gpu};
    return visit(*prim, [&](const auto &family) { return enqueue(family, work); });
}
