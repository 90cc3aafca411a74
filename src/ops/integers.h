/* A list of integers that a user gave an operator, such as axes or paddings. */
#ifndef UNC_OPS_INTEGERS_H
#define UNC_OPS_INTEGERS_H

#include "ops/ref.h"

struct unc_integers {
    const char *name; /* for messages */
    const int64_t *items;
    int64_t count;
};

unc_status unc_require_length(struct unc_integers list, int64_t least, int64_t most);

/* Refuses a number, or any item, outside [least, most]. */
unc_status unc_require_within(const char *name, int64_t value, int64_t least, int64_t most);
unc_status unc_require_items(struct unc_integers list, int64_t least, int64_t most);

/* The axes that a list names, each at most once, as a bit for each. */
unc_status unc_find_axes(unsigned *axes, const struct unc_ref *ref, struct unc_integers dims);

/* a * b + c, as an extent that the argument `name` leads to. */
unc_status unc_extent(int64_t *extent, int64_t a, int64_t b, int64_t c, const char *name);

#endif
