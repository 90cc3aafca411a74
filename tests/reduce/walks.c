/* The reduce and index primitives, in each way that they walk and share their work: the results are
 * right, and their bits do not depend on the number of threads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <aclnnop/aclnn_argmax.h>
#include <aclnnop/aclnn_argsort.h>
#include <aclnnop/aclnn_cumsum.h>
#include <aclnnop/aclnn_index_copy.h>
#include <aclnnop/aclnn_index_select.h>
#include <aclnnop/aclnn_norm.h>
#include <aclnnop/aclnn_reduce_sum.h>

#include "support/device.h"
#include "support/reference.h"

enum operation { SUM, NORM, GREATEST, ARGMAX, SCAN, SORT, GATHER, SCATTER, OPERATIONS };

struct problem {
    aclDataType type;
    int dim;
    int64_t shape[2];
};

static const struct problem problems[] = {
    {ACL_FLOAT, 1, {1, 70001}},  {ACL_BF16, 1, {67, 1061}},   {ACL_FLOAT, 0, {300, 277}},
    {ACL_FLOAT16, 1, {2999, 3}}, {ACL_FLOAT16, 0, {5, 1100}},
};

/* The position that entry `i` of a gather or scatter names. Some come twice, and some never. */
static int64_t picked(int64_t i, int64_t length) {
    return i * i % length;
}

static aclDataType result_type(const struct problem *problem, enum operation operation) {
    return operation == ARGMAX || operation == SORT ? ACL_INT32 : problem->type;
}

static size_t size_of(aclDataType type) {
    return type == ACL_INT32 ? 4 : element_size(type);
}

static void launch(const struct problem *problem, enum operation operation, aclTensor *x,
                   aclTensor *index, aclTensor *y) {
    const int64_t dim = problem->dim;
    float order = operation == NORM ? 2 : INFINITY;
    aclScalar *p = aclCreateScalar(&order, ACL_FLOAT);
    aclIntArray *dims = aclCreateIntArray(&dim, 1);
    uint64_t size;
    aclOpExecutor *made;
    switch (operation) {
    case SUM:
        assert_ok(aclnnReduceSumGetWorkspaceSize(x, dims, true, problem->type, y, &size, &made));
        assert_ok(aclnnReduceSum(NULL, 0, made, test_stream));
        break;
    case ARGMAX:
        assert_ok(aclnnArgMaxGetWorkspaceSize(x, dim, true, y, &size, &made));
        assert_ok(aclnnArgMax(NULL, 0, made, test_stream));
        break;
    case SCAN:
        assert_ok(aclnnCumsumGetWorkspaceSize(x, dim, problem->type, y, &size, &made));
        assert_ok(aclnnCumsum(NULL, 0, made, test_stream));
        break;
    case SORT:
        assert_ok(aclnnArgsortGetWorkspaceSize(x, dim, false, y, &size, &made));
        assert_ok(aclnnArgsort(NULL, 0, made, test_stream));
        break;
    case GATHER:
        assert_ok(aclnnIndexSelectGetWorkspaceSize(x, dim, index, y, &size, &made));
        assert_ok(aclnnIndexSelect(NULL, 0, made, test_stream));
        break;
    case SCATTER:
        assert_ok(aclnnInplaceIndexCopyGetWorkspaceSize(y, dim, index, x, &size, &made));
        assert_ok(aclnnInplaceIndexCopy(NULL, 0, made, test_stream));
        break;
    default:
        assert_ok(aclnnNormGetWorkspaceSize(x, p, dims, true, y, &size, &made));
        assert_ok(aclnnNorm(NULL, 0, made, test_stream));
    }
    assert_ok(aclrtSynchronizeStream(test_stream));
    aclDestroyScalar(p);
    aclDestroyIntArray(dims);
}

/* The result, with poison after it up to 4 bytes for each element of the input. */
static void *result_of(const struct problem *problem, enum operation operation, const void *input) {
    const int64_t length = problem->shape[problem->dim];
    const size_t count = problem->shape[0] * problem->shape[1];
    int64_t shape[] = {problem->shape[0], problem->shape[1]};
    shape[problem->dim] = operation < SCAN ? 1 : length;
    int32_t *result = test_calloc(count, 4);
    for (int64_t i = 0; i < length; i++) {
        result[i] = (int32_t)picked(i, length);
    }
    void *data[] = {device_new(input, count * size_of(problem->type)),
                    device_new(result, length * 4), device_new(NULL, count * 4)};
    aclTensor *tensors[] = {tensor_new(problem->type, 2, problem->shape, NULL, data[0]),
                            tensor_new(ACL_INT32, 1, &length, NULL, data[1]),
                            tensor_new(result_type(problem, operation), 2, shape, NULL, data[2])};
    launch(problem, operation, tensors[0], tensors[1], tensors[2]);
    device_read(result, data[2], count * 4);
    for (int i = 0; i < 3; i++) {
        aclDestroyTensor(tensors[i]);
        assert_ok(aclrtFree(data[i]));
    }
    return result;
}

