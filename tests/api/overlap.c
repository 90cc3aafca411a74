/* Overlap is judged exactly. The reference marks every element of small random views. */
#include "support/device.h"

#include <aclnnop/aclnn_layer_norm.h>
#include <aclnnop/aclnn_relu.h>

enum { RANK = 3, SPAN = 400 };

struct view {
    int64_t strides[RANK];
    int64_t offset;
};

static struct view random_view(uint64_t *seed) {
    struct view view = {.offset = SPAN / 2 + random_below(seed, 24)};
    for (int axis = 0; axis < RANK; axis++) {
        view.strides[axis] = (1 + random_below(seed, 16)) * (random_below(seed, 4) ? 1 : -1);
    }
    return view;
}

/* Marks the view's elements, `width` cells each, and says whether it found one marked already. */
static bool mark(char *cells, const int64_t *shape, const struct view *view, int width) {
    bool clash = false;
    for (int64_t i = 0; i < shape[0] * shape[1] * shape[2]; i++) {
        int64_t at = view->offset + i / (shape[1] * shape[2]) * view->strides[0] +
                     i / shape[2] % shape[1] * view->strides[1] + i % shape[2] * view->strides[2];
        for (int cell = 0; cell < width; cell++) {
            clash |= cells[at * width + cell];
            cells[at * width + cell] = 1;
        }
    }
    return clash;
}

static aclTensor *tensor_of(aclDataType type, const int64_t *shape, const struct view *view,
                            void *memory) {
    return aclCreateTensor(shape, RANK, type, view->strides, view->offset, ACL_FORMAT_ND, NULL, 0,
                           memory);
}

static bool accepted(int status, aclOpExecutor *const *executor, aclTensor *a, aclTensor *b) {
    assert_true(status == 0 || status == 161002);
    assert_ok(status ? 0 : aclDestroyAclOpExecutor(*executor));
    assert_ok(aclDestroyTensor(a) | aclDestroyTensor(b));
    return status == 0;
}

static void random_views_are_refused_exactly_when_they_clash(void **state) {
    (void)state;
    void *memory = device_new(NULL, SPAN * sizeof(float));
    uint64_t seed = 2, size;
    int passes = 0, rounds = quick_tests() ? 1000 : 6000;
    for (int round = 0; round < rounds; round++) {
        int64_t shape[RANK];
        bool same = true;
        struct view x = random_view(&seed), y = round % 16 ? random_view(&seed) : x;
        for (int axis = 0; axis < RANK; axis++) {
            shape[axis] = 1 + random_below(&seed, 4);
            same &=
                x.offset == y.offset && (shape[axis] == 1 || x.strides[axis] == y.strides[axis]);
        }
        char cells[SPAN] = {0};
        if (!same) {
            mark(cells, shape, &x, 1);
        }
        bool clash = mark(cells, shape, &y, 1);

        aclTensor *in = tensor_of(ACL_FLOAT, shape, &x, memory);
        aclTensor *out = tensor_of(ACL_FLOAT, shape, &y, memory);
        aclOpExecutor *executor;
        int status = aclnnReluGetWorkspaceSize(in, out, &size, &executor);
        assert_int_equal(accepted(status, &executor, in, out), !clash);
        passes += !clash;
    }
    assert_in_range(passes, rounds / 5, rounds * 4 / 5);
}

static void elements_of_two_sizes_are_compared_by_byte(void **state) {
    (void)state;
    void *memory = device_new(NULL, SPAN * sizeof(float)), *apart = device_new(NULL, 128);
    uint64_t seed = 3, size;
    int passes = 0, rounds = quick_tests() ? 500 : 2000;
    for (int round = 0; round < rounds; round++) {
        const int64_t shape[RANK] = {1 + random_below(&seed, 3), 2, 2};
        struct view weight = random_view(&seed), y = random_view(&seed);
        y.offset *= 2;
        char cells[2 * SPAN] = {0};
        mark(cells, shape, &weight, 2);
        bool clash = mark(cells, shape, &y, 1);

        aclTensor *x = tensor_new(ACL_FLOAT16, RANK, shape, NULL, apart);
        aclTensor *wide = tensor_of(ACL_FLOAT, shape, &weight, memory);
        aclTensor *out = tensor_of(ACL_FLOAT16, shape, &y, memory);
        aclIntArray *row = aclCreateIntArray(shape, RANK);
        aclOpExecutor *executor;
        int status = aclnnLayerNormGetWorkspaceSize(x, row, wide, NULL, 0, out, NULL, NULL, &size,
                                                    &executor);
        assert_int_equal(accepted(status, &executor, wide, out), !clash);
        assert_ok(aclDestroyTensor(x) | aclDestroyIntArray(row));
        passes += !clash;
    }
    assert_in_range(passes, rounds / 10, rounds * 9 / 10);
}

static void large_interleaved_views_are_decided(void **state) {
    (void)state;
    /* Even against odd columns, and left against right halves, of 2^13 x 2^13 floats. */
    void *memory;
    assert_ok(aclrtMalloc(&memory, sizeof(float) << 26, ACL_MEM_MALLOC_HUGE_FIRST));
    const int64_t shape[RANK] = {64, 128, 4096};
    const struct view pairs[][2] = {{{{1 << 20, 8192, 2}, 0}, {{1 << 20, 8192, 2}, 1}},
                                    {{{1 << 20, 8192, 1}, 0}, {{1 << 20, 8192, 1}, 4096}},
                                    {{{1 << 20, 8192, 1}, 0}, {{8192, 1 << 19, 1}, 4096}},
                                    {{{1 << 20, 8192, 1}, 0}, {{1 << 20, 8192, 1}, 4095}}};
    for (int i = 0; i < 4; i++) {
        aclTensor *in = tensor_of(ACL_FLOAT, shape, &pairs[i][0], memory);
        aclTensor *out = tensor_of(ACL_FLOAT, shape, &pairs[i][1], memory);
        uint64_t size;
        aclOpExecutor *executor;
        int status = aclnnReluGetWorkspaceSize(in, out, &size, &executor);
        assert_int_equal(accepted(status, &executor, in, out), i < 3);
    }
}

static void an_output_may_repeat_only_where_its_input_does(void **state) {
    (void)state;
    const int64_t shape[RANK] = {1, 3, 2};
    const struct view moving = {{0, 2, 1}, 0}, still = {{0, 0, 1}, 8};
    void *memory = device_new((const float[10]){[8] = -1, [9] = 2}, sizeof(float[10]));
    aclTensor *in = tensor_of(ACL_FLOAT, shape, &moving, memory);
    aclTensor *out = tensor_of(ACL_FLOAT, shape, &still, memory);
    uint64_t size;
    aclOpExecutor *executor;
    assert_refused(aclnnReluGetWorkspaceSize(in, out, &size, &executor), 161002, "out has shape",
                   "one element twice");
    assert_ok(aclnnReluGetWorkspaceSize(out, out, &size, &executor));
    assert_ok(aclnnRelu(NULL, 0, executor, test_stream));
    assert_ok(aclrtSynchronizeStream(test_stream));
    float found[10];
    device_read(found, memory, sizeof found);
    assert_true(found[8] == 0 && found[9] == 2);
    assert_ok(aclDestroyTensor(in) | aclDestroyTensor(out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_views_are_refused_exactly_when_they_clash),
        cmocka_unit_test(elements_of_two_sizes_are_compared_by_byte),
        cmocka_unit_test(large_interleaved_views_are_decided),
        cmocka_unit_test(an_output_may_repeat_only_where_its_input_does),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
