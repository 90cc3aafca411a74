/* The sums that `uncanny profile` prints, kept in the counters of its channel. */
#ifndef UNC_CHECK_TIMELINE_SUMS_H
#define UNC_CHECK_TIMELINE_SUMS_H

#include <stdbool.h>
#include <stdint.h>

bool unc_sums_wanted(void);

void unc_sums_add(const char *kind, const char *name, int64_t nanoseconds, int64_t bytes);

#endif
