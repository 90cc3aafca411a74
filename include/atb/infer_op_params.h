// The parameters of the operations that exist. A struct that is not here is not implemented.
#ifndef UNCANNY_ATB_INFER_OP_PARAMS_H
#define UNCANNY_ATB_INFER_OP_PARAMS_H

#include "../hccl/hccl_types.h"
#include "operation.h"

namespace atb {
namespace infer {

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

// Only ELEWISE_CAST is implemented; CreateOperation refuses the others by name.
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

} // namespace infer

namespace UNCANNY_ATB_DETAIL {

template <> struct Traits<infer::ActivationParam> {
    static constexpr int32_t kind = UNCANNY_ATB_ACTIVATION;
    static uncannyAtbActivation lower(const infer::ActivationParam &param) {
        return {param.activationType, param.dim, param.geluMode, param.scale};
    }
};

template <> struct Traits<infer::ElewiseParam> {
    static constexpr int32_t kind = UNCANNY_ATB_ELEWISE;
    static uncannyAtbElewise lower(const infer::ElewiseParam &param) {
        return {param.elewiseType,           param.outTensorType,
                param.mulsParam.varAttr,     param.quantParam.inputScale,
                param.quantParam.asymmetric, param.quantParam.inputOffset};
    }
};

template <> struct Traits<infer::TransdataParam> {
    static constexpr int32_t kind = UNCANNY_ATB_TRANSDATA;
    static uncannyAtbTransdata lower(const infer::TransdataParam &param) {
        return {param.transdataType, param.outCrops.data(), param.outCrops.size()};
    }
};

} // namespace UNCANNY_ATB_DETAIL

UNCANNY_ATB_OPERATION(infer::ActivationParam)
UNCANNY_ATB_OPERATION(infer::ElewiseParam)
UNCANNY_ATB_OPERATION(infer::TransdataParam)

} // namespace atb

#endif
