/* Whether views share bytes, decided exactly: interleaved views, such as the two halves of every
 * row, share none. The question is a bounded knapsack, so a search that grows long gives up. */
#ifndef UNC_BASE_OVERLAP_H
#define UNC_BASE_OVERLAP_H

#include "base/view.h"

enum unc_overlap { UNC_APART, UNC_OVERLAPS, UNC_MAY_OVERLAP };

/* `distance` is the bytes from a's element 0 to b's. Each is aligned to its own element. */
enum unc_overlap unc_overlap_between(const struct unc_view *a, const struct unc_view *b,
                                     int64_t distance);

/* Whether two indices name one element. Axes whose bit is set in `ignored` are held at 0. */
enum unc_overlap unc_overlap_within(const struct unc_view *view, unsigned ignored);

/* Whether, from one address, every index names the same bytes in both. */
bool unc_same_layout(const struct unc_view *a, const struct unc_view *b);

#endif
