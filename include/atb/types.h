// ATB's statuses and tensors. A tensor is always dense.
#ifndef UNCANNY_ATB_TYPES_H
#define UNCANNY_ATB_TYPES_H

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../acl/acl.h"
#include "../uncanny/atb_core.h"
#include "svector.h"

// The wrappers and some parameters hold a std::string, so each libstdc++ ABI has its own symbols
// for them, and both can share a process.
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
#define UNCANNY_ATB_DETAIL uncanny_abi_1
#define UNCANNY_ATB_HOLDS_STRINGS __attribute__((abi_tag("cxx11")))
#else
#define UNCANNY_ATB_DETAIL uncanny_abi_0
#define UNCANNY_ATB_HOLDS_STRINGS
#endif
#define UNCANNY_ATB_INLINE __attribute__((visibility("hidden"), always_inline)) inline

namespace atb {

using Status = int32_t;
constexpr uint32_t MAX_DIM = 8;

enum ErrorType : int {
    NO_ERROR = 0,
    ERROR_INVALID_PARAM = 1,
    ERROR_INVALID_GRAPH = 2,
    ERROR_INTERNAL_ERROR = 3,
    ERROR_RT_FAIL = 4,
    ERROR_INVALID_IN_TENSOR_NUM = 5,
    ERROR_INVALID_TENSOR_DTYPE = 6,
    ERROR_INVALID_TENSOR_FORMAT = 7,
    ERROR_INVALID_TENSOR_DIM = 8,
    ERROR_INVALID_TENSOR_SIZE = 9,
    ERROR_OPERATION_NULL_RUNNER = 10,
    ERROR_GRAPH_INFERSHAPE_FUNC_FAIL = 11,
    ERROR_CANN_ERROR = 12,
    ERROR_INVALID_TENSOR_INI_MATCH = 13,
    ERROR_INVALID_TENSOR_ADDR = 14,
    ERROR_INVALID_TENSOR_NUM = 15,
    ERROR_INVALID_TENSOR_DIM_NUM = 16,
    ERROR_INVALID_SINGLE_OPERATION_PARAM = 17,
    ERROR_GRAPH_NODE_RESHAPE_FUNC_FAIL = 18,
    ERROR_INVALID_GRAPH_NODE_CHUNK = 19,
    ERROR_INVALID_CONTEXT_ADDR = 20,
    ERROR_INVALID_STREAM = 21,
    ERROR_INVALID_WORKSPACE_SIZE = 22,
    ERROR_INVALID_WORKSPACE_ADDR = 23,
    ERROR_INVALID_OPERATION_ADDR = 24,
    ERROR_HCCL_FAIL = 25,
    ERROR_OUT_OF_DEVICE_MEMORY = 26,
    ERROR_OUT_OF_HOST_MEMORY = 27,
};

struct Dims {
    int64_t dims[MAX_DIM];
    uint64_t dimNum = 0;
};

struct TensorDesc {
    aclDataType dtype = ACL_DT_UNDEFINED;
    aclFormat format = ACL_FORMAT_UNDEFINED;
    Dims shape;
};

struct Tensor {
    TensorDesc desc;
    void *deviceData = nullptr;
    void *hostData = nullptr;
    uint64_t dataSize = 0; // bytes
};

struct VariantPack {
    SVector<Tensor> inTensors;
    SVector<Tensor> outTensors;
};

class Operation;

// Relabels one input of one node. No data moves, so the number of elements must stay the same.
using ReshapeFunc = std::function<void(const Dims &oldShape, Dims &newShape)>;
using InferShapeFunc = std::function<Status(const SVector<TensorDesc> &inTensorDescs,
                                            SVector<TensorDesc> &outTensorDescs)>;

// Only the whole tensor, a chunkNum of 1, is implemented.
struct Chunk {
    uint32_t chunkNum = 1;
    uint32_t chunkIndex = 0;
};

struct Node {
    Operation *operation = nullptr;
    SVector<uint32_t> inTensorIds;
    SVector<uint32_t> outTensorIds;
    SVector<ReshapeFunc> inTensorReshapeFuncs;
    SVector<Chunk> inTensorChunks;
};

// Ids count the inputs from 0, then the outputs, then the internal tensors. Nodes run in order. A
// graph that was made owns its nodes' operations.
struct UNCANNY_ATB_HOLDS_STRINGS GraphParam {
    std::string name;
    uint32_t inTensorNum = 0;
    uint32_t outTensorNum = 0;
    uint32_t internalTensorNum = 0;
    std::vector<Node> nodes;
    InferShapeFunc inferShapeFunc = nullptr;
};

static_assert(sizeof(TensorDesc) == sizeof(uncannyAtbDesc) &&
                  sizeof(Tensor) == sizeof(uncannyAtbTensor),
              "the library reads these as its own structs; do not build with -fshort-enums");

} // namespace atb

#endif
