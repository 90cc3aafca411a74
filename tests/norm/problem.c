#include "norm/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <aclnnop/aclnn_layer_norm.h>

const aclDataType float_types[3] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

/* GAP bytes are NaN in every type, so that reading them shows too. */
enum { LINE = 64, GUARD = 4 * LINE, GAP = 0xff };

static int64_t product(const int64_t *shape, int rank) {
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        count *= shape[axis];
    }
    return count;
}

int64_t problem_rows(const struct problem *problem) {
    return product(problem->shape, problem->rank - problem->normalised);
}

int64_t problem_length(const struct problem *problem) {
    return product(problem->shape, problem->rank) / problem_rows(problem);
}

int problem_shape(const struct problem *problem, enum operand operand, int64_t *shape) {
    int outer = problem->rank - problem->normalised;
    int rank = 0;
    for (int axis = operand == WEIGHT || operand == BIAS ? outer : 0; axis < problem->rank;
         axis++) {
        shape[rank++] = operand >= MEAN && axis >= outer ? 1 : problem->shape[axis];
    }
    return rank;
}

static int64_t count_of(const struct problem *problem, enum operand operand) {
    int64_t shape[MAX_RANK];
    return product(shape, problem_shape(problem, operand, shape));
}

static aclDataType type_of(const struct problem *problem, enum operand operand) {
    bool f32 = operand == MEAN   ? problem->f32_mean
               : operand == RSTD ? problem->f32_rstd
                                 : (operand == WEIGHT || operand == BIAS) && problem->f32_weights;
    return f32 ? ACL_FLOAT : problem->type;
}

struct problem problem_matrix(aclDataType type, int64_t rows, int64_t length) {
    return (struct problem){
        .type = type, .rank = 2, .normalised = 1, .shape = {rows, length}, .eps = 1e-5};
}

void problem_set_strides(struct problem *problem, enum operand operand, int64_t outer,
                         int64_t inner) {
    problem->operand[operand].strided = true;
    problem->operand[operand].stride[0] = outer;
    problem->operand[operand].stride[1] = inner;
}

static double *new_values(const struct problem *problem, enum operand operand) {
    double *values = calloc(count_of(problem, operand), sizeof(double));
    assert_non_null(values);
    return values;
}

void problem_fill(struct problem *problem, int first_kind, int end_kind, uint64_t *seed) {
    for (int operand = 0; operand < OPERANDS; operand++) {
        problem->operand[operand].values = new_values(problem, operand);
    }
    int64_t length = problem_length(problem);
    for (int64_t row = 0; row < problem_rows(problem); row++) {
        row_fill(problem->operand[INPUT].values + row * length, length, problem->type,
                 first_kind + random_below(seed, end_kind - first_kind), seed);
    }
    for (int64_t i = 0; i < length; i++) {
        problem->operand[WEIGHT].values[i] = 2 * random_signed(seed);
        problem->operand[BIAS].values[i] = random_signed(seed);
    }
}

void problem_free(struct problem *problem) {
    for (int operand = 0; operand < OPERANDS; operand++) {
        free(problem->operand[operand].values);
    }
}

static void call(bool fast, aclTensor *const tensor[OPERANDS], int normalised,
                 const int64_t *row_shape, double eps) {
    aclIntArray *axes = aclCreateIntArray(row_shape, normalised);
    uint64_t workspace = 1;
    aclOpExecutor *executor = NULL;
    assert_ok((fast ? aclnnFastLayerNormGetWorkspaceSize : aclnnLayerNormGetWorkspaceSize)(
        tensor[INPUT], axes, tensor[WEIGHT], tensor[BIAS], eps, tensor[OUT], tensor[MEAN],
        tensor[RSTD], &workspace, &executor));
    assert_int_equal(workspace, 0);
    assert_ok((fast ? aclnnFastLayerNorm : aclnnLayerNorm)(NULL, 0, executor, test_stream));
    await_results();
    assert_ok(aclDestroyIntArray(axes));
    for (int operand = 0; operand < OPERANDS; operand++) {
        if (tensor[operand]) {
            assert_ok(aclDestroyTensor(tensor[operand]));
        }
    }
}

void layer_norm(aclTensor *const tensor[OPERANDS], int normalised, const int64_t *row_shape,
                double eps) {
    call(true, tensor, normalised, row_shape, eps);
}

