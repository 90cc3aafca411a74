/* The C functions below Matmul and its tiling. Compiled programs call them, so their layouts never
 * change. They are not for direct use. */
#ifndef UNCANNY_ASCENDC_MATMUL_CORE_H
#define UNCANNY_ASCENDC_MATMUL_CORE_H

#include "../../kernel_tiling/kernel_tiling.h"
#include "core.h"

/* A matrix of f32, f16 or bf16, stored by rows. Only a result may be on the chip. */
struct uncannyMatrix {
    int32_t type; /* an aclDataType */
    bool isSet, isTransposed, isLocal;
    struct uncannyGlobal global;
    struct uncannyLocal local;
};

/* The state of a Matmul object, which starts as zeros. */
struct uncannyMatmul {
    bool hasTiling;
    struct TCubeTiling tiling;
    int32_t resultStride; /* elements in a row of the result, or 0 for the tiling's N */
    struct uncannyMatrix a, b, bias;
    int64_t tilesBegun;
};

/* Starts the cores that a kernel with a Matmul has on this chip. Gives whether this core goes on
 * with the kernel. */
UNCANNY_API bool uncannyMatmulEnter(const struct uncannyCall *call, bool cubeOnly);

/* Moves to the next tile. After the last it gives false, and goes back to before the first. */
UNCANNY_API bool uncannyMatmulStep(const struct uncannyCall *call, struct uncannyMatmul *matmul);

enum uncannyMatmulPart {
    UNCANNY_MATMUL_ALL,
    UNCANNY_MATMUL_TILE,       /* the current one, at its place in the result */
    UNCANNY_MATMUL_PACKED_TILE /* the current one, by itself */
};

/* Computes a part of this core's product. `atomic` is 0 to store, 1 to add, 2 to keep the larger
 * and 3 the smaller. */
UNCANNY_API void uncannyMatmulWrite(const struct uncannyCall *call,
                                    const struct uncannyMatmul *matmul, enum uncannyMatmulPart part,
                                    const struct uncannyMatrix *result, int32_t atomic);

/* What the host asks of a tiling. A size that is 0 or less is the library's to choose. */
struct uncannyTilingRequest {
    int32_t cores;
    int32_t shape[3];  /* M, N and K of the product */
    int32_t stored[4]; /* M, N, Ka and Kb of the matrices that hold it */
    int32_t single[3], base[3];
    int32_t elementBytes; /* of A and B */
    int32_t hasBias, order;
    int64_t inputBytes, resultBytes; /* sizes of L0A and L0C */
};

/* Runs on the host. Gives 0, or -1 and a message. */
UNCANNY_API int uncannyMatmulTiling(const struct uncannyTilingRequest *request,
                                    struct TCubeTiling *tiling);

#endif
