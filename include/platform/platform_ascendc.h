/* Programs include this header by either path. */
#include "../tiling/platform/platform_ascendc.h"
