/* Blocks of w, copied into a panel in the order that the kernel reads them. */
#ifndef UNC_CPU_MATMUL_ISA_PACK_H
#define UNC_CPU_MATMUL_ISA_PACK_H

#include "cpu/matmul/tile.h"

#define transpose_rows UNC_ISA_NAME(unc_matmul_transpose_rows)
#define pack_floats UNC_ISA_NAME(unc_matmul_pack_floats)
#define pack_words UNC_ISA_NAME(unc_matmul_pack_words)

/* Fill the panel from `depth` rows of w, strip after strip: with floats, scaled; or with pairs of
 * 16-bit integers from neighbouring rows, and their scales apart. */
void pack_floats(const struct unc_tile *tile, int64_t start, int64_t depth);
void pack_words(const struct unc_tile *tile, int64_t start, int64_t depth);

int64_t transpose_rows(const struct unc_matmul *product, const char *x, int64_t rows, float *to,
                       int64_t stride);

#endif
