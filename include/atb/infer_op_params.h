// The parameters of the operations that exist. A struct that is not here is not implemented, and
// CreateOperation refuses by name any mode that is not.
#ifndef UNCANNY_ATB_INFER_OP_PARAMS_H
#define UNCANNY_ATB_INFER_OP_PARAMS_H

#include "../hccl/hccl_types.h"
#include "operation.h"

namespace atb {
namespace infer {

enum QuantType : int {
    QUANT_UNDEFINED = 0,
    QUANT_UNDEINFED = 0, // as older manuals spell it
    QUANT_UNQUANT = 0,
    QUANT_INT4,
    QUANT_INT8,
    QUANT_INT16,
    QUANT_FLOAT8,
    QUANT_FLOAT16
};

enum DynamicQuantType : int {
    DYNAMIC_QUANT_UNDEFINED = 0,
    DYNAMIC_QUANT_SYMMETRIC,
    DYNAMIC_QUANT_ASYMMETRIC
};
enum InputLayout : int { TYPE_BSND = 0, TYPE_BNSD };
enum CommMode : int { COMM_UNDEFINED = -1, COMM_MULTI_PROCESS, COMM_MULTI_THREAD };

enum ActivationType : int {
    ACTIVATION_UNDEFINED = 0,
    ACTIVATION_RELU,
    ACTIVATION_GELU,
    ACTIVATION_FAST_GELU,
    ACTIVATION_SWISH,
    ACTIVATION_LOG,
    ACTIVATION_SWIGLU_FORWARD,
    ACTIVATION_SWIGLU_BACKWARD,
    ACTIVATION_SIGMOID,
    ACTIVATION_FASTER_GELU_FORWARD,
    ACTIVATION_MAX
};

struct ActivationParam {
    enum GeLUMode : int { TANH_MODE = 0, NONE_MODE };

    ActivationType activationType = ACTIVATION_UNDEFINED;
    float scale = 1.0F; // of SWISH
    int32_t dim = -1;   // the axis that SwiGLU splits; only -1 is allowed
    GeLUMode geluMode = TANH_MODE;
    uint8_t rsv[8] = {0};
};

struct ElewiseParam {
    enum ElewiseType : int {
        ELEWISE_UNDEFINED = 0,
        ELEWISE_CAST,
        ELEWISE_MULS,
        ELEWISE_COS,
        ELEWISE_SIN,
        ELEWISE_NEG,
        ELEWISE_QUANT,
        ELEWISE_LOGICAL_NOT,
        ELEWISE_ADD,
        ELEWISE_MUL,
        ELEWISE_REALDIV,
        ELEWISE_LOGICAL_AND,
        ELEWISE_LOGICAL_OR,
        ELEWISE_LESS,
        ELEWISE_GREATER,
        ELEWISE_SUB,
        ELEWISE_EQUAL,
        ELEWISE_QUANT_PER_CHANNEL,
        ELEWISE_DEQUANT_PER_CHANNEL,
        ELEWISE_DYNAMIC_QUANT,
        ELEWISE_TANH,
        ELEWISE_TYPE_MAX
    };
    struct QuantParam {
        float inputScale = 1.0F;
        bool asymmetric = false;
        int inputOffset = 0;
        uint8_t rsv[20] = {0};
    };
    struct MulsParam {
        float varAttr = 0.0F;
        uint8_t rsv[12] = {0};
    };

    ElewiseType elewiseType = ELEWISE_UNDEFINED;
    QuantParam quantParam;
    MulsParam mulsParam;
    aclDataType outTensorType = ACL_DT_UNDEFINED;
    uint8_t rsv[8] = {0};
};

struct TransdataParam {
    enum TransdataType : int { UNDEFINED = 0, FRACTAL_NZ_TO_ND, ND_TO_FRACTAL_NZ };

