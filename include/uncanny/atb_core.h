/* The C functions under ATB's C++ headers. Programs use <atb/atb_infer.h> and never this: it exists
 * so that no C++ type crosses into the library, and both libstdc++ ABIs can link to it.
 *
 * A context or an operation is known by the address of its C++ object, which is never read, so a
 * stale or foreign one is refused. Every function that gives an int32_t gives an atb::Status. */
#ifndef UNCANNY_ATB_CORE_H
#define UNCANNY_ATB_CORE_H

#include "../acl/acl_base.h"
#include "atb_params.h"

/* Those of atb::ErrorType that the library returns. */
enum {
    UNCANNY_ATB_ERROR_INVALID_PARAM = 1,
    UNCANNY_ATB_ERROR_INVALID_GRAPH = 2,
    UNCANNY_ATB_ERROR_INTERNAL_ERROR = 3,
    UNCANNY_ATB_ERROR_RT_FAIL = 4,
    UNCANNY_ATB_ERROR_INVALID_IN_TENSOR_NUM = 5,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DTYPE = 6,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_FORMAT = 7,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DIM = 8,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_SIZE = 9,
    UNCANNY_ATB_ERROR_GRAPH_INFERSHAPE_FUNC_FAIL = 11,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_ADDR = 14,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_NUM = 15,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DIM_NUM = 16,
    UNCANNY_ATB_ERROR_GRAPH_NODE_RESHAPE_FUNC_FAIL = 18,
    UNCANNY_ATB_ERROR_INVALID_GRAPH_NODE_CHUNK = 19,
    UNCANNY_ATB_ERROR_INVALID_CONTEXT_ADDR = 20,
    UNCANNY_ATB_ERROR_INVALID_STREAM = 21,
    UNCANNY_ATB_ERROR_INVALID_WORKSPACE_SIZE = 22,
    UNCANNY_ATB_ERROR_INVALID_WORKSPACE_ADDR = 23,
    UNCANNY_ATB_ERROR_INVALID_OPERATION_ADDR = 24,
    UNCANNY_ATB_ERROR_HCCL_FAIL = 25,
    UNCANNY_ATB_ERROR_OUT_OF_HOST_MEMORY = 27
};

/* These two have the layouts of atb::TensorDesc and atb::Tensor. */
struct uncannyAtbDesc {
    int32_t dtype, format;
    int64_t dims[8];
    uint64_t dimNum;
};

struct uncannyAtbTensor {
    struct uncannyAtbDesc desc;
    void *deviceData, *hostData;
    uint64_t dataSize;
};

struct uncannyAtbPack {
    const struct uncannyAtbTensor *inTensors, *outTensors;
    uint64_t inCount, outCount;
};

/* How a graph calls the user's C++ code. None of these throws: one that caught an exception tells
 * uncannyAtbThrown, and returns. */
struct uncannyAtbCalls {
    /* The methods of an atb::Operation. `describe` gives its name and its numbers of tensors. */
    void (*describe)(const void *operation, char *name, uint64_t room, uint32_t *inCount,
                     uint32_t *outCount);
    int32_t (*inferShape)(const void *operation, const struct uncannyAtbDesc *inputs,
                          uint64_t inCount, struct uncannyAtbDesc *outputs, uint64_t *outCount);
    int32_t (*setup)(const void *operation, const struct uncannyAtbPack *pack,
                     uint64_t *workspaceSize, const void *context);
    int32_t (*execute)(const void *operation, const struct uncannyAtbPack *pack, void *workspace,
                       uint64_t workspaceSize, const void *context);
    void (*destroy)(const void *operation);

    /* Calls an atb::InferShapeFunc. In both, `outCount` is the room, and then the number given. */
    int32_t (*inferGraph)(const void *function, const struct uncannyAtbDesc *inputs,
                          uint64_t inCount, struct uncannyAtbDesc *outputs, uint64_t *outCount);

    /* Applies an item of an array of atb::ReshapeFunc, unless it is empty. */
    void (*reshape)(const void *functions, uint64_t index, struct uncannyAtbDesc *desc);
};

UNCANNY_API void uncannyAtbThrown(const char *what);

struct uncannyAtbChunk {
    uint32_t chunkNum, chunkIndex;
};

/* The functions, here and below, must last as long as the graph's operation. */
struct uncannyAtbNode {
    const void *operation;
    const uint32_t *inTensorIds, *outTensorIds;
    const void *reshapeFuncs;
    const struct uncannyAtbChunk *chunks;
    uint64_t inCount, outCount, reshapeCount, chunkCount;
};

struct uncannyAtbGraph {
    const char *name;
    uint32_t inTensorNum, outTensorNum, internalTensorNum;
    const struct uncannyAtbNode *nodes;
    uint64_t nodeCount;
    const void *inferShapeFunc; /* or null */
    const void *builder;        /* that knows the tensors' names, or null */
    const struct uncannyAtbCalls *calls;
};

