/* Between ND matrices and the NZ layout of the cube unit. A batch [b,m,n] is stored as
 * [b, n1, M, n0]: strips of n0 columns (32 bytes), each with its rows rounded up to 16. Both
 * tensors are dense. */
#ifndef UNC_OPS_FRACTAL_H
#define UNC_OPS_FRACTAL_H

#include "ops/ref.h"

enum { UNC_NZ_RANK = 4, UNC_ND_RANK = 3 };

/* Check the input, and give the output's shape. `crops` is the m and n to keep. */
unc_status unc_to_nz_shape(const struct unc_ref *nd, int64_t shape[UNC_NZ_RANK]);
unc_status unc_from_nz_shape(const struct unc_ref *nz, const int64_t crops[2],
                             int64_t shape[UNC_ND_RANK]);

/* The output has the shape given above. Padding is written as zero. */
void unc_add_to_nz(struct unc_plan *plan, const struct unc_ref *nz, const struct unc_ref *nd);
void unc_add_from_nz(struct unc_plan *plan, const struct unc_ref *nd, const struct unc_ref *nz);

#endif
