/* One-at-a-time conversions of 16-bit floats, in integer arithmetic so that the floating-point
 * mode cannot matter. Narrowing rounds once, to nearest even; NaN stays NaN. */
#ifndef UNC_BASE_HALF_H
#define UNC_BASE_HALF_H

#include <stdint.h>

float unc_f16_to_f32(uint16_t bits);
float unc_bf16_to_f32(uint16_t bits);
uint16_t unc_f64_to_f16(double value);
uint16_t unc_f64_to_bf16(double value);

#endif
