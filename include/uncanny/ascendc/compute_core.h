/* The C function below every vector instruction. Compiled kernels call it, so its layouts and
 * numbers never change; an operation is only ever added at the end. It is not for direct use. */
#ifndef UNCANNY_ASCENDC_COMPUTE_CORE_H
#define UNCANNY_ASCENDC_COMPUTE_CORE_H

#include "core.h"

/* Each comment lists the operands of the operations below it. Those in brackets are whole numbers
 * of type int64_t. The headers check the element types; the library checks all else. */
enum uncannyOperation {
    /* dst, a. Here and in the next two groups a source may be a scalar. */
    UNCANNY_COPY,
    UNCANNY_CAST, /* mode: a RoundMode */
    UNCANNY_ABS,
    UNCANNY_NOT,
    UNCANNY_RELU,
    UNCANNY_SIGN,
    UNCANNY_SQRT,
    UNCANNY_RSQRT,
    UNCANNY_RECIPROCAL,
    UNCANNY_EXP,
    UNCANNY_LOG,
    UNCANNY_SIGMOID,
    UNCANNY_TANH,
    UNCANNY_GELU,
    UNCANNY_FASTER_GELU,
    UNCANNY_SIN,
    UNCANNY_COS,
    UNCANNY_TAN,
    UNCANNY_ATAN,

    /* dst, a, b */
    UNCANNY_ADD,
    UNCANNY_SUB,
    UNCANNY_MUL,
    UNCANNY_DIV,
    UNCANNY_MAX,
    UNCANNY_MIN,
    UNCANNY_AND,
    UNCANNY_OR,
    UNCANNY_ADD_RELU,
    UNCANNY_MUL_ADD, /* dst + a b */
    UNCANNY_LEAKY_RELU,
    UNCANNY_SHIFT_LEFT,
    UNCANNY_SHIFT_RIGHT, /* mode: whether to round */
    UNCANNY_POWER,
    UNCANNY_FMOD,
    UNCANNY_PROGRESSION, /* a + b position */
    UNCANNY_COMPARE,     /* mode: a CMPMODE. dst holds bits */
    UNCANNY_SWIGLU,      /* mode: the bits of the float that scales b */

    /* dst, a, b, bits. mode: a SELMODE */
    UNCANNY_SELECT,

    /* dst, src, work. mode: whether an index follows the value */
    UNCANNY_REDUCE_SUM,
    UNCANNY_REDUCE_MAX,
    UNCANNY_REDUCE_MIN,

    /* dst, src. One result for each repeat (mode: a ReduceOrder), block or pair. dst's repeat
     * stride counts the results of whole repeats. */
    UNCANNY_REPEAT_SUM,
    UNCANNY_REPEAT_MAX,
    UNCANNY_REPEAT_MIN,
    UNCANNY_BLOCK_SUM,
    UNCANNY_BLOCK_MAX,
    UNCANNY_BLOCK_MIN,
    UNCANNY_PAIR_SUM,

    /* dst, src, [rows, row length, elements to add] */
    UNCANNY_ROW_SUM,
    /* dst, src, [rows, row length], last row or a scalar for none. mode: whether along a row */
    UNCANNY_CUMULATIVE_SUM,

    /* dst, src, offsets, [base] */
    UNCANNY_GATHER,
    /* dst, src, bits or [pattern], [elements in a repeat]. Gives the number kept */
    UNCANNY_GATHER_MASK,
    /* dst, src */
    UNCANNY_BROADCAST_BLOCKS,
    /* dst, src, [rows and columns of dst, and of src] */
    UNCANNY_BROADCAST,
    /* dst, src, [rows, row length, left padding, right padding] */
    UNCANNY_UNPAD,

    /* records, scores, indices. mode: whether all repeats are one list */
    UNCANNY_SORT,
    UNCANNY_EXTRACT,
    /* dst, four lists, [their lengths, a bit for each list in use]. mode: whether to stop when one
     * list ends */
    UNCANNY_MERGE,
    /* None. Gives what the last merge took from each list, 16 bits each from the lowest */
    UNCANNY_MERGED,

    /* Two scalars; the first has only a type. mode: a RoundMode. Gives the result's bits */
    UNCANNY_CAST_SCALAR,
    /* A scalar that has only a type. Sets the mask register from the lanes */
    UNCANNY_SET_MASK,
    /* None. mode: whether the mask register is a count */
    UNCANNY_SET_MASK_MODE
};

enum uncannyLaneForm {
    UNCANNY_LANES_COUNT,   /* mask[0] consecutive elements; strides and repeats are unused */
    UNCANNY_LANES_FIRST,   /* the first mask[0] lanes of each repeat */
    UNCANNY_LANES_BITS,    /* a bit for each lane */
    UNCANNY_LANES_REGISTER /* as the mask register says */
};

/* Which elements take part. */
struct uncannyLanes {
    enum uncannyLaneForm form;
    int64_t repeats;
    uint64_t mask[2];
};

struct uncannyOperand {
    int32_t type; /* an aclDataType */
    bool isScalar;
    uint64_t bits; /* a scalar's, from the lowest */
    struct uncannyLocal place;
    int64_t blockStride, repeatStride; /* in blocks of 32 bytes */
};

/* Runs one instruction. Gives 0, unless the operation says otherwise. */
UNCANNY_API uint64_t uncannyCompute(const struct uncannyCall *call, enum uncannyOperation operation,
                                    uint32_t mode, const struct uncannyLanes *lanes,
                                    const struct uncannyOperand *operands);

#endif
