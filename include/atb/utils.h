// Sizes of tensors, and other small helpers.
#ifndef UNCANNY_ATB_UTILS_H
#define UNCANNY_ATB_UTILS_H

#include <cstring>

#include "types.h"

namespace atb {

class Utils {
public:
    static std::string GetAtbVersion() { return uncannyAtbGetVersion(); }

    // These four give 0, and a message, for a description that is not valid.
    static uint64_t GetTensorSize(const TensorDesc &desc) {
        return uncannyAtbGetTensorSize(reinterpret_cast<const uncannyAtbDesc *>(&desc));
    }
    static uint64_t GetTensorNumel(const TensorDesc &desc) {
        return uncannyAtbGetTensorNumel(reinterpret_cast<const uncannyAtbDesc *>(&desc));
    }
    static uint64_t GetTensorSize(const Tensor &tensor) { return GetTensorSize(tensor.desc); }
    static uint64_t GetTensorNumel(const Tensor &tensor) { return GetTensorNumel(tensor.desc); }

    // Each float's bits become the low half of a word.
    static void QuantParamConvert(const float *src, uint64_t *dest, uint64_t itemCount) {
        for (uint64_t i = 0; i < itemCount; i++) {
            uint32_t bits;
            std::memcpy(&bits, src + i, sizeof bits);
            dest[i] = bits;
        }
    }
};

} // namespace atb

#endif