/* The input holds small whole numbers, so each sum is exact until it is stored. */
static void check_row(const struct problem *problem, enum operation operation, const void *x,
                      const void *y, int64_t row) {
    const aclDataType type = problem->type;
    const int64_t length = problem->shape[problem->dim];
    const int64_t first = problem->dim ? row * length : row;
    const int64_t step = problem->dim ? 1 : problem->shape[1];
    const int32_t *places = y;
    double folds[ARGMAX] = {0};
    int64_t best = 0;
    for (int64_t i = 0, at = first; i < length; i++, at += step) {
        const double value = element_get(type, x, at);
        folds[SUM] += value;
        folds[NORM] += value * value;
        folds[GREATEST] = fmax(folds[GREATEST], fabs(value));
        best = value > element_get(type, x, first + best * step) ? i : best;
        if (operation == SCAN) {
            assert_true(element_get(type, y, at) == round_to(type, folds[SUM]));
        } else if (operation == GATHER) {
            assert_true(element_get(type, y, at) ==
                        element_get(type, x, first + picked(i, length) * step));
        } else if (operation == SORT && i > 0) {
            assert_in_range(places[at], 0, length - 1);
            const double rise = element_get(type, x, first + places[at] * step) -
                                element_get(type, x, first + places[at - step] * step);
            assert_true(rise > 0 || (rise == 0 && places[at] > places[at - step]));
        }
    }
    folds[NORM] = sqrt(folds[NORM]);
    if (operation < ARGMAX) {
        assert_true(element_get(type, y, row) == round_to(type, folds[operation]));
    } else if (operation == ARGMAX) {
        assert_int_equal(places[row], best);
    }
}

/* Where `cancels`, each row begins and ends with huge terms, so that its sum shows the order of the
 * additions. */
static void *input_of(const struct problem *problem, bool cancels, uint64_t *seed) {
    const int64_t length = problem->shape[problem->dim];
    const int64_t count = problem->shape[0] * problem->shape[1];
    const double huge = problem->type == ACL_FLOAT16 ? 0x1p15 : 0x1p56;
    void *input = test_calloc(count, 4);
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = problem->dim ? i % length : i / problem->shape[1];
        double value = (double)random_below(seed, 201) - 100;
        if (cancels && (place == 0 || place == length - 1)) {
            value = place ? huge : -huge;
        }
        element_set(problem->type, input, i, value);
    }
    return input;
}

static void results_are_right(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (const struct problem *problem = problems; problem < problems + 5; problem++) {
        void *input = input_of(problem, false, &seed);
        for (enum operation operation = 0; operation < SCATTER; operation++) {
            void *result = result_of(problem, operation, input);
            for (int64_t row = 0; row < problem->shape[!problem->dim]; row++) {
                check_row(problem, operation, input, result, row);
            }
            test_free(result);
        }
        test_free(input);
    }
}

static void threads_do_not_change_the_bits(void **state) {
    (void)state;
    /* A GPU has no such threads, and lets either of two equal indices win. */
    if (getenv("UNCANNY_BACKEND")) {
        skip();
    }
    uint64_t seed = 2;
    for (const struct problem *problem = problems; problem < problems + 3; problem++) {
        void *input = input_of(problem, true, &seed);
        void *alone[OPERATIONS];
        device_restart("UNCANNY_THREADS", "1");
        for (enum operation operation = 0; operation < OPERATIONS; operation++) {
            alone[operation] = result_of(problem, operation, input);
        }
        device_restart("UNCANNY_THREADS", "7");
        for (enum operation operation = 0; operation < OPERATIONS; operation++) {
            void *shared = result_of(problem, operation, input);
            assert_memory_equal(shared, alone[operation],
                                problem->shape[0] * problem->shape[1] * 4);
            test_free(shared);
            test_free(alone[operation]);
        }
        test_free(input);
    }
    device_restart("UNCANNY_THREADS", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_right),
        cmocka_unit_test(threads_do_not_change_the_bits),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