    TransdataType transdataType = UNDEFINED;
    SVector<int64_t> outCrops = {0, 0}; // the rows and columns that FRACTAL_NZ_TO_ND keeps
    uint8_t rsv[8] = {0};
};

struct RmsNormParam {
    enum RmsNormType : int {
        RMS_NORM_UNDEFINED = 0,
        RMS_NORM_NORM,
        RMS_NORM_PRENORM,
        RMS_NORM_POSTNORM
    };
    enum PrecisionMode : int { HIGH_PRECISION_MODE = 0, HIGH_PERFORMANCE_MODE };
    enum ModelType : int { LLAMA_MODEL = 0, GEMMA_MODEL };
    struct NormParam {
        QuantType quantType = QUANT_UNDEFINED;
        float epsilon = 1e-5F;
        double layerNormEps = 1e-5; // not used
        bool rstd = false;
        PrecisionMode precisionMode = HIGH_PRECISION_MODE;
        ModelType modelType = LLAMA_MODEL;
        DynamicQuantType dynamicQuantType = DYNAMIC_QUANT_UNDEFINED;
        uint8_t rsv[32] = {0};
    };
    struct PreNormParam {
        QuantType quantType = QUANT_UNDEFINED;
        float epsilon = 1e-5F;
        bool hasBias = false;
        uint8_t rsv[23] = {0};
    };
    struct PostNormParam {
        QuantType quantType = QUANT_UNDEFINED;
        float epsilon = 1e-5F;
        bool hasBias = false;
        uint8_t rsv[23] = {0};
    };

    RmsNormType layerType = RMS_NORM_UNDEFINED;
    NormParam normParam;
    PreNormParam preNormParam;
    PostNormParam postNormParam;
    uint8_t rsv[8] = {0};
};

struct LayerNormParam {
    enum LayerNormType : int {
        LAYER_NORM_UNDEFINED = 0,
        LAYER_NORM_NORM,
        LAYER_NORM_PRENORM,
        LAYER_NORM_POSTNORM,
        LAYER_NORM_MAX
    };
    struct NormParam {
        QuantType quantType = QUANT_UNDEFINED;
        float epsilon = 1e-5F;
        int32_t beginNormAxis = 0;
        int32_t beginParamsAxis = 0;
        DynamicQuantType dynamicQuantType = DYNAMIC_QUANT_UNDEFINED;
        uint8_t rsv[20] = {0};
    };
    struct PreNormParam {
        QuantType quantType = QUANT_UNDEFINED;
        float epsilon = 1e-5F;
        uint64_t opMode = 0;
        float zoomScaleValue = 1.0F;
        uint8_t rsv[20] = {0};
    };
    struct PostNormParam {
        QuantType quantType = QUANT_UNDEFINED;
        float epsilon = 1e-5F;
        uint64_t opMode = 0;
        float zoomScaleValue = 1.0F;
        uint8_t rsv[20] = {0};
    };

    LayerNormType layerType = LAYER_NORM_UNDEFINED;
    NormParam normParam;
    PreNormParam preNormParam;
    PostNormParam postNormParam;
    uint8_t rsv[8] = {0};
};

struct LinearParam {
    enum MatmulType : uint8_t { MATMUL_UNDEFINED = 0, MATMUL_EIN_SUM };
    enum QuantMode : uint8_t { QUANT_UNDEFINED = 0, PER_CHANNEL, PER_TOKEN };

    bool transposeA = false;
    bool transposeB = true;
    bool hasBias = true;
    aclDataType outDataType = ACL_DT_UNDEFINED; // set for int8 inputs alone
    bool enAccum = false;
    MatmulType matmulType = MATMUL_UNDEFINED;
    QuantMode quantMode = QUANT_UNDEFINED;
    uint8_t rsv[21] = {0};
};

struct RopeParam {
    int32_t rotaryCoeff = 4; // Llama's is 2
    int32_t cosFormat = 0;
    uint8_t rsv[8] = {0};
};

struct ReshapeAndCacheParam {
    enum CompressType : int {
        COMPRESS_TYPE_UNDEFINED = 0,
        COMPRESS_TYPE_KVHEAD,
        COMPRESS_TYPE_KVHEAD_ROPE
    };
    enum KvCacheCfg : int { K_CACHE_V_CACHE = 0, K_CACHE_V_BYPASS, K_CACHE_V_CACHE_NZ };

