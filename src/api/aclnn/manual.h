/* Arguments that an operator computes with here, but that the vendor's manual does not allow. */
#ifndef UNC_API_ACLNN_MANUAL_H
#define UNC_API_ACLNN_MANUAL_H

#include "api/aclnn/call.h"

/* While checking, for a first phase that has succeeded. */
void unc_check_against_manual(const struct unc_call *call);

#endif
