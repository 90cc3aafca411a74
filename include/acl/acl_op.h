/* Programs include this out of habit. Its own functions, for operators by name, are absent. */
#include "acl.h"