    CompressType compressType = COMPRESS_TYPE_UNDEFINED;
    KvCacheCfg kvCacheCfg = K_CACHE_V_CACHE;
    uint8_t rsv[16] = {0};
};

struct SelfAttentionParam {
    enum CalcType : int { UNDEFINED = 0, ENCODER, DECODER, PA_ENCODER, PREFIX_ENCODER };
    enum KernelType : int {
        KERNELTYPE_DEFAULT = 0,
        KERNELTYPE_HIGH_PRECISION,
        KERNELTYPE_EXP_M8V2
    };
    enum ClampType : int { CLAMP_TYPE_UNDEFINED = 0, CLAMP_TYPE_MIN_MAX };
    enum MaskType : int {
        MASK_TYPE_UNDEFINED = 0,
        MASK_TYPE_NORM,
        MASK_TYPE_ALIBI,
        MASK_TYPE_NORM_COMPRESS,
        MASK_TYPE_ALIBI_COMPRESS,
        MASK_TYPE_ALIBI_COMPRESS_SQRT,
        MASK_TYPE_ALIBI_COMPRESS_LEFT_ALIGN,
        MASK_TYPE_SLIDING_WINDOW_NORM,
        MASK_TYPE_SLIDING_WINDOW_COMPRESS
    };
    enum KvCacheCfg : int { K_CACHE_V_CACHE = 0, K_BYPASS_V_BYPASS };
    enum ScaleType : int { SCALE_TYPE_TOR = 0, SCALE_TYPE_LOGN, SCALE_TYPE_MAX };
    enum QuantType : int {
        TYPE_QUANT_UNDEFINED = 0,
        TYPE_QUANT_UNQUANT = 0,
        TYPE_DEQUANT_FUSION,
        TYPE_QUANT_QKV_OFFLINE,
        TYPE_QUANT_QKV_ONLINE
    };
    enum CacheType : int8_t { CACHE_TYPE_NORM = 0, CACHE_TYPE_SWA };

    QuantType quantType = TYPE_QUANT_UNDEFINED;
    aclDataType outDataType = ACL_DT_UNDEFINED;
    int32_t headNum = 0;
    int32_t kvHeadNum = 0; // 0 means headNum
    float qScale = 1.0F;
    float qkScale = 1.0F; // nothing else divides by the root of the head size
    bool batchRunStatusEnable = false;
    uint32_t isTriuMask = 0;
    CalcType calcType = UNDEFINED;
    KernelType kernelType = KERNELTYPE_DEFAULT;
    ClampType clampType = CLAMP_TYPE_UNDEFINED;
    float clampMin = 0.0F;
    float clampMax = 0.0F;
    MaskType maskType = MASK_TYPE_UNDEFINED;
    KvCacheCfg kvcacheCfg = K_CACHE_V_CACHE;
    ScaleType scaleType = SCALE_TYPE_TOR;
    InputLayout inputLayout = TYPE_BSND;
    uint32_t mlaVHeadSize = 0;
    CacheType cacheType = CACHE_TYPE_NORM;
    uint32_t windowSize = 0;
    uint8_t rsv[64] = {0};
};

struct PagedAttentionParam {
    enum MaskType : int {
        UNDEFINED = 0,
        MASK_TYPE_NORM,
        MASK_TYPE_ALIBI,
        MASK_TYPE_SPEC,
        MASK_TYPE_MASK_FREE,
        MASK_TYPE_NORM_COMPRESS
    };
    enum QuantType : int {
        TYPE_QUANT_UNDEFINED = 0,
        TYPE_DEQUANT_FUSION,
        TYPE_QUANT_QKV_OFFLINE,
        TYPE_QUANT_QKV_ONLINE
    };
    enum CompressType : int {
        COMPRESS_TYPE_UNDEFINED = 0,
        COMPRESS_TYPE_KVHEAD,
        COMPRESS_TYPE_KVHEAD_ROPE,
        COMPRESS_TYPE_MAX
    };
    enum CalcType : int { CALC_TYPE_UNDEFINED = 0, CALC_TYPE_SPEC };
    enum ScaleType : int { SCALE_TYPE_TOR = 0, SCALE_TYPE_LOGN, SCALE_TYPE_MAX };

