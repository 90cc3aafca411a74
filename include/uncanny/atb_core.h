/* The C functions under ATB's C++ headers. Programs use <atb/atb_infer.h> and never this: it exists
 * so that no C++ type crosses into the library, and both libstdc++ ABIs can link to it.
 *
 * A context or an operation is known by the address of its C++ object, which is never read, so a
 * stale or foreign one is refused. Every function that gives an int32_t gives an atb::Status. */
#ifndef UNCANNY_ATB_CORE_H
#define UNCANNY_ATB_CORE_H

#include "../acl/acl_base.h"

/* Those of atb::ErrorType that the library returns. */
enum {
    UNCANNY_ATB_ERROR_INVALID_PARAM = 1,
    UNCANNY_ATB_ERROR_RT_FAIL = 4,
    UNCANNY_ATB_ERROR_INVALID_IN_TENSOR_NUM = 5,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DTYPE = 6,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_FORMAT = 7,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DIM = 8,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_SIZE = 9,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_ADDR = 14,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_NUM = 15,
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DIM_NUM = 16,
    UNCANNY_ATB_ERROR_INVALID_CONTEXT_ADDR = 20,
    UNCANNY_ATB_ERROR_INVALID_STREAM = 21,
    UNCANNY_ATB_ERROR_INVALID_OPERATION_ADDR = 24,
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

/* The kinds of operation, each with its parameters. */
enum { UNCANNY_ATB_ACTIVATION = 1, UNCANNY_ATB_ELEWISE, UNCANNY_ATB_TRANSDATA };

struct uncannyAtbActivation {
    int32_t activationType, dim, geluMode;
    float scale;
};

struct uncannyAtbElewise {
    int32_t elewiseType, outTensorType;
    float varAttr, inputScale;
    int32_t asymmetric, inputOffset;
};

struct uncannyAtbTransdata {
    int32_t transdataType;
    const int64_t *outCrops;
    uint64_t cropCount;
};

/* Makes an object known, as a context or as an operation of no kind yet; and unknown again. `where`
 * is the address that the user wants the new context in. */
UNCANNY_API int32_t uncannyAtbAddContext(const void *context, const void *where);
UNCANNY_API void uncannyAtbAddOperation(const void *operation);
UNCANNY_API void uncannyAtbRemove(const void *object);

/* `call` is the user's, for the message. A kind of 0 accepts any operation. */
UNCANNY_API int32_t uncannyAtbCheckContext(const char *call, const void *context);
UNCANNY_API int32_t uncannyAtbCheckOperation(const char *call, const void *operation, int32_t kind);

enum { UNCANNY_ATB_ASYNC_TILING, UNCANNY_ATB_EXECUTE_TYPE, UNCANNY_ATB_LAUNCH_MODE };
UNCANNY_API int32_t uncannyAtbSetOption(const void *context, int32_t option, int32_t value);
UNCANNY_API int32_t uncannyAtbGetOption(const void *context, int32_t option);

/* With `onlyFirst`, replaces the first stream and keeps the others. */
UNCANNY_API int32_t uncannyAtbSetStreams(const void *context, const aclrtStream *streams,
                                         uint64_t count, bool onlyFirst);

/* Copies up to `room` streams, and gives how many there are. */
UNCANNY_API uint64_t uncannyAtbGetStreams(const void *context, aclrtStream *streams, uint64_t room);

/* Checks and copies the parameters of a new operation, which the user wants in `where`; or of an
 * existing one, which then needs a new Setup. */
UNCANNY_API int32_t uncannyAtbCreate(const void *operation, int32_t kind, const void *param,
                                     const void *where);
UNCANNY_API int32_t uncannyAtbUpdate(const void *operation, int32_t kind, const void *param);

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
