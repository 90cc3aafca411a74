/* The observer's listener that keeps time: the file of UNCANNY_TRACE, and the sums that
 * `uncanny profile` prints. It changes nothing in how or when work runs. */
#ifndef UNC_CHECK_TIMELINE_H
#define UNC_CHECK_TIMELINE_H

#include "check/observer.h"

/* Reads UNCANNY_TRACE, at each start of the runtime. */
unc_status unc_timeline_start(void);

/* Whether the listener has anything to do. */
bool unc_timeline_on(void);

extern const struct unc_listener unc_timeline_listener;

/* A kernel has used so many bytes of one core's `memory`, such as "UB". The most is kept. It takes
 * no lock, and may be called for every block. */
void unc_timeline_peak(const char *kernel, const char *memory, uint64_t used, uint64_t capacity);

#endif
