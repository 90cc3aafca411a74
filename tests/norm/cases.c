/* Layer normalisations that other libraries have got wrong, with their right values. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <aclnnop/aclnn_layer_norm.h>

#include "norm/problem.h"

#define VALUES(...) ((const double[]){__VA_ARGS__})
#define BITS(...) ((const uint16_t[]){__VA_ARGS__})

enum { MAX_LENGTH = 72 };

static const uint16_t f16_of_1234[] = {0xBD5E, 0xB728, 0x3728, 0x3D5E};

/* One row's results, as they are stored. */
struct result {
    union {
        float f32[MAX_LENGTH];
        uint16_t bits[MAX_LENGTH];
    } out, mean, rstd;
};

static void *device_values(aclDataType type, const double *values, int64_t count) {
    void *host = malloc(count * element_size(type));
    assert_non_null(host);
    for (int64_t i = 0; i < count; i++) {
        element_set(type, host, i, values[i]);
    }
    void *device = device_new(host, count * element_size(type));
    free(host);
    return device;
}

static void *device_ones(aclDataType type) {
    double ones[MAX_LENGTH];
    for (int i = 0; i < MAX_LENGTH; i++) {
        ones[i] = 1;
    }
    return device_values(type, ones, MAX_LENGTH);
}

/* With a weight of ones and a bias of zeros, into poisoned outputs. */
static struct result normalise(aclDataType type, const double *x, int64_t length, double eps) {
    static const float zeros[MAX_LENGTH];
    const int64_t one = 1;
    void *data[OPERANDS] = {device_values(type, x, length),  device_ones(type),
                            device_new(zeros, sizeof zeros), device_new(NULL, sizeof zeros),
                            device_new(NULL, sizeof(float)), device_new(NULL, sizeof(float))};
    aclTensor *tensor[OPERANDS];
    for (int operand = 0; operand < OPERANDS; operand++) {
        tensor[operand] = tensor_new(type, 1, operand < MEAN ? &length : &one, NULL, data[operand]);
    }
    layer_norm(tensor, 1, &length, eps);
    struct result result;
    device_read(&result.out, data[OUT], sizeof zeros);
    device_read(&result.mean, data[MEAN], sizeof(float));
    device_read(&result.rstd, data[RSTD], sizeof(float));
    return result;
}

static void assert_near(const float *found, const double *exact, int count, double unit) {
    for (int i = 0; i < count; i++) {
        if (ulp_error_at(ACL_FLOAT, found[i], exact[i], unit) > ulp_bound(ACL_FLOAT)) {
            fail_msg("element %d is %.9g, not %.9g", i, found[i], exact[i]);
        }
    }
}

static void a_large_offset_does_not_cancel(void **state) {
    (void)state;
    struct result result = normalise(ACL_FLOAT, VALUES(65536, 65537, 65539, 65540), 4, 1e-5);
    assert_near(result.out.f32, VALUES(-1.26490853, -0.632454267, 0.632454267, 1.26490853), 4, 1);
    assert_true(result.mean.f32[0] == 65538);
    assert_near(result.rstd.f32, VALUES(0.632454267), 1, 0);
}

static void the_mean_need_not_be_a_float(void **state) {
    (void)state;
    struct result result = normalise(ACL_FLOAT, VALUES(1e7, 1e7 + 1, 1e7 + 1, 1e7 + 1), 4, 1e-5);
    assert_near(result.out.f32, VALUES(-1.73200462, 0.577334874, 0.577334874, 0.577334874), 4, 1);
    assert_near(result.rstd.f32, VALUES(2.3093395), 1, 0);
}

static void squares_may_overflow_f16(void **state) {
    (void)state;
    struct result result = normalise(ACL_FLOAT16, VALUES(-300, 300, -900, 900), 4, 1e-5);
    assert_memory_equal(result.out.bits, BITS(0xB728, 0x3728, 0xBD5E, 0x3D5E), 8);
    assert_int_equal(result.rstd.bits[0], 0x161B);
}

static void the_stored_rstd_may_overflow(void **state) {
    (void)state;
    struct result result = normalise(ACL_FLOAT16, (const double[8]){0}, 8, 1e-12);
    assert_memory_equal(result.out.bits, (const uint16_t[8]){0}, 16);
    assert_int_equal(result.rstd.bits[0], 0x7C00);
}