/* An operand in memory. */
struct placed {
    aclDataType type;
    int rank;
    int64_t shape[MAX_RANK], stride[MAX_RANK];
    int64_t count;
    int64_t *index; /* of each element, from `memory` */
    size_t bytes;
    char *memory, *before;
};

static struct placed place(const struct problem *problem, enum operand operand) {
    const struct operand_spec *spec = &problem->operand[operand];
    struct placed placed = {.type = type_of(problem, operand), .count = count_of(problem, operand)};
    placed.rank = problem_shape(problem, operand, placed.shape);
    size_t size = element_size(placed.type);
    placed.index = malloc(placed.count * sizeof(int64_t));
    assert_non_null(placed.index);

    int64_t first = GUARD / (int64_t)size + spec->offset;
    int64_t above = 0;
    for (int axis = placed.rank - 1; axis >= 0; axis--) {
        placed.stride[axis] = spec->strided
                                  ? spec->stride[axis]
                                  : product(placed.shape + axis + 1, placed.rank - axis - 1);
        int64_t reach = placed.stride[axis] * (placed.shape[axis] - 1);
        *(reach < 0 ? &first : &above) += llabs(reach);
    }
    placed.index[0] = first;
    for (int64_t axis = placed.rank - 1, inner = 1; axis >= 0; inner *= placed.shape[axis--]) {
        for (int64_t i = inner; i < inner * placed.shape[axis]; i++) {
            placed.index[i] = placed.index[i - inner] + placed.stride[axis];
        }
    }

    placed.bytes = ((first + above) * size + GUARD) / LINE * LINE;
    placed.memory = aligned_alloc(LINE, placed.bytes);
    placed.before = malloc(placed.bytes);
    assert_true(placed.memory && placed.before);
    memset(placed.memory, operand < OUT ? GAP : POISON, placed.bytes);
    for (int64_t i = 0; operand < OUT && i < placed.count; i++) {
        element_set(placed.type, placed.memory, placed.index[i], spec->values[i]);
    }
    memcpy(placed.before, placed.memory, placed.bytes);
    return placed;
}

static aclTensor *tensor_of(const struct placed *placed) {
    return tensor_over(placed->type, placed->rank, placed->shape, placed->stride,
                       placed->memory + placed->index[0] * element_size(placed->type));
}

static void read_values(const struct placed *placed, double *values) {
    for (int64_t i = 0; i < placed->count; i++) {
        values[i] = element_get(placed->type, placed->memory, placed->index[i]);
    }
}

static void restore_elements(const struct placed *placed) {
    size_t size = element_size(placed->type);
    for (int64_t i = 0; i < placed->count; i++) {
        size_t at = placed->index[i] * size;
        memcpy(placed->memory + at, placed->before + at, size);
    }
}

void problem_run(struct problem *problem) {
    struct placed placed[OPERANDS] = {0};
    const struct placed *home[OPERANDS] = {NULL};
    aclTensor *tensor[OPERANDS] = {NULL};
    for (int operand = 0; operand < OPERANDS; operand++) {
        if (operand == OUT && problem->in_place) {
            home[OUT] = home[INPUT];
        } else if (!problem->operand[operand].absent) {
            placed[operand] = place(problem, operand);
            home[operand] = &placed[operand];
        }
        tensor[operand] = home[operand] ? tensor_of(home[operand]) : NULL;
        if (operand < OUT && home[operand]) {
            read_values(home[operand], problem->operand[operand].values);
        }
    }
    /* Only aclnnLayerNorm takes a mean or rstd of another type than the input's. */
    bool fast = type_of(problem, MEAN) == problem->type && type_of(problem, RSTD) == problem->type;
    call(fast, tensor, problem->normalised, problem->shape + problem->rank - problem->normalised,
         problem->eps);
    for (int operand = OUT; operand < OPERANDS; operand++) {
        if (home[operand]) {
            read_values(home[operand], problem->operand[operand].values);
            restore_elements(home[operand]);
        }
    }
    for (int operand = 0; operand < OPERANDS; operand++) {
        struct placed *done = &placed[operand];
        if (done->memory && memcmp(done->memory, done->before, done->bytes) != 0) {
            fail_msg("operand %d: a byte that is no output was changed", operand);
        }
        free(done->index);
        free(done->memory);
        free(done->before);
    }
}

