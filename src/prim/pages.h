/* The parts of a cache that attention reaches. Both functions read the table, if there is one, so
 * it must be in the host's memory and hold what the step will find. */
#ifndef UNC_PRIM_PAGES_H
#define UNC_PRIM_PAGES_H

#include "base/status.h"
#include "prim/attention.h"

/* Refuses an entry that the band reaches and that names no page. */
unc_status unc_pages_check(const struct unc_attention *attention, void *const *data);

/* Visits the bytes of TABLE, KEY and VALUE that the band reaches, in runs that may repeat. A mask
 * may hide some of them. An entry that names no page leads to no keys. */
void unc_pages_walk(const struct unc_attention *attention, void *const *data,
                    void (*visit)(void *context, int operand, const char *from, int64_t bytes),
                    void *context);

#endif