static void squares_and_sums_may_overflow_f32(void **state) {
    (void)state;
    const double huge[] = {-0x1p100, 0x1p100, -0x1p101, 0x1p101};
    struct result result = normalise(ACL_FLOAT, huge, 4, 1e-5);
    assert_near(result.out.f32, VALUES(-0.632455532, 0.632455532, -1.26491106, 1.26491106), 4, 1);
    result = normalise(ACL_BF16, huge, 4, 1e-5);
    assert_memory_equal(result.out.bits, BITS(0xBF22, 0x3F22, 0xBFA2, 0x3FA2), 8);
    result = normalise(ACL_FLOAT, VALUES(0x1p127, 0x1p127, 0x1p126, 0x1p126), 4, 1e-5);
    assert_near(result.out.f32, VALUES(1, 1, -1, -1), 4, 1);
}

static void a_constant_row_overwrites_its_output(void **state) {
    (void)state;
    double twos[32];
    for (int i = 0; i < 32; i++) {
        twos[i] = 2;
    }
    struct result result = normalise(ACL_FLOAT, twos, 32, 1e-5);
    assert_memory_equal(result.out.f32, (const float[32]){0}, 32 * sizeof(float));
    assert_true(result.mean.f32[0] == 2);
    assert_near(result.rstd.f32, VALUES(316.227766), 1, 0);
}

/* A matrix with no optionals. Only the input may have strides. */
static void normalise_matrix(aclDataType type, int64_t rows, int64_t length, const int64_t *strides,
                             void *x, void *y) {
    const int64_t shape[] = {rows, length};
    aclTensor *tensor[OPERANDS] = {[INPUT] = tensor_new(type, 2, shape, strides, x),
                                   [OUT] = tensor_new(type, 2, shape, NULL, y)};
    layer_norm(tensor, 1, &length, 1e-5);
}

static void device_copy(void *to, const void *from, size_t bytes) {
    assert_ok(aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE));
}

static void a_stride_may_pass_32_bits(void **state) {
    (void)state;
    /* Only two pages of the 8 GiB are touched. */
    device_restart("UNCANNY_MEMORY", "9G");
    const int64_t strides[] = {INT64_C(1) << 32, 1};
    void *x = NULL;
    assert_ok(aclrtMalloc(&x, 2 * (strides[0] + 4), ACL_MEM_MALLOC_NORMAL_ONLY));
    device_copy(x, device_values(ACL_FLOAT16, VALUES(1, 2, 3, 4), 4), 8);
    device_copy((uint16_t *)x + strides[0], device_values(ACL_FLOAT16, VALUES(8, 4, 2, 1), 4), 8);
    uint16_t out[8];
    void *y = device_new(NULL, sizeof out);
    normalise_matrix(ACL_FLOAT16, 2, 4, strides, x, y);
    device_read(out, y, sizeof out);
    assert_memory_equal(out, f16_of_1234, 8);
    assert_memory_equal(out + 4, BITS(0x3E57, 0x2DF8, 0xB939, 0xBC1A), 8);
    device_restart("UNCANNY_MEMORY", NULL);
}

static void fill_sawtooth(double *row, int64_t length) {
    for (int64_t i = 0; i < length; i++) {
        row[i] = (double)(37 * i % 101 - 50) / 7;
    }
}

static void a_count_may_pass_32_bits(void **state) {
    (void)state;
    if (!huge_tests_wanted()) {
        skip();
    }
    enum { ROWS = (1 << 20) + 1, LENGTH = 4096, BYTES = 2 * LENGTH };
    device_restart("UNCANNY_MEMORY", "9G");
    static double values[LENGTH];
    fill_sawtooth(values, LENGTH);
    void *row = device_values(ACL_FLOAT16, values, LENGTH);
    char *all = device_new(NULL, (size_t)ROWS * BYTES);
    char *last = all + (size_t)(ROWS - 1) * BYTES;
    device_copy(last, row, BYTES);
    normalise_matrix(ACL_FLOAT16, ROWS, LENGTH, NULL, all, all);
    normalise_matrix(ACL_FLOAT16, 1, LENGTH, NULL, row, row);
    static uint16_t alone[LENGTH], found[LENGTH];
    device_read(alone, row, BYTES);
    device_read(found, last, BYTES);
    assert_memory_equal(found, alone, BYTES);
    device_read(found, last - BYTES, BYTES);
    assert_memory_equal(found, (const uint16_t[LENGTH]){0}, BYTES);
    device_restart("UNCANNY_MEMORY", NULL);
}

