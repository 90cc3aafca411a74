/* Between ND matrices and the NZ layout of the cube unit. A batch [b,m,n] is stored as
 * [b, n1, M, n0]: strips of n0 columns (32 bytes), each with its rows rounded up to 16. Both
 * tensors are dense. */
#ifndef UNC_OPS_FRACTAL_H
#define UNC_OPS_FRACTAL_H

#include "prim/plan.h"

enum { UNC_NZ_RANK = 4, UNC_ND_RANK = 3 };

/* Check the input, and give the output's shape. `crops` is the m and n to keep. */
unc_status unc_to_nz_shape(const struct unc_slot *nd, int64_t shape[UNC_NZ_RANK]);
unc_status unc_from_nz_shape(const struct unc_slot *nz, const int64_t crops[2],
                             int64_t shape[UNC_ND_RANK]);

/* Slots: the input, the output. Padding is written as zero. */
unc_status unc_op_to_nz(struct unc_plan **plan, const struct unc_slot slots[2]);
unc_status unc_op_from_nz(struct unc_plan **plan, const struct unc_slot slots[2],
                          const int64_t crops[2]);

#endif
