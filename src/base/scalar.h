/* One number that an operator is given, such as a factor or a value to fill with. */
#ifndef UNC_BASE_SCALAR_H
#define UNC_BASE_SCALAR_H

#include <stdint.h>

#include "base/dtype.h"
#include "base/status.h"

struct unc_scalar {
    unc_dtype dtype; /* that the user gave it; UNC_NO_DTYPE if it is absent */
    bool whole;      /* of an integer type, or bool */
    double real;
    int64_t integer; /* if `whole`: exact where `real` is not */
};

static inline struct unc_scalar unc_real(double value) {
    return (struct unc_scalar){.dtype = UNC_F64, .real = value};
}

static inline struct unc_scalar unc_integer(int64_t value) {
    return (struct unc_scalar){UNC_I64, true, (double)value, value};
}

unc_status unc_scalar_load(struct unc_scalar *scalar, unc_dtype dtype, const void *bytes,
                           const char *name);

#endif
