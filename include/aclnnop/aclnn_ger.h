/* Declares nothing: these operators are not implemented. llama.cpp includes this header. */
#ifndef UNCANNY_ACLNNOP_ACLNN_GER_H
#define UNCANNY_ACLNNOP_ACLNN_GER_H

#include "../aclnn/aclnn_base.h"

#endif