/* All its elements are equal but one, so that the results have a closed form. */
static void the_longest_row_keeps_the_bounds(void **state) {
    (void)state;
    if (!huge_tests_wanted()) {
        skip();
    }
    const int64_t length = 583705600;
    float *row = device_new(NULL, length * sizeof(float));
    float first[2];
    device_read(first, row, sizeof first);
    double step = ulp_at(ACL_FLOAT, first[1]);
    device_copy(row, device_values(ACL_FLOAT, VALUES(first[1] + step), 1), sizeof(float));
    aclTensor *tensor[OPERANDS] = {[INPUT] = tensor_new(ACL_FLOAT, 1, &length, NULL, row),
                                   [OUT] = tensor_new(ACL_FLOAT, 1, &length, NULL, row)};
    layer_norm(tensor, 1, &length, 0);
    device_read(first, row, sizeof(float));
    device_read(first + 1, row + length - 1, sizeof(float));
    double root = sqrt((double)(length - 1));
    assert_near(first, VALUES(root, -1 / root), 2, 0);
    assert_ok(aclrtFree(row));
}

static void rows_may_pass_16_bits(void **state) {
    (void)state;
    enum { ROWS = 65537 };
    static float rows[ROWS][2];
    for (int row = 0; row < ROWS; row++) {
        rows[row][0] = 1;
        rows[row][1] = 3;
    }
    void *y = device_new(NULL, sizeof rows);
    normalise_matrix(ACL_FLOAT, ROWS, 2, NULL, device_new(rows, sizeof rows), y);
    device_read(rows, y, sizeof rows);
    for (int row = 0; row < ROWS; row++) {
        assert_near(rows[row], VALUES(-0.999995, 0.999995), 2, 1);
    }
}

static void operands_may_start_at_any_element(void **state) {
    (void)state;
    const int64_t length = 64;
    double values[64];
    for (int i = 0; i < length; i++) {
        values[i] = 1 + i % 4;
    }
    uint16_t out[MAX_LENGTH];
    void *row = device_values(ACL_FLOAT16, values, length);
    uint16_t *x = device_new(NULL, sizeof out);
    uint16_t *y = device_new(NULL, sizeof out);
    uint16_t *weight = device_ones(ACL_FLOAT16);
    for (int offsets = 0; offsets < 8 * 8 * 8; offsets++) {
        int y_offset = offsets / 64;
        device_copy(x + offsets % 8, row, 2 * length);
        assert_ok(aclrtMemset(y, sizeof out, POISON, sizeof out));
        aclTensor *tensor[OPERANDS] = {
            [INPUT] = tensor_new(ACL_FLOAT16, 1, &length, NULL, x + offsets % 8),
            [WEIGHT] = tensor_new(ACL_FLOAT16, 1, &length, NULL, weight + offsets / 8 % 8),
            [OUT] = tensor_new(ACL_FLOAT16, 1, &length, NULL, y + y_offset)};
        layer_norm(tensor, 1, &length, 1e-5);
        device_read(out, y, sizeof out);
        for (int i = -y_offset; i < MAX_LENGTH - y_offset; i++) {
            assert_int_equal(out[y_offset + i],
                             i >= 0 && i < length ? f16_of_1234[i % 4] : POISON * 0x101);
        }
    }
}

static void empty_tensors_succeed(void **state) {
    (void)state;
    const int64_t no_rows[] = {2, 0, 8};
    aclTensor *tensor[OPERANDS] = {[INPUT] = tensor_new(ACL_FLOAT, 3, no_rows, NULL, NULL),
                                   [OUT] = tensor_new(ACL_FLOAT, 3, no_rows, NULL, NULL)};
    layer_norm(tensor, 1, &no_rows[2], 1e-5);

    const int64_t empty_rows[] = {2, 0};
    const int64_t column[] = {2, 1};
    float found[5];
    float *moments = device_new(NULL, sizeof found);
    tensor[INPUT] = tensor_new(ACL_FLOAT, 2, empty_rows, NULL, NULL);
    tensor[OUT] = tensor_new(ACL_FLOAT, 2, empty_rows, NULL, moments + 4);
    tensor[MEAN] = tensor_new(ACL_FLOAT, 2, column, NULL, moments);
    tensor[RSTD] = tensor_new(ACL_FLOAT, 2, column, NULL, moments + 2);
    layer_norm(tensor, 1, &empty_rows[1], 1e-5);
    device_read(found, moments, sizeof found);
    assert_near(found, VALUES(NAN, NAN, NAN, NAN), 4, 0);
    assert_memory_equal(&found[4], BITS(POISON * 0x101, POISON * 0x101), sizeof(float));
}

