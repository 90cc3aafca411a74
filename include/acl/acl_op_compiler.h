/* Programs include this out of habit. Its own functions, for compiling operators by name, are
 * absent. */
#include "acl.h"
