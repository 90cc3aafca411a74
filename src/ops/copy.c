#include "ops/copy.h"

static void add_map(struct unc_plan *plan, enum unc_map_function function,
                    const struct unc_ref *const *operands, int count) {
    if (unc_count(operands[0]) == 0) {
        return;
    }
    struct unc_map *map = &unc_add_step(plan, UNC_PRIM_MAP, operands, count)->map;
    map->function = function;
    map->out_type = operands[0]->dtype;
    map->in_type = operands[count - 1]->dtype;
    map->scale = 0;
    map->byte = 0;
    unc_set_space(&map->space, operands, count, 0, operands[0]->rank);
    unc_space_simplify(&map->space);
}

void unc_add_copy(struct unc_plan *plan, const struct unc_ref *to, const struct unc_ref *from) {
    add_map(plan, UNC_MAP_COPY, (const struct unc_ref *[]){to, from}, 2);
}

void unc_add_zeros(struct unc_plan *plan, const struct unc_ref *to) {
    add_map(plan, UNC_MAP_FILL, &to, 1);
}

static struct unc_ref copy_of(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype) {
    struct unc_ref copy = unc_temporary(plan, dtype, ref->rank, ref->shape);
    copy.name = ref->name;
    unc_add_copy(plan, &copy, ref);
    return copy;
}

struct unc_ref unc_as_type(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype) {
    return ref->dtype == dtype ? *ref : copy_of(plan, ref, dtype);
}

struct unc_ref unc_dense(struct unc_plan *plan, const struct unc_ref *ref, unc_dtype dtype) {
    return ref->dtype == dtype && unc_is_dense(ref) ? *ref : copy_of(plan, ref, dtype);
}

struct unc_ref unc_reshaped(struct unc_plan *plan, const struct unc_ref *ref, int rank,
                            const int64_t *shape) {
    struct unc_ref result;
    if (!unc_try_reshape(&result, ref, rank, shape)) {
        result = copy_of(plan, ref, ref->dtype);
        unc_try_reshape(&result, &result, rank, shape);
    }
    return result;
}
