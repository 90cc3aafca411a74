#include "ops/range.h"

#include <inttypes.h>
#include <math.h>

#include "ops/copy.h"

static bool is_exact(struct unc_scalar scalar) {
    return scalar.whole && (scalar.dtype != UNC_U64 || scalar.integer >= 0);
}

void unc_add_sequence(struct unc_plan *plan, const struct unc_ref *out, struct unc_scalar start,
                      struct unc_scalar step) {
    const int64_t count = unc_count(out);
    if (count == 0) {
        return;
    }
    struct unc_ref line;
    const bool straight = unc_try_reshape(&line, out, 1, &count);
    if (!straight) {
        line = unc_temporary(plan, out->dtype, 1, &count);
    }
    struct unc_map *map =
        unc_add_map_step(plan, UNC_MAP_SEQUENCE, (const struct unc_ref *[]){&line}, 1);
    map->whole = is_exact(start) && is_exact(step);
    if (map->whole) {
        map->constant[0].whole = start.integer;
        map->constant[1].whole = step.integer;
    } else {
        map->constant[0].real = start.real;
        map->constant[1].real = step.real;
    }
    if (!straight && unc_try_reshape(&line, &line, out->rank, out->shape)) {
        unc_add_copy(plan, out, &line);
    }
}

/* For a step that leads toward the end. */
static double exact_length(int64_t start, int64_t end, int64_t step) {
    uint64_t distance =
        step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
    uint64_t pace = step > 0 ? (uint64_t)step : 0 - (uint64_t)step;
    uint64_t length = distance / pace + (distance % pace != 0);
    return (double)length;
}

unc_status unc_op_arange(struct unc_plan *plan, const struct unc_ref *out, struct unc_scalar start,
                         struct unc_scalar end, struct unc_scalar step) {
    UNC_TRY(unc_require_convertible(out));
    const bool exact = is_exact(start) && is_exact(end) && is_exact(step);
    const int direction = exact ? (end.integer > start.integer) - (end.integer < start.integer)
                                : (end.real > start.real) - (end.real < start.real);
    const bool stands_still = exact ? step.integer == 0 : step.real == 0;
    if (!isfinite(start.real) || !isfinite(end.real) || !isfinite(step.real) || stands_still ||
        direction * step.real < 0) {
        return unc_fail(UNC_INVALID,
                        "start is %g, end is %g and step is %g; all must be finite, and the step "
                        "must lead from the start toward the end",
                        start.real, end.real, step.real);
    }
    const double count = (double)unc_count(out);
    const double length = exact ? exact_length(start.integer, end.integer, step.integer)
                                : ceil((end.real - start.real) / step.real);
    /* ggml works the length out in f32, which can give one more or less. */
    const float rough = ceilf(((float)end.real - (float)start.real) / (float)step.real);
    if (count != length && (exact || count != rough)) {
        return unc_fail(UNC_SHAPE, "%s has shape %s, but the range has %.0f elements", out->name,
                        unc_shape_of(out).text, length);
    }
    unc_add_sequence(plan, out, start, step);
    return UNC_OK;
}
