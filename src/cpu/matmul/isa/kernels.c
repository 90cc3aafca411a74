/* One instruction set's table of matrix kernels. */
#include "cpu/matmul/isa/gemv_columns.h"
#include "cpu/matmul/isa/gemv_rows.h"
#include "cpu/matmul/isa/lines.h"
#include "cpu/matmul/isa/pack.h"
#include "cpu/matmul/isa/packed.h"
#include "cpu/matmul/isa/panel.h"
#include "cpu/matmul/isa/rows.h"
#include "cpu/matmul/isa/wide.h"

const struct unc_matmul_kernels UNC_ISA_NAME(unc_matmul_kernels) = {
    .prepare = prepare_row,
    .transpose = transpose_rows,
    .dense_columns = gemv_dense_columns,
    .dense_rows = gemv_dense_rows,
    .integers = gemv_integers,
    .floats = packed_floats,
#if PACKS_WORDS
    .words = packed_words,
#endif
    .wide = multiply_wide,
    .largest = largest_in_line,
};
