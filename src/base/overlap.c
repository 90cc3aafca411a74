#include "base/overlap.h"

#include <stdlib.h>

/* A few milliseconds. Layouts made by slicing and permuting take a handful of steps. */
enum { SEARCH_STEPS = 1 << 18, MOST_TERMS = 2 * UNC_MAX_RANK + 1 };

/* The sum of step[i] * x[i] over whole x[i] in [0, most[i]], with the steps in falling order. */
struct sum {
    int terms;
    int64_t step[MOST_TERMS], most[MOST_TERMS];
    int64_t reach[MOST_TERMS + 1];   /* the largest sum of the terms from i on */
    int64_t divisor[MOST_TERMS + 1]; /* what divides all their sums */
    int budget;
};

static void add_term(struct sum *sum, int64_t step, int64_t most) {
    if (step == 0 || most == 0) {
        return;
    }
    for (int i = 0; i < sum->terms; i++) {
        if (sum->step[i] == step) {
            sum->most[i] += most;
            return;
        }
    }
    int at = sum->terms++;
    for (; at > 0 && sum->step[at - 1] < step; at--) {
        sum->step[at] = sum->step[at - 1];
        sum->most[at] = sum->most[at - 1];
    }
    sum->step[at] = step;
    sum->most[at] = most;
}

static enum unc_overlap search(struct sum *sum, int term, int64_t target) {
    if (target == 0) {
        return UNC_OVERLAPS;
    }
    if (target > sum->reach[term] || sum->divisor[term] == 0 || target % sum->divisor[term] != 0) {
        return UNC_APART;
    }
    int64_t step = sum->step[term];
    int64_t x = target / step < sum->most[term] ? target / step : sum->most[term];
    for (; x >= 0 && target - x * step <= sum->reach[term + 1]; x--) {
        if (--sum->budget < 0) {
            return UNC_MAY_OVERLAP;
        }
        enum unc_overlap found = search(sum, term + 1, target - x * step);
        if (found != UNC_APART) {
            return found;
        }
    }
    return UNC_APART;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Whether the sum can equal the target. */
static enum unc_overlap solve(struct sum *sum, int64_t target) {
    if (target < 0) {
        return UNC_APART;
    }
    sum->reach[sum->terms] = sum->divisor[sum->terms] = 0;
    for (int i = sum->terms - 1; i >= 0; i--) {
        sum->reach[i] = sum->reach[i + 1] + sum->step[i] * sum->most[i];
        sum->divisor[i] = common_divisor(sum->step[i], sum->divisor[i + 1]);
    }
    sum->budget = SEARCH_STEPS;
    return search(sum, 0, target);
}

/* Counts up from a's lowest byte and down from b's highest, in units of the smaller element. */
enum unc_overlap unc_overlap_between(const struct unc_view *a, const struct unc_view *b,
                                     int64_t distance) {
    if (a->count == 0 || b->count == 0 || distance >= a->high - b->low ||
        distance <= a->low - b->high) {
        return UNC_APART;
    }
    int a_size = unc_dtypes[a->dtype].size;
    int b_size = unc_dtypes[b->dtype].size;
    int unit = a_size < b_size ? a_size : b_size;
    struct sum sum = {0};
    for (int axis = 0; axis < a->rank; axis++) {
        add_term(&sum, llabs(a->stride[axis]) * (a_size / unit), a->shape[axis] - 1);
    }
    for (int axis = 0; axis < b->rank; axis++) {
        add_term(&sum, llabs(b->stride[axis]) * (b_size / unit), b->shape[axis] - 1);
    }
    add_term(&sum, 1, (a_size + b_size) / unit - 2);
    return solve(&sum, (distance + b->high - a->low) / unit - 1);
}

/* Two indices differ first on some axis: by 1 or more there, and by anything on the later ones. */
enum unc_overlap unc_overlap_within(const struct unc_view *view, unsigned ignored) {
    struct sum later;
    later.terms = 0;
    int64_t reach = 0;
    for (int axis = view->rank - 1; axis >= 0 && view->count > 0; axis--) {
        int64_t step = llabs(view->stride[axis]);
        int64_t last = view->shape[axis] - 1;
        if (last == 0 || (ignored >> axis & 1)) {
            continue;
        }
        if (step == 0) {
            return UNC_OVERLAPS;
        }
        if (step <= reach) {
            struct sum sum = later;
            add_term(&sum, step, last - 1);
            enum unc_overlap found = solve(&sum, reach - step);
            if (found != UNC_APART) {
                return found;
            }
        }
        add_term(&later, step, 2 * last);
        reach += step * last;
    }
    return UNC_APART;
}

bool unc_same_layout(const struct unc_view *a, const struct unc_view *b) {
    bool same = unc_dtype_size(a->dtype) == unc_dtype_size(b->dtype) &&
                unc_view_has_shape(a, b->rank, b->shape);
    for (int axis = 0; same && axis < a->rank; axis++) {
        same = a->stride[axis] == b->stride[axis];
    }
    return same;
}
