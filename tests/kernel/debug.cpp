/* The forms that need no aclInit, the CPU-debug launch and the tutorial dialect, and printing. */
#include <sys/wait.h>
#include <unistd.h>

#include <tikicpulib.h>

#include "harness.h"

using namespace AscendC;

/* Runs `body` in a fresh process, and gives what it printed to stdout and stderr. */
static std::string output_of(void (*body)(), int expected_status = 0) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fflush(nullptr);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(file), STDOUT_FILENO);
        dup2(fileno(file), STDERR_FILENO);
        body();
        fflush(nullptr);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    std::string text;
    rewind(file);
    for (int letter; (letter = fgetc(file)) != EOF;) {
        text += static_cast<char>(letter);
    }
    fclose(file);
    if ((WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status)) != expected_status) {
        fail_msg("status %d after: %s", status, text.c_str());
    }
    return text;
}

static void assert_says(const std::string &text, std::initializer_list<const char *> phrases) {
    for (const char *phrase : phrases) {
        if (text.find(phrase) == std::string::npos) {
            fail_msg("\"%s\" is not in: %s", phrase, text.c_str());
        }
    }
}

extern "C" __global__ __aicore__ void scale(GM_ADDR data, GM_ADDR factor) {
    GlobalTensor<int32_t> x, by;
    x.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t *>(data));
    by.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t *>(factor));
    x.SetValue(GetBlockIdx(),
               (x.GetValue(GetBlockIdx()) + 1) * by.GetValue(0) * (TILING_KEY_IS(2) ? -1 : 1));
}

static void the_debug_form_runs_at_once(void **) {
    std::string text = output_of([] {
        auto *x = static_cast<int32_t *>(tik2::GmAlloc(2 * sizeof(int32_t)));
        int32_t factor = 5;
        SetKernelMode(KernelMode::AIV_MODE);
        ICPU_RUN_KF(scale, 2, x, &factor);
        ICPU_SET_TILING_KEY(2);
        ICPU_RUN_KF(scale, 1, x, &factor);
        ::printf("%d %d", x[0], x[1]);
        GmFree(x);
    });
    assert_string_equal(text.c_str(), "-30 5");
}

static void a_failure_in_the_debug_form_ends_the_program(void **) {
    assert_says(output_of([] { ICPU_RUN_KF(scale, 3, GmAlloc(8), GmAlloc(4)); }, EXIT_FAILURE),
                {"kernel scale", "block 2", "debug.cpp:"});
    assert_says(output_of([] { ICPU_RUN_KF(scale, 0, nullptr, nullptr); }, EXIT_FAILURE),
                {"scale", "block count is 0"});
}

static void a_kernel_that_is_called_directly_says_so(void **) {
    assert_says(output_of([] { scale(nullptr, nullptr); }, -SIGABRT),
                {"debug.cpp:", "must be launched"});
}

static __global__ __aicore__ void talk(half *data) {
    TPipe pipe;
    GlobalTensor<half> x;
    x.SetGlobalBuffer(data);
    x.SetValue(1, -0.25);
    LocalTensor<int8_t> small = local<int8_t>(pipe, 4);
    for (int i = 0; i < 4; i++) {
        small.SetValue(i, i - 2);
    }
    printf("plain\n");
    printf("%.2f %s %ld\n", x.GetValue(1), "text", GetBlockIdx());
    PRINTF("%g\n", bfloat16_t(3));
    DumpTensor(x, 7, 2);
    const uint32_t shape[] = {2, 2};
    DumpTensor(small, 8, 4, ShapeInfo(2, shape));
}

static void kernels_print(void **) {
    std::string text = output_of([] { ICPU_RUN_KF(talk, 1, GmAlloc(4)); });
    assert_string_equal(
        text.c_str(),
        "plain\n-0.25 text 0\n3\n"
        "DumpTensor: desc=7, block=0, data_type=ACL_FLOAT16, dump_size=2\n[0, -0.25]\n"
        "DumpTensor: desc=8, block=0, data_type=ACL_INT8, dump_size=4\n[-2, -1,\n 0, 1]\n");
}

static __global__ __aicore__ void insist(int value) {
    ascendc_assert(value < 3, "the value is %d", value);
    if (value == 2) {
        Trap();
    }
}

static void assertions_name_their_condition(void **) {
    assert_says(output_of([] { ICPU_RUN_KF(insist, 1, 4); }, EXIT_FAILURE),
                {"value < 3 does not hold: the value is 4"});
    assert_says(output_of([] { ICPU_RUN_KF(insist, 1, 2); }, EXIT_FAILURE), {"Trap at"});
    assert_string_equal(output_of([] { ICPU_RUN_KF(insist, 1, 1); }).c_str(), "");
}

template <typename T> __global__ __aicore__ void clamp_below(T *data, uint32_t each) {
    T staged[32];
    T *mine = data + (GET_BLOCK_NUM() - 1 - GET_BLOCK_IDX()) * each;
    DataCopy<LocalTensor, GM_ADDR>(staged, mine, each / COPY_UNIT, 0, 0);
    for (uint32_t i = 0; i < each; i++) {
        staged[i] = __hmax(staged[i], 40);
    }
    DataCopy<GM_ADDR, LocalTensor>(mine, staged, each / COPY_UNIT, 0, 0);
}

template <typename T, int Blocks, int Each> static void tutorial() {
    std::vector<T> values = counting<T>(64);
    size_t bytes = values.size() * sizeof(T);
    T *data = nullptr;
    rtMalloc(&data, bytes, RT_MEMORY_HBM);
    rtMemcpy(data, values.data(), bytes, RT_MEMCPY_HOST_TO_DEVICE);
    UNCANNY_LAUNCH(clamp_below)(Blocks, nullptr)(data, Each);
    int status = rtDeviceSynchronize();
    rtMemcpy(values.data(), data, bytes, RT_MEMCPY_DEVICE_TO_HOST);
    printf("%d %g %g %g %d", status, values[0], values[39], values[63], rtFree(data));
}

static void the_tutorial_dialect_needs_no_setup(void **) {
    assert_string_equal(output_of(tutorial<half, 2, 32>).c_str(), "0 40 40 63 0");
    assert_string_equal(output_of(tutorial<float, 4, 16>).c_str(), "0 40 40 63 0");
    assert_says(output_of(tutorial<half, 1, 48>), {"507035 0", "96 bytes", "array has 64"});
    assert_says(output_of(tutorial<half, 40, 32>), {"507035 ", "block 0"});
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_debug_form_runs_at_once),
        cmocka_unit_test(a_failure_in_the_debug_form_ends_the_program),
        cmocka_unit_test(a_kernel_that_is_called_directly_says_so),
        cmocka_unit_test(kernels_print),
        cmocka_unit_test(assertions_name_their_condition),
        cmocka_unit_test(the_tutorial_dialect_needs_no_setup),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
