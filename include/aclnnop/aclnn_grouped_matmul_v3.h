/* Declares nothing: these operators are not implemented. llama.cpp includes this header. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GROUPED_MATMUL_V3_H
#define UNCANNY_ACLNNOP_ACLNN_GROUPED_MATMUL_V3_H

#include "../aclnn/aclnn_base.h"

#endif
