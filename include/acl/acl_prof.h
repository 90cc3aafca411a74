/* Programs include this out of habit. Its own functions, for the profiler, which UNCANNY_TRACE
 * stands in for, are absent. */
#include "acl.h"
