/* The way back from the planes' sums: see cpu/convolution/winograd_kernels.h. */
#ifndef UNC_CPU_CONVOLUTION_ISA_WINOGRAD_FINISH_H
#define UNC_CPU_CONVOLUTION_ISA_WINOGRAD_FINISH_H

#include "cpu/convolution/winograd_kernels.h"

#define finish_tiles UNC_ISA_NAME(unc_winograd_finish_tiles)
#define finish_taps UNC_ISA_NAME(unc_winograd_finish_taps)
#define terms_reach UNC_ISA_NAME(unc_winograd_terms_reach)

int64_t finish_tiles(const struct unc_tile_sums *sums);
void finish_taps(float *to, const float *sums, int64_t plane, int64_t channels, bool adds);
bool terms_reach(const struct unc_problem *problem, int64_t filter, int64_t channel, int tap,
                 float threshold);

#endif
