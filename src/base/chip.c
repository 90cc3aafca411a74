#include "base/chip.h"

#include <stddef.h>
#include <strings.h>

enum { KIB = 1024 };

/* UB, L1, each of L0A and L0B, and L0C. */
#define MEMORIES_910 256 * KIB, 1024 * KIB, 64 * KIB, 256 * KIB
#define MEMORIES_A2 192 * KIB, 512 * KIB, 64 * KIB, 128 * KIB
#define MEMORIES_310B 248 * KIB, 1024 * KIB, 64 * KIB, 128 * KIB
#define MEMORIES_950 256 * KIB, 512 * KIB, 64 * KIB, 256 * KIB

static const struct unc_chip chips[] = {
    {"Ascend910B1", UNC_FAMILY_A2, 24, 48, MEMORIES_A2},
    {"Ascend910B2", UNC_FAMILY_A2, 24, 48, MEMORIES_A2},
    {"Ascend910B2C", UNC_FAMILY_A2, 24, 48, MEMORIES_A2},
    {"Ascend910B3", UNC_FAMILY_A2, 20, 40, MEMORIES_A2},
    {"Ascend910B4", UNC_FAMILY_A2, 20, 40, MEMORIES_A2},
    {"Ascend910B4-1", UNC_FAMILY_A2, 20, 40, MEMORIES_A2},
    {"Ascend910_9391", UNC_FAMILY_A3, 24, 48, MEMORIES_A2},
    {"Ascend910_9392", UNC_FAMILY_A3, 24, 48, MEMORIES_A2},
    {"Ascend910_9381", UNC_FAMILY_A3, 24, 48, MEMORIES_A2},
    {"Ascend910_9382", UNC_FAMILY_A3, 24, 48, MEMORIES_A2},
    {"Ascend910_9372", UNC_FAMILY_A3, 20, 40, MEMORIES_A2},
    {"Ascend910_9362", UNC_FAMILY_A3, 20, 40, MEMORIES_A2},
    {"Ascend910_9363", UNC_FAMILY_A3, 20, 40, MEMORIES_A2},
    {"Ascend310P1", UNC_FAMILY_310P, 8, 8, MEMORIES_910},
    {"Ascend310P2", UNC_FAMILY_310P, 8, 8, MEMORIES_910},
    {"Ascend310P3", UNC_FAMILY_310P, 8, 8, MEMORIES_910},
    {"Ascend310P4", UNC_FAMILY_310P, 8, 8, MEMORIES_910},
    {"Ascend310P5", UNC_FAMILY_310P, 8, 8, MEMORIES_910},
    {"Ascend310P7", UNC_FAMILY_310P, 8, 8, MEMORIES_910},
    {"Ascend310B1", UNC_FAMILY_310B, 1, 1, MEMORIES_310B},
    {"Ascend310B2", UNC_FAMILY_310B, 1, 1, MEMORIES_310B},
    {"Ascend310B3", UNC_FAMILY_310B, 1, 1, MEMORIES_310B},
    {"Ascend310B4", UNC_FAMILY_310B, 1, 1, MEMORIES_310B},
    {"Ascend910A", UNC_FAMILY_910, 32, 32, MEMORIES_910},
    {"Ascend910B", UNC_FAMILY_910, 32, 32, MEMORIES_910},
    {"Ascend910ProA", UNC_FAMILY_910, 32, 32, MEMORIES_910},
    {"Ascend910ProB", UNC_FAMILY_910, 32, 32, MEMORIES_910},
    {"Ascend910PremiumA", UNC_FAMILY_910, 32, 32, MEMORIES_910},
    {"Ascend950", UNC_FAMILY_950, 32, 64, MEMORIES_950},
    {"Ascend950PR", UNC_FAMILY_950, 32, 64, MEMORIES_950},
    {"Ascend950DT", UNC_FAMILY_950, 32, 64, MEMORIES_950},
};

static const char a2_and_a3[] = "Atlas A2 (Ascend910B1 to B4) and Atlas A3 (Ascend910_93*)";

static const struct {
    int families;
    const char *chips;
} features[] = {
    [UNC_HAS_BF16] = {~(UNC_FAMILY_310P | UNC_FAMILY_910),
                      "every chip but Ascend310P* and the first Ascend910"},
    [UNC_HAS_FAST_LAYER_NORM] = {UNC_FAMILY_A2 | UNC_FAMILY_A3, a2_and_a3},
    [UNC_HAS_ALL_ACTIVATIONS] = {~UNC_FAMILY_950, "every chip but Ascend950"},
    [UNC_HAS_SWIGLU_BACKWARD] = {UNC_FAMILY_A2 | UNC_FAMILY_A3, a2_and_a3},
    [UNC_HAS_UNALIGNED_SWIGLU] = {~UNC_FAMILY_310P, "every chip but Ascend310P*"},
};

const struct unc_chip *unc_chip_find(const char *name) {
    for (size_t i = 0; i < sizeof chips / sizeof *chips; i++) {
        if (strcasecmp(name, chips[i].name) == 0) {
            return &chips[i];
        }
    }
    /* The 950 comes in many models, whose names add a number to one of ours. */
    if (strncasecmp(name, "Ascend950", sizeof "Ascend950" - 1) == 0) {
        return unc_chip_find("Ascend950");
    }
    return NULL;
}

bool unc_chip_has(const struct unc_chip *chip, enum unc_feature feature) {
    return (features[feature].families & (int)chip->family) != 0;
}

unc_status unc_chip_require(const struct unc_chip *chip, enum unc_feature feature,
                            const char *what) {
    if (unc_chip_has(chip, feature)) {
        return UNC_OK;
    }
    return unc_fail(UNC_CHIP,
                    "%s does not exist on %s, the chip that UNCANNY_SOC chose; it exists on %s",
                    what, chip->name, features[feature].chips);
}
