/* The error bounds of layer normalisation, on rows made to break them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "norm/problem.h"

/* Each side of every length at which the method changes. */
static const int64_t lengths[] = {1, 2, 3, 7, 24, 25, 32, 33, 63, 100, 768, 1024, 1025, 4099};
static const double epsilons[] = {1e-5, 0, 1e-12, 1e-70, 0x1p-1074, 3, 1e70, 1e300};

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static void check_kind(aclDataType type, int64_t rows, int64_t length, int kind, double eps,
                       uint64_t *seed) {
    struct problem problem = problem_matrix(type, rows, length);
    problem.eps = eps;
    problem.operand[WEIGHT].absent = problem.operand[BIAS].absent = true;
    problem.f32_mean = random_below(seed, 2);
    problem.f32_rstd = random_below(seed, 2);
    problem_fill(&problem, kind, kind + 1, seed);
    problem_run(&problem);
    problem_check(&problem);
    problem_free(&problem);
}

static void hard_rows_keep_the_bounds(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int type = 0; type < COUNT(float_types); type++) {
        for (int kind = 0; kind < ROW_FINITE_KINDS; kind++) {
            for (int i = 0; i < COUNT(lengths); i++) {
                int64_t rows = lengths[i] > 100 ? 4 : 40;
                if (quick_tests() && (i + kind + type) % 5 != 0) {
                    continue;
                }
                check_kind(float_types[type], rows, lengths[i], kind, 0, &seed);
                check_kind(float_types[type], rows, lengths[i], kind,
                           epsilons[random_below(&seed, COUNT(epsilons))], &seed);
            }
        }
    }
}

static void long_rows_keep_the_bounds(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int type = 0; type < COUNT(float_types); type++) {
        for (int kind = quick_tests() ? type : 0; kind < ROW_KINDS; kind += quick_tests() ? 4 : 1) {
            check_kind(float_types[type], 1, 65536 + kind % 3, kind, 0, &seed);
        }
    }
    if (!quick_tests()) {
        /* Long enough that its parts can grow no more numerous. */
        check_kind(ACL_FLOAT, 1, 4300003, ROW_ONE_STEP, 0, &seed);
    }
}

static void check_with_weights(int first_kind, int end_kind, uint64_t seed) {
    for (int type = 0; type < COUNT(float_types); type++) {
        for (int i = 0; i < 2 * COUNT(lengths); i++) {
            struct problem problem = problem_matrix(float_types[type], 9, lengths[i / 2]);
            problem.f32_weights = i % 2;
            problem.eps = epsilons[random_below(&seed, COUNT(epsilons))];
            problem_fill(&problem, first_kind, end_kind, &seed);
            problem_run(&problem);
            problem_check(&problem);
            problem_free(&problem);
        }
    }
}

static void a_constant_row_gives_the_bias(void **state) {
    (void)state;
    check_with_weights(ROW_CONSTANT, ROW_CONSTANT + 1, 3);
}

static void nan_and_infinity_spoil_their_own_row_only(void **state) {
    (void)state;
    check_with_weights(ROW_ALL_SIZES, ROW_BROKEN + 1, 4);
}

/* With rows of -1 and 1 and no eps, every result is a weight and a bias added exactly. */
static void results_round_to_nearest_even(void **state) {
    (void)state;
    for (int variant = 0; variant < 8; variant++) {
        aclDataType type = variant & 1 ? ACL_BF16 : ACL_FLOAT16;
        int64_t length = variant & 2 ? 24 : 270;
        struct problem problem = problem_matrix(type, 1, length);
        problem.f32_weights = variant & 4;
        problem.eps = 0;
        uint64_t seed = 5;
        problem_fill(&problem, ROW_ORDINARY, ROW_ORDINARY + 1, &seed);
        double *x = problem.operand[INPUT].values;
        double *weight = problem.operand[WEIGHT].values;
        double *bias = problem.operand[BIAS].values;
        for (int64_t i = 0; i < length; i++) {
            x[i] = i % 2 ? 1 : -1;
            weight[i] = ulp_at(type, bias[i]) * (double)random_below(&seed, 4) / 4;
        }
        weight[2] = NAN;
        weight[3] = INFINITY;
        problem_run(&problem);
        for (int64_t i = 0; i < length; i++) {
            double exact = round_to(type, x[i] * weight[i] + bias[i]);
            assert_true(ulp_error(type, problem.operand[OUT].values[i], exact) == 0);
        }
        problem_free(&problem);
    }
}

static void asking_for_moments_does_not_change_the_result(void **state) {
    (void)state;
    enum { ROWS = 40, LENGTH = 1000 };
    static double with_moments[ROWS * LENGTH];
    uint64_t seed = 6;
    for (int type = 0; type < COUNT(float_types); type++) {
        struct problem problem = problem_matrix(float_types[type], ROWS, LENGTH);
        problem.f32_mean = problem.f32_rstd = true;
        problem_fill(&problem, ROW_ORDINARY, ROW_SHIFTED + 1, &seed);
        problem_run(&problem);
        memcpy(with_moments, problem.operand[OUT].values, sizeof with_moments);
        problem.operand[MEAN].absent = problem.operand[RSTD].absent = true;
        problem_run(&problem);
        assert_memory_equal(with_moments, problem.operand[OUT].values, sizeof with_moments);
        problem_free(&problem);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_rows_keep_the_bounds),
        cmocka_unit_test(long_rows_keep_the_bounds),
        cmocka_unit_test(a_constant_row_gives_the_bias),
        cmocka_unit_test(nan_and_infinity_spoil_their_own_row_only),
        cmocka_unit_test(results_round_to_nearest_even),
        cmocka_unit_test(asking_for_moments_does_not_change_the_result),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
