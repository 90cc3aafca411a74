/* What `uncanny cc` includes before every source, as the vendor's compiler knows launches and
 * qualifiers without a header. Sources in C or older C++ hold no kernels, and get nothing. */
#if defined(__cplusplus) && __cplusplus >= 201703L
#include "launch.h"
#endif
