/* The chips that can be emulated. This table alone says what each has. */
#ifndef UNC_BASE_CHIP_H
#define UNC_BASE_CHIP_H

#include <stdbool.h>

#include "base/status.h"

enum unc_family {
    UNC_FAMILY_A2 = 1,
    UNC_FAMILY_A3 = 2,
    UNC_FAMILY_310P = 4,
    UNC_FAMILY_310B = 8,
    UNC_FAMILY_910 = 16,
    UNC_FAMILY_950 = 32
};

struct unc_chip {
    const char *name;
    enum unc_family family;
    int cube_cores, vector_cores;
    int ub_bytes, l1_bytes, l0ab_bytes, l0c_bytes; /* on-chip memories of one core */
};

/* What only some chips have. */
enum unc_feature {
    UNC_HAS_BF16,
    UNC_HAS_FAST_LAYER_NORM,
    UNC_HAS_ALL_ACTIVATIONS, /* ATB's RELU, FAST_GELU, LOG and FASTER_GELU_FORWARD */
    UNC_HAS_SWIGLU_BACKWARD,
    UNC_HAS_UNALIGNED_SWIGLU /* a last axis that is no multiple of 32 */
};

/* Finds a chip by name, in any letter case, or gives null. */
const struct unc_chip *unc_chip_find(const char *name);

/* Fails if the chip lacks the feature, naming `what`, the chip, and the chips that have it. */
unc_status unc_chip_require(const struct unc_chip *chip, enum unc_feature feature,
                            const char *what);

bool unc_chip_has(const struct unc_chip *chip, enum unc_feature feature);

#endif