static void the_output_may_be_the_input_but_not_part_of_it(void **state) {
    (void)state;
    float *x = device_values(ACL_FLOAT, VALUES(1, 2, 3, 4, 5), 5);
    normalise_matrix(ACL_FLOAT, 1, 4, NULL, x, x);
    float out[4];
    device_read(out, x, sizeof out);
    assert_near(out, VALUES(-1.34163542, -0.447211807, 0.447211807, 1.34163542), 4, 1);

    const int64_t length = 4;
    aclTensor *input = tensor_new(ACL_FLOAT, 1, &length, NULL, x);
    aclTensor *shifted = tensor_new(ACL_FLOAT, 1, &length, NULL, x + 1);
    aclIntArray *axes = aclCreateIntArray(&length, 1);
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_refused(aclnnFastLayerNormGetWorkspaceSize(input, axes, NULL, NULL, 1e-5, shifted, NULL,
                                                      NULL, &workspace, &executor),
                   161002, "input", "out", "12");
    assert_ok(aclDestroyIntArray(axes));
    assert_ok(aclDestroyTensor(input));
    assert_ok(aclDestroyTensor(shifted));
}

static void batch_and_threads_do_not_change_the_bits(void **state) {
    (void)state;
    enum { LENGTH = 4096, MAX_ROWS = 257 };
    struct problem alone = problem_matrix(ACL_FLOAT, 1, LENGTH);
    alone.operand[WEIGHT].absent = alone.operand[BIAS].absent = true;
    problem_fill(&alone, ROW_ORDINARY, ROW_ORDINARY + 1, &(uint64_t){0});
    fill_sawtooth(alone.operand[INPUT].values, LENGTH);
    problem_run(&alone);
    static float x[MAX_ROWS][LENGTH], y[MAX_ROWS][LENGTH], wanted[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        x[0][i] = (float)alone.operand[INPUT].values[i];
        wanted[i] = (float)alone.operand[OUT].values[i];
    }
    assert_near(wanted, VALUES(-1.71423768, -0.445348632), 2, 1);
    assert_near(&(float){(float)alone.operand[RSTD].values[0]}, VALUES(0.240060092), 1, 0);
    problem_free(&alone);

    for (int row = 1; row < MAX_ROWS; row++) {
        memcpy(x[row], x[0], sizeof x[0]);
    }
    const char *const threads[] = {"1", "2", "7"};
    for (int i = 0; i < 3; i++) {
        device_restart("UNCANNY_THREADS", threads[i]);
        void *input = device_new(x, sizeof x);
        for (int rows = MAX_ROWS - (quick_tests() ? 0 : 2); rows <= MAX_ROWS; rows++) {
            void *out = device_new(NULL, sizeof y);
            normalise_matrix(ACL_FLOAT, rows, LENGTH, NULL, input, out);
            device_read(y, out, sizeof y);
            for (int row = 0; row < rows; row++) {
                assert_memory_equal(y[row], wanted, sizeof wanted);
            }
        }
    }
    device_restart("UNCANNY_THREADS", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_offset_does_not_cancel),
        cmocka_unit_test(the_mean_need_not_be_a_float),
        cmocka_unit_test(squares_may_overflow_f16),
        cmocka_unit_test(the_stored_rstd_may_overflow),
        cmocka_unit_test(squares_and_sums_may_overflow_f32),
        cmocka_unit_test(a_constant_row_overwrites_its_output),
        cmocka_unit_test(a_stride_may_pass_32_bits),
        cmocka_unit_test(a_count_may_pass_32_bits),
        cmocka_unit_test(the_longest_row_keeps_the_bounds),
        cmocka_unit_test(rows_may_pass_16_bits),
        cmocka_unit_test(operands_may_start_at_any_element),
        cmocka_unit_test(empty_tensors_succeed),
        cmocka_unit_test(the_output_may_be_the_input_but_not_part_of_it),
        cmocka_unit_test(batch_and_threads_do_not_change_the_bits),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
