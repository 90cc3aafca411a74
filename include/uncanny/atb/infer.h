// The C form of each struct of <atb/infer_op_params.h>, which includes this.
#ifndef UNCANNY_ATB_DETAIL_INFER_H
#define UNCANNY_ATB_DETAIL_INFER_H

#include "../../atb/infer_op_params.h"

namespace atb {
namespace UNCANNY_ATB_DETAIL {

inline uncannyAtbInt32s listOf(const SVector<int32_t> &items) {
    return {items.data(), items.size()};
}

inline uncannyAtbInt64s listOf(const SVector<int64_t> &items) {
    return {items.data(), items.size()};
}

template <class OpParam> uncannyAtbRanks ranksOf(const OpParam &param) {
    return {param.rank,
            param.rankSize,
            param.rankRoot,
            param.commMode,
            param.hcclComm,
            param.backend.c_str(),
            param.rankTableFile.c_str(),
            param.commDomain.c_str()};
}

inline uncannyAtbActivation lower(const infer::ActivationParam &param) {
    return {param.activationType, param.dim, param.geluMode, param.scale};
}

inline uncannyAtbElewise lower(const infer::ElewiseParam &param) {
    return {param.elewiseType,           param.outTensorType,         param.mulsParam.varAttr,
            param.quantParam.inputScale, param.quantParam.asymmetric, param.quantParam.inputOffset};
}

inline uncannyAtbTransdata lower(const infer::TransdataParam &param) {
    return {param.transdataType, param.outCrops.data(), param.outCrops.size()};
}

inline uncannyAtbLinear lower(const infer::LinearParam &param) {
    return {param.transposeA, param.transposeB, param.hasBias,  param.outDataType,
            param.enAccum,    param.matmulType, param.quantMode};
}

inline uncannyAtbRope lower(const infer::RopeParam &param) {
    return {param.rotaryCoeff, param.cosFormat};
}

inline uncannyAtbReshapeAndCache lower(const infer::ReshapeAndCacheParam &param) {
    return {param.compressType, param.kvCacheCfg};
}

inline uncannyAtbSelfAttention lower(const infer::SelfAttentionParam &param) {
    return {param.quantType,
            param.outDataType,
            param.headNum,
            param.kvHeadNum,
            param.qScale,
            param.qkScale,
            param.batchRunStatusEnable,
            param.isTriuMask,
            param.calcType,
            param.kernelType,
            param.clampType,
            param.clampMin,
            param.clampMax,
            param.maskType,
            param.kvcacheCfg,
            param.scaleType,
            param.inputLayout,
            param.mlaVHeadSize,
            param.cacheType,
            param.windowSize};
}

inline uncannyAtbPagedAttention lower(const infer::PagedAttentionParam &param) {
    return {param.headNum,
            param.qkScale,
            param.kvHeadNum,
            param.maskType,
            param.batchRunStatusEnable,
            param.quantType,
            param.outDataType,
            param.hasQuantOffset,
            param.compressType,
            param.calcType,
            param.scaleType,
            param.inputLayout,
            param.mlaVHeadSize};
}

inline uncannyAtbSlice lower(const infer::SliceParam &param) {
    return {listOf(param.offsets), listOf(param.size)};
}

inline uncannyAtbSplit lower(const infer::SplitParam &param) {
    return {param.splitDim, param.splitNum, listOf(param.splitSizes)};
}

inline uncannyAtbGather lower(const infer::GatherParam &param) {
    return {param.axis, param.batchDims};
}

inline uncannyAtbConcat lower(const infer::ConcatParam &param) {
    return {param.concatDim};
}

inline uncannyAtbTranspose lower(const infer::TransposeParam &param) {
    return {listOf(param.perm)};
}

inline uncannyAtbSoftmax lower(const infer::SoftmaxParam &param) {
    return {listOf(param.axes)};
}

inline uncannyAtbSort lower(const infer::SortParam &param) {
    return {listOf(param.num)};
}

inline uncannyAtbReduce lower(const infer::ReduceParam &param) {
    return {param.reduceType, listOf(param.axis)};
}

inline uncannyAtbAllReduce lower(const infer::AllReduceParam &param) {
    return {ranksOf(param), param.allReduceType.c_str(), param.quantType, param.outDataType};
}

inline uncannyAtbLinearParallel lower(const infer::LinearParallelParam &param) {
    return {ranksOf(param),         param.transWeight, param.hasResidual,    param.type,
            param.keepIntermediate, param.quantType,   param.quantGroupSize, param.outDataType};
}

inline uncannyAtbRmsNorm lower(const infer::RmsNormParam &param) {
    const auto &norm = param.normParam;
    const auto &pre = param.preNormParam;
    const auto &post = param.postNormParam;
    switch (param.layerType) {
    case infer::RmsNormParam::RMS_NORM_PRENORM:
        return {param.layerType, pre.quantType, pre.epsilon, pre.hasBias, 0, 0, 0, 0};
    case infer::RmsNormParam::RMS_NORM_POSTNORM:
        return {param.layerType, post.quantType, post.epsilon, post.hasBias, 0, 0, 0, 0};
    default:
        return {param.layerType, norm.quantType,     norm.epsilon,   0,
                norm.rstd,       norm.precisionMode, norm.modelType, norm.dynamicQuantType};
    }
}

inline uncannyAtbLayerNorm lower(const infer::LayerNormParam &param) {
    const auto &norm = param.normParam;
    const auto &pre = param.preNormParam;
    const auto &post = param.postNormParam;
    switch (param.layerType) {
    case infer::LayerNormParam::LAYER_NORM_PRENORM:
        return {
            param.layerType, pre.quantType, pre.epsilon, pre.zoomScaleValue, pre.opMode, 0, 0, 0};
    case infer::LayerNormParam::LAYER_NORM_POSTNORM:
        return {param.layerType,
                post.quantType,
                post.epsilon,
                post.zoomScaleValue,
                post.opMode,
                0,
                0,
                0};
    default:
        return {param.layerType,    norm.quantType,       norm.epsilon,         1, 0,
                norm.beginNormAxis, norm.beginParamsAxis, norm.dynamicQuantType};
    }
}

} // namespace UNCANNY_ATB_DETAIL

UNCANNY_ATB_OPERATION(infer::ActivationParam, UNCANNY_ATB_ACTIVATION)
UNCANNY_ATB_OPERATION(infer::ElewiseParam, UNCANNY_ATB_ELEWISE)
UNCANNY_ATB_OPERATION(infer::TransdataParam, UNCANNY_ATB_TRANSDATA)
UNCANNY_ATB_OPERATION(infer::RmsNormParam, UNCANNY_ATB_RMS_NORM)
UNCANNY_ATB_OPERATION(infer::LayerNormParam, UNCANNY_ATB_LAYER_NORM)
UNCANNY_ATB_OPERATION(infer::LinearParam, UNCANNY_ATB_LINEAR)
UNCANNY_ATB_OPERATION(infer::RopeParam, UNCANNY_ATB_ROPE)
UNCANNY_ATB_OPERATION(infer::ReshapeAndCacheParam, UNCANNY_ATB_RESHAPE_AND_CACHE)
UNCANNY_ATB_OPERATION(infer::SelfAttentionParam, UNCANNY_ATB_SELF_ATTENTION)
UNCANNY_ATB_OPERATION(infer::PagedAttentionParam, UNCANNY_ATB_PAGED_ATTENTION)
UNCANNY_ATB_OPERATION(infer::SliceParam, UNCANNY_ATB_SLICE)
UNCANNY_ATB_OPERATION(infer::SplitParam, UNCANNY_ATB_SPLIT)
UNCANNY_ATB_OPERATION(infer::GatherParam, UNCANNY_ATB_GATHER)
UNCANNY_ATB_OPERATION(infer::ConcatParam, UNCANNY_ATB_CONCAT)
UNCANNY_ATB_OPERATION(infer::TransposeParam, UNCANNY_ATB_TRANSPOSE)
UNCANNY_ATB_OPERATION(infer::SoftmaxParam, UNCANNY_ATB_SOFTMAX)
UNCANNY_ATB_OPERATION(infer::SortParam, UNCANNY_ATB_SORT)
UNCANNY_ATB_OPERATION(infer::ReduceParam, UNCANNY_ATB_REDUCE)
UNCANNY_ATB_OPERATION(infer::AllReduceParam, UNCANNY_ATB_ALL_REDUCE)
UNCANNY_ATB_OPERATION(infer::LinearParallelParam, UNCANNY_ATB_LINEAR_PARALLEL)

} // namespace atb

#endif