static void fail_at(const struct problem *problem, enum operand operand, int64_t index,
                    double exact) {
    static const char *const names[] = {[OUT] = "out", [MEAN] = "mean", [RSTD] = "rstd"};
    fail_msg("%s[%" PRId64 "] is %a, not %a (type %d, %" PRId64 " rows of %" PRId64 ", eps %g)",
             names[operand], index, problem->operand[operand].values[index], exact, problem->type,
             problem_rows(problem), problem_length(problem), problem->eps);
}

static void check_moment(const struct problem *problem, enum operand operand, int64_t row,
                         double exact, double unit) {
    aclDataType type = type_of(problem, operand);
    const struct operand_spec *spec = &problem->operand[operand];
    if (!spec->absent && ulp_error_at(type, spec->values[row], exact, unit) > ulp_bound(type)) {
        fail_at(problem, operand, row, exact);
    }
}

static bool is_right(const struct problem *problem, const struct row_moments *moments,
                     double normalised, double weight, double exact, double found) {
    aclDataType type = problem->type;
    if (moments->constant || isnan(exact)) {
        return ulp_error(type, found, round_to(type, exact)) == 0;
    }
    /* The weight scales the error. It and the bias then add roundings of their own. */
    double allowed = ulp_bound(type) * ulp_at(type, fmax(1, fabs(normalised))) * fabs(weight);
    if (!problem->operand[WEIGHT].absent || !problem->operand[BIAS].absent) {
        allowed += (ulp_at(ACL_FLOAT, normalised * weight) + ulp_at(type, found)) / 2;
    }
    return fabs(found - exact) <= allowed;
}

void problem_check(const struct problem *problem) {
    const struct operand_spec *spec = problem->operand;
    int64_t length = problem_length(problem);
    for (int64_t row = 0; row < problem_rows(problem); row++) {
        const double *x = spec[INPUT].values + row * length;
        struct row_moments moments = row_moments(x, length, problem->eps);
        check_moment(problem, MEAN, row, moments.mean, moments.largest);
        check_moment(problem, RSTD, row, moments.rstd, 0);
        for (int64_t i = 0; i < length; i++) {
            double weight = spec[WEIGHT].absent ? 1 : spec[WEIGHT].values[i];
            double normalised = row_normalised(&moments, x[i]);
            double exact = normalised * weight + (spec[BIAS].absent ? 0 : spec[BIAS].values[i]);
            if (!is_right(problem, &moments, normalised, weight, exact,
                          spec[OUT].values[row * length + i])) {
                fail_at(problem, OUT, row * length + i, exact);
            }
        }
    }
}

/* Runs some of the rows as a dense matrix, and compares. */
static void check_rows(const struct problem *problem, int64_t first, int64_t rows) {
    int64_t length = problem_length(problem);
    struct problem dense = problem_matrix(problem->type, rows, length);
    dense.f32_weights = problem->f32_weights;
    dense.f32_mean = problem->f32_mean;
    dense.f32_rstd = problem->f32_rstd;
    dense.eps = problem->eps;
    for (int operand = 0; operand < OPERANDS; operand++) {
        dense.operand[operand].absent = problem->operand[operand].absent;
        dense.operand[operand].values =
            operand < OUT ? problem->operand[operand].values : new_values(&dense, operand);
    }
    dense.operand[INPUT].values += first * length;
    problem_run(&dense);
    for (int operand = OUT; operand < OPERANDS; operand++) {
        int64_t start = operand == OUT ? first * length : first;
        int64_t count = dense.operand[operand].absent ? 0 : count_of(&dense, operand);
        for (int64_t i = 0; i < count; i++) {
            double wanted = dense.operand[operand].values[i];
            double found = problem->operand[operand].values[start + i];
            if ((found != wanted && !(isnan(found) && isnan(wanted))) ||
                !signbit(found) != !signbit(wanted)) {
                fail_at(problem, operand, start + i, wanted);
            }
        }
        free(dense.operand[operand].values);
    }
}

void problem_check_as_dense(const struct problem *problem) {
    check_rows(problem, 0, problem_rows(problem));
}

void problem_check_row_alone(const struct problem *problem, int64_t row) {
    check_rows(problem, row, 1);
}
