/* The parameters of ATB's operations as the library reads them: the fields that matter, under their
 * own names. Built programs pass these, so a kind's number and its struct never change. */
#ifndef UNCANNY_ATB_PARAMS_H
#define UNCANNY_ATB_PARAMS_H

#include <stdint.h>

enum {
    UNCANNY_ATB_ACTIVATION = 1,
    UNCANNY_ATB_ELEWISE,
    UNCANNY_ATB_TRANSDATA,
    UNCANNY_ATB_GRAPH,
    UNCANNY_ATB_EVENT,
    UNCANNY_ATB_RMS_NORM,
    UNCANNY_ATB_LAYER_NORM,
    UNCANNY_ATB_LINEAR,
    UNCANNY_ATB_ROPE,
    UNCANNY_ATB_RESHAPE_AND_CACHE,
    UNCANNY_ATB_SELF_ATTENTION,
    UNCANNY_ATB_PAGED_ATTENTION,
    UNCANNY_ATB_SLICE,
    UNCANNY_ATB_SPLIT,
    UNCANNY_ATB_GATHER,
    UNCANNY_ATB_CONCAT,
    UNCANNY_ATB_TRANSPOSE,
    UNCANNY_ATB_SOFTMAX,
    UNCANNY_ATB_SORT,
    UNCANNY_ATB_REDUCE,
    UNCANNY_ATB_ALL_REDUCE,
    UNCANNY_ATB_LINEAR_PARALLEL
};

struct uncannyAtbInt32s {
    const int32_t *items;
    uint64_t count;
};

struct uncannyAtbInt64s {
    const int64_t *items;
    uint64_t count;
};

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

struct uncannyAtbEvent {
    void *event;
    int32_t operatorType;
};

/* The fields of both norms come from the nested struct that `layerType` chooses. */
struct uncannyAtbRmsNorm {
    int32_t layerType, quantType;
    float epsilon;
    int32_t hasBias, rstd, precisionMode, modelType, dynamicQuantType;
};

struct uncannyAtbLayerNorm {
    int32_t layerType, quantType;
    float epsilon, zoomScaleValue;
    uint64_t opMode;
    int32_t beginNormAxis, beginParamsAxis, dynamicQuantType;
};

struct uncannyAtbLinear {
    int32_t transposeA, transposeB, hasBias, outDataType, enAccum, matmulType, quantMode;
};

struct uncannyAtbRope {
    int32_t rotaryCoeff, cosFormat;
};

struct uncannyAtbReshapeAndCache {
    int32_t compressType, kvCacheCfg;
};

struct uncannyAtbSelfAttention {
    int32_t quantType, outDataType, headNum, kvHeadNum;
    float qScale, qkScale;
    int32_t batchRunStatusEnable;
    uint32_t isTriuMask;
    int32_t calcType, kernelType, clampType;
    float clampMin, clampMax;
    int32_t maskType, kvcacheCfg, scaleType, inputLayout;
    uint32_t mlaVHeadSize;
    int32_t cacheType;
    uint32_t windowSize;
};

struct uncannyAtbPagedAttention {
    int32_t headNum;
    float qkScale;
    int32_t kvHeadNum, maskType, batchRunStatusEnable, quantType, outDataType, hasQuantOffset;
    int32_t compressType, calcType, scaleType, inputLayout;
    uint32_t mlaVHeadSize;
};

struct uncannyAtbSlice {
    struct uncannyAtbInt64s offsets, size;
};

struct uncannyAtbSplit {
    int32_t splitDim, splitNum;
    struct uncannyAtbInt32s splitSizes;
};

struct uncannyAtbGather {
    int64_t axis, batchDims;
};

struct uncannyAtbConcat {
    int32_t concatDim;
};

struct uncannyAtbTranspose {
    struct uncannyAtbInt32s perm;
};

struct uncannyAtbSoftmax {
    struct uncannyAtbInt64s axes;
};

struct uncannyAtbSort {
    struct uncannyAtbInt32s num;
};

struct uncannyAtbReduce {
    int32_t reduceType;
    struct uncannyAtbInt64s axis;
};

/* Who takes part in a collective. */
struct uncannyAtbRanks {
    int32_t rank, rankSize, rankRoot, commMode;
    void *hcclComm;
    const char *backend, *rankTableFile, *commDomain;
};

struct uncannyAtbAllReduce {
    struct uncannyAtbRanks ranks;
    const char *allReduceType;
    int32_t quantType, outDataType;
};

struct uncannyAtbLinearParallel {
    struct uncannyAtbRanks ranks;
    int32_t transWeight, hasResidual, type, keepIntermediate;
    int32_t quantType, quantGroupSize, outDataType;
};

#endif