    int32_t headNum = 0;
    float qkScale = 1.0F;
    int32_t kvHeadNum = 0; // 0 means headNum
    MaskType maskType = UNDEFINED;
    bool batchRunStatusEnable = false;
    QuantType quantType = TYPE_QUANT_UNDEFINED;
    aclDataType outDataType = ACL_DT_UNDEFINED;
    bool hasQuantOffset = false;
    CompressType compressType = COMPRESS_TYPE_UNDEFINED;
    CalcType calcType = CALC_TYPE_UNDEFINED;
    ScaleType scaleType = SCALE_TYPE_TOR;
    InputLayout inputLayout = TYPE_BSND;
    uint32_t mlaVHeadSize = 0;
    uint8_t rsv[68] = {0};
};

struct SliceParam {
    SVector<int64_t> offsets; // a negative one counts from the end
    SVector<int64_t> size;    // -1 runs to the end
    uint8_t rsv[8] = {0};
};

struct SplitParam {
    int32_t splitDim = 0;
    int32_t splitNum = 2;
    SVector<int32_t> splitSizes; // empty for equal parts
    uint8_t rsv[8] = {0};
};

struct GatherParam {
    int64_t axis = 0;
    int64_t batchDims = 0;
    uint8_t rsv[16] = {0};
};

struct ConcatParam {
    int concatDim = 0;
    uint8_t rsv[12] = {0};
};

struct TransposeParam {
    SVector<int32_t> perm;
    uint8_t rsv[8] = {0};
};

struct SoftmaxParam {
    SVector<int64_t> axes;
    uint8_t rsv[8] = {0};
};

struct SortParam {
    SVector<int32_t> num; // one value: how many of the largest to keep
    uint8_t rsv[8] = {0};
};

struct ReduceParam {
    enum ReduceType : int { REDUCE_UNDEFINED = 0, REDUCE_MAX, REDUCE_MIN, REDUCE_SUM };

    ReduceType reduceType = REDUCE_UNDEFINED;
    SVector<int64_t> axis;
    uint8_t rsv[8] = {0};
};

struct UNCANNY_ATB_HOLDS_STRINGS AllReduceParam {
    enum QuantType : int {
        QUANT_TYPE_UNDEFINED = 0,
        QUANT_TYPE_UNQUANT = 0,
        QUANT_TYPE_PER_TENSOR,
        QUANT_TYPE_PER_CHANNEL,
        QUANT_TYPE_MAX
    };

    int rank = 0;
    int rankSize = 0;
    int rankRoot = 0;
    std::string allReduceType = "sum";
    std::string backend = "hccl";
    HcclComm hcclComm = nullptr;
    CommMode commMode = COMM_MULTI_PROCESS;
    std::string rankTableFile;
    std::string commDomain;
    QuantType quantType = QUANT_TYPE_UNDEFINED;
    aclDataType outDataType = ACL_DT_UNDEFINED;
};

struct UNCANNY_ATB_HOLDS_STRINGS LinearParallelParam {
    enum ParallelType : int {
        UNDEFINED = -1,
        LINEAR_ALL_REDUCE,
        LINEAR_REDUCE_SCATTER,
        ALL_GATHER_LINEAR,
        PURE_LINEAR,
        ALL_GATHER_LINEAR_REDUCE_SCATTER,
        ALLTOALLVC_ALL_GATHER_GMM,
        GMM_REDUCE_SCATTER_ALLTOALLVC,
        MAX
    };
    enum QuantType : int {
        QUANT_TYPE_UNDEFINED = -1,
        QUANT_TYPE_UNQUANT = -1,
        QUANT_TYPE_PER_TENSOR,
        QUANT_TYPE_PER_CHANNEL,
        QUANT_TYPE_PER_GROUP,
        QUANT_TYPE_PER_TOKEN,
        QUANT_TYPE_MAX
    };

    bool transWeight = true;
    int rank = 0;
    int rankSize = 0;
    int rankRoot = 0;
    bool hasResidual = false;
    std::string backend = "hccl";
    HcclComm hcclComm = nullptr;
    CommMode commMode = COMM_MULTI_PROCESS;
    std::string rankTableFile;
    ParallelType type = LINEAR_ALL_REDUCE;
    bool keepIntermediate = false;
    QuantType quantType = QUANT_TYPE_UNDEFINED;
    int32_t quantGroupSize = 0;
    aclDataType outDataType = ACL_DT_UNDEFINED;
    std::string commDomain;
    uint8_t rsv[64] = {0};
};

} // namespace infer
} // namespace atb

#include "../uncanny/atb/infer.h"

#endif
