/* Winograd's method for 3 x 3 windows with no stride: see winograd_kernels.h. */
#ifndef UNC_CPU_CONVOLUTION_WINOGRAD_H
#define UNC_CPU_CONVOLUTION_WINOGRAD_H

#include "cpu/convolution/problem.h"

/* For the forward form, and for the weight's. Both give false if the method does not suit the
 * problem, or turns out not to suit its values. The result is then left for another to write. */
bool unc_try_winograd(const struct unc_problem *problem);
bool unc_try_winograd_gradient(const struct unc_problem *problem);

#endif
