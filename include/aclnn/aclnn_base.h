/* What every aclnn operator needs.
 *
 * An operator has two phases. aclnnXGetWorkspaceSize checks the arguments and makes an executor;
 * aclnnX queues the work on a stream. The workspace size is 0, and the workspace may be null. */
#ifndef UNCANNY_ACLNN_ACLNN_BASE_H
#define UNCANNY_ACLNN_ACLNN_BASE_H

#include "acl_meta.h"

#endif
