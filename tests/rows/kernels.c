/* The kernels of rows and of attention, on work large enough to be shared among threads. Their
 * results are right, and have the same bits on any number of threads and at any alignment. */
#include "support/mirror.h"

#include <aclnnop/aclnn_fused_infer_attention_score_v2.h>
#include <aclnnop/aclnn_rms_norm.h>
#include <aclnnop/aclnn_rotary_position_embedding.h>
#include <aclnnop/aclnn_softmax.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/reference.h"

static const aclDataType types[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

/* Dense, and ending where its allocation does, so that a sanitizer sees any overrun. */
struct array {
    aclDataType type;
    int rank;
    const int64_t *shape;
    int64_t count;
    char *memory, *data;
};

static struct array array_new(aclDataType type, int rank, const int64_t *shape, int skew,
                              uint64_t seed) {
    struct array array = {type, rank, shape, 1, NULL, NULL};
    for (int axis = 0; axis < rank; axis++) {
        array.count *= shape[axis];
    }
    array.memory = malloc((array.count + skew) * element_size(type));
    assert_non_null(array.memory);
    array.data = array.memory + skew * element_size(type);
    for (int64_t i = 0; i < array.count; i++) {
        element_set(type, array.data, i, (double)random_below(&seed, 4001) / 1000 - 2);
    }
    return array;
}

static double get(const struct array *array, int64_t index) {
    return element_get(array->type, array->data, index);
}

static aclTensor *tensor_of(const struct array *array) {
    return tensor_over(array->type, array->rank, array->shape, NULL, array->data);
}

/* Runs `compute` on one thread, where it also checks its result, and again askew on three. */
static void compare_runs(struct array (*compute)(aclDataType type, int variant, int skew),
                         int variants) {
    for (int variant = 0; variant < variants; variant++) {
        struct array results[2][3];
        for (int skew = 0; skew < 2; skew++) {
            device_restart("UNCANNY_THREADS", skew ? "3" : "1");
            for (int t = 0; t < 3; t++) {
                results[skew][t] = compute(types[t], variant, skew);
            }
        }
        for (int t = 0; t < 3; t++) {
            assert_memory_equal(results[0][t].data, results[1][t].data,
                                results[0][t].count * element_size(types[t]));
            free(results[0][t].memory);
            free(results[1][t].memory);
        }
    }
}

enum { SOFTMAX, RMS_NORM, HALVES, PAIRS, ROW_FUNCTIONS };
enum { ROWS = 130, LENGTH = 134 };

static void check_row(int function, const struct array *y, const struct array *x,
                      const struct array *a, int64_t start) {
    double weights = 0, squares = 0, exact[LENGTH], largest = 0;
    for (int i = 0; i < LENGTH; i++) {
        weights += exp(get(x, start + i));
        squares += get(x, start + i) * get(x, start + i);
    }
    for (int i = 0; i < LENGTH; i++) {
        int partner = function == PAIRS ? i ^ 1 : (i + LENGTH / 2) % LENGTH;
        double own = get(x, start + i), turned = get(x, start + partner) * (partner > i ? -1 : 1);
        exact[i] = function == SOFTMAX    ? exp(own) / weights
                   : function == RMS_NORM ? own / sqrt(squares / LENGTH + 0.5) * get(a, i)
                                          : (own + turned) * get(a, i);
        largest = fmax(largest, fabs(exact[i]));
    }
    for (int i = 0; i < LENGTH; i++) {
        assert_true(ulp_error_at(y->type, get(y, start + i), exact[i], largest) <=
                    (y->type == ACL_FLOAT ? 8 : 1));
    }
}

static struct array run_rows(aclDataType type, int function, int skew) {
    static const int64_t shape[] = {ROWS, LENGTH};
    struct array x = array_new(type, 2, shape, skew, 1), y = array_new(type, 2, shape, skew, 2);
    struct array a = array_new(type, 1, shape + 1, skew, 3);
    aclTensor *in = tensor_of(&x), *side = tensor_of(&a), *out = tensor_of(&y);
    uint64_t size;
    aclOpExecutor *executor;
    if (function == SOFTMAX) {
        assert_ok(aclnnSoftmaxGetWorkspaceSize(in, 1, out, &size, &executor));
        assert_ok(aclnnSoftmax(NULL, 0, executor, test_stream));
    } else if (function == RMS_NORM) {
        assert_ok(aclnnRmsNormGetWorkspaceSize(in, side, 0.5, out, NULL, &size, &executor));
        assert_ok(aclnnRmsNorm(NULL, 0, executor, test_stream));
    } else {
        assert_ok(aclnnRotaryPositionEmbeddingGetWorkspaceSize(in, side, side, function == PAIRS,
                                                               out, &size, &executor));
        assert_ok(aclnnRotaryPositionEmbedding(NULL, 0, executor, test_stream));
    }
    await_results();
    assert_ok(aclDestroyTensor(in) | aclDestroyTensor(side) | aclDestroyTensor(out));
    for (int row = 0; !skew && row < ROWS; row += 3) {
        check_row(function, &y, &x, &a, row * LENGTH);
    }
    free(x.memory);
    free(a.memory);
    return y;
}

static void rows_are_right_and_repeatable(void **state) {
    (void)state;
    compare_runs(run_rows, ROW_FUNCTIONS);
}

enum { QUERY, KEY, VALUE, BIAS, OUT, OPERANDS };
enum { HEADS = 3, KEY_SIZE = 21, VALUE_SIZE = 70 };

/* One key head, so row r of the output has query r / HEADS. */
static void check_attention(const struct array *arrays, int64_t row) {
    int64_t keys = arrays[KEY].shape[1];
    double sum = 0, values[VALUE_SIZE] = {0};
    for (int64_t j = 0; j < keys; j++) {
        double score = get(&arrays[BIAS], row / HEADS * keys + j);
        for (int i = 0; i < KEY_SIZE; i++) {
            score += 0.25 * get(&arrays[QUERY], row * KEY_SIZE + i) *
                     get(&arrays[KEY], j * KEY_SIZE + i);
        }
        sum += exp(score);
        for (int i = 0; i < VALUE_SIZE; i++) {
            values[i] += exp(score) * get(&arrays[VALUE], j * VALUE_SIZE + i);
        }
    }
    for (int i = 0; i < VALUE_SIZE; i++) {
        double error = fabs(get(&arrays[OUT], row * VALUE_SIZE + i) - values[i] / sum);
        assert_true(error <= ulp_at(arrays[OUT].type, values[i] / sum) / 2 + 0x1p-18);
    }
}

/* One query against keys enough to be cut into parts, or queries enough for two tiles. */
static struct array run_attention(aclDataType type, int prompt, int skew) {
    int64_t queries = prompt ? 19 : 1, keys = prompt ? 75 : 300;
    const int64_t shapes[OPERANDS][4] = {{1, queries, HEADS, KEY_SIZE},
                                         {1, keys, 1, KEY_SIZE},
                                         {1, keys, 1, VALUE_SIZE},
                                         {1, 1, queries, keys},
                                         {1, queries, HEADS, VALUE_SIZE}};
    struct array arrays[OPERANDS];
    aclTensor *tensors[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        arrays[i] = array_new(type, 4, shapes[i], skew, i + 1);
        for (int64_t j = 3; i == BIAS && j < arrays[i].count; j += 7) {
            element_set(type, arrays[i].data, j, -INFINITY);
        }
        tensors[i] = tensor_of(&arrays[i]);
    }
    aclTensorList *key = aclCreateTensorList((const aclTensor *const *)&tensors[KEY], 1);
    aclTensorList *value = aclCreateTensorList((const aclTensor *const *)&tensors[VALUE], 1);
    uint64_t size;
    aclOpExecutor *executor;
    assert_ok(aclnnFusedInferAttentionScoreV2GetWorkspaceSize(
        tensors[QUERY], key, value, tensors[BIAS], NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, HEADS, 0.25, 0, 0,
        "BSND", 1, 0, 0, 0, 0, false, 0, 0, tensors[OUT], NULL, &size, &executor));
    assert_ok(aclnnFusedInferAttentionScoreV2(NULL, 0, executor, test_stream));
    await_results();
    assert_ok(aclDestroyTensorList(key) | aclDestroyTensorList(value));
    assert_ok(aclDestroyTensor(tensors[QUERY]) | aclDestroyTensor(tensors[BIAS]) |
              aclDestroyTensor(tensors[OUT]));
    for (int64_t row = 0; !skew && row < queries * HEADS; row += prompt ? 4 : 1) {
        check_attention(arrays, row);
    }
    for (int i = 0; i < OUT; i++) {
        free(arrays[i].memory);
    }
    arrays[OUT].shape = NULL; /* it ends with this call */
    return arrays[OUT];
}

static void attention_is_right_and_repeatable(void **state) {
    (void)state;
    compare_runs(run_attention, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_right_and_repeatable),
        cmocka_unit_test(attention_is_right_and_repeatable),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