/* Makes an object known, as a context or as an operation of no kind yet; and unknown again. `where`
 * is the address that the user wants the new context in. */
UNCANNY_API int32_t uncannyAtbAddContext(const void *context, const void *where);
UNCANNY_API void uncannyAtbAddOperation(const void *operation);
UNCANNY_API void uncannyAtbRemove(const void *object);

/* The same for a graph builder. */
UNCANNY_API int32_t uncannyAtbAddBuilder(const void *builder, const void *where);

/* `call` is the user's, for the message. A kind of 0 accepts any operation. */
UNCANNY_API int32_t uncannyAtbCheckContext(const char *call, const void *context);
UNCANNY_API int32_t uncannyAtbCheckOperation(const char *call, const void *operation, int32_t kind);
UNCANNY_API int32_t uncannyAtbCheckBuilder(const char *call, const void *builder);

/* A builder is a table of tensors' names. Init declares the graph's inputs and outputs, and starts
 * afresh. A view is a name for a tensor seen through a reshape function; views count from 1, and 0
 * is none. After any failure, the builder builds nothing until the next Init. */
struct uncannyAtbNames {
    const char *const *names;
    uint64_t count;
};

UNCANNY_API int32_t uncannyAtbBuilderInit(const void *builder, struct uncannyAtbNames inputs,
                                          struct uncannyAtbNames outputs);
UNCANNY_API int32_t uncannyAtbBuilderReshape(const void *builder, const char *source,
                                             const char *view, uint32_t *sourceView);

/* Gives the id and view of each input, and the id of each output; a new output is internal. */
UNCANNY_API int32_t uncannyAtbBuilderAdd(const void *builder, const void *operation,
                                         struct uncannyAtbNames inputs,
                                         struct uncannyAtbNames outputs, uint32_t *inTensorIds,
                                         uint32_t *views, uint32_t *outTensorIds);
UNCANNY_API int32_t uncannyAtbBuilderFinish(const void *builder, uint32_t *internalTensorNum);

enum { UNCANNY_ATB_ASYNC_TILING, UNCANNY_ATB_EXECUTE_TYPE, UNCANNY_ATB_LAUNCH_MODE };
UNCANNY_API int32_t uncannyAtbSetOption(const void *context, int32_t option, int32_t value);
UNCANNY_API int32_t uncannyAtbGetOption(const void *context, int32_t option);

/* With `onlyFirst`, replaces the first stream and keeps the others. */
UNCANNY_API int32_t uncannyAtbSetStreams(const void *context, const aclrtStream *streams,
                                         uint64_t count, bool onlyFirst);

/* Copies up to `room` streams, and gives how many there are. */
UNCANNY_API uint64_t uncannyAtbGetStreams(const void *context, aclrtStream *streams, uint64_t room);

/* The first stream; or, while a graph calls a user's operation, that node's. */
UNCANNY_API aclrtStream uncannyAtbGetExecuteStream(const void *context);

/* The same for an id of 0, and otherwise the stream of that id. Explains a failure. */
UNCANNY_API aclrtStream uncannyAtbGetStreamAt(const void *context, uint32_t streamId);

/* Checks and copies the parameters of a new operation, which the user wants in `where`; or of an
 * existing one, which then needs a new Setup. */
UNCANNY_API int32_t uncannyAtbCreate(const void *operation, int32_t kind, const void *param,
                                     const void *where);
UNCANNY_API int32_t uncannyAtbUpdate(const void *operation, int32_t kind, const void *param);

UNCANNY_API int32_t uncannyAtbSetStreamId(const void *operation, uint32_t streamId);
UNCANNY_API uint32_t uncannyAtbGetStreamId(const void *operation);

UNCANNY_API const char *uncannyAtbGetName(const void *operation);
UNCANNY_API uint32_t uncannyAtbGetInputNum(const void *operation);
UNCANNY_API uint32_t uncannyAtbGetOutputNum(const void *operation);

/* `outputs` has room for uncannyAtbGetOutputNum descriptions. */
UNCANNY_API int32_t uncannyAtbInferShape(const void *operation, const struct uncannyAtbDesc *inputs,
                                         uint64_t count, struct uncannyAtbDesc *outputs);
UNCANNY_API int32_t uncannyAtbSetup(const void *operation, const struct uncannyAtbPack *pack,
                                    uint64_t *workspaceSize, const void *context);
UNCANNY_API int32_t uncannyAtbExecute(const void *operation, const struct uncannyAtbPack *pack,
                                      void *workspace, uint64_t workspaceSize, const void *context);

/* Each gives 0, and a message, for a description that is not valid. */
UNCANNY_API uint64_t uncannyAtbGetTensorNumel(const struct uncannyAtbDesc *desc);
UNCANNY_API uint64_t uncannyAtbGetTensorSize(const struct uncannyAtbDesc *desc);

UNCANNY_API const char *uncannyAtbGetVersion(void);

#endif
