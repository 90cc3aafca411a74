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
    UNCANNY_ATB_ERROR_INVALID_TENSOR_DIM_NUM = 16,
    UNCANNY_ATB_ERROR_INVALID_CONTEXT_ADDR = 20,
    UNCANNY_ATB_ERROR_INVALID_STREAM = 21,
    UNCANNY_ATB_ERROR_INVALID_OPERATION_ADDR = 24,
    UNCANNY_ATB_ERROR_OUT_OF_HOST_MEMORY = 27
};

#endif
