/* One instruction set's table of row kernels. */
#include "cpu/row/isa/line.h"

static void fence(void) {
    vec_stream_fence();
}

const struct unc_row_kernels UNC_ISA_NAME(unc_row_kernels) = {
    .along = {[UNC_ROW_SOFTMAX] = UNC_ISA_NAME(unc_row_softmax),
              [UNC_ROW_LOG_SOFTMAX] = UNC_ISA_NAME(unc_row_log_softmax),
              [UNC_ROW_SOFTMAX_GRADIENT] = UNC_ISA_NAME(unc_row_softmax_gradient),
              [UNC_ROW_LAYER_NORM_GRADIENT] = UNC_ISA_NAME(unc_row_layer_norm_gradient),
              [UNC_ROW_AFFINE] = UNC_ISA_NAME(unc_row_affine),
              [UNC_ROW_CROSS_ENTROPY] = UNC_ISA_NAME(unc_row_cross_entropy),
              [UNC_ROW_RMS_NORM] = UNC_ISA_NAME(unc_row_rms_norm),
              [UNC_ROW_ROTATE_HALVES] = UNC_ISA_NAME(unc_row_rotate),
              [UNC_ROW_ROTATE_PAIRS] = UNC_ISA_NAME(unc_row_rotate)},
    .across = UNC_ISA_NAME(unc_row_softmax_across),
    .fence = fence,
};
