/* Tensor formats. Most are only labels on strided data, and all of those count as ND. */
#ifndef UNC_API_FORMAT_H
#define UNC_API_FORMAT_H

#include <acl/acl_base.h>

#include "base/status.h"

static inline bool unc_format_is_plain(int format) {
    return format == ACL_FORMAT_ND || format == ACL_FORMAT_NCHW || format == ACL_FORMAT_NHWC ||
           format == ACL_FORMAT_HWCN || format == ACL_FORMAT_NDHWC || format == ACL_FORMAT_NCDHW ||
           format == ACL_FORMAT_NC || format == ACL_FORMAT_NCL;
}

/* `wanted` is a plain format, or NZ. */
static inline unc_status unc_check_format(const char *name, int format, int wanted) {
    bool plain = unc_format_is_plain(wanted);
    if (plain ? unc_format_is_plain(format) : format == wanted) {
        return UNC_OK;
    }
    return unc_fail(UNC_FORMAT, "%s has format %d; %s is required", name, format,
                    plain ? "ACL_FORMAT_ND (2)" : "ACL_FORMAT_FRACTAL_NZ (29)");
}

#endif
