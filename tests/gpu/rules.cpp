// The simulation must catch what it exists to catch.
#include "gpu/simulation.h"

#include "support/device.h"

namespace {

struct Job {
    double *out;
    unsigned skipped; // threads below this miss the barrier
    bool synchronise;
};

// Reverses the block's values through shared memory, and then swaps neighbours.
void reverse(Job job) {
    __shared__ double values[64];
    values[threadIdx.x] = 100.0 * blockIdx.x + threadIdx.x;
    if (job.synchronise && threadIdx.x >= job.skipped) {
        __syncthreads();
    }
    job.out[blockIdx.x * 64 + threadIdx.x] = __shfl_xor_sync(~0U, values[63 - threadIdx.x], 1);
}

cudaError_t run(Job job, unsigned blocks = 2, unsigned threads = 64) {
    void *arguments[] = {&job};
    return cudaLaunchKernel(reverse, dim3(blocks), dim3(threads), arguments, 0, nullptr);
}

void faults_show(void **) {
    double out[128];
    assert_int_equal(run({out, 5, true}), cudaErrorLaunchFailure);
    assert_int_equal(run({out, 32, true}), cudaErrorLaunchFailure);
    assert_int_equal(run({out, 0, true}, 0), cudaErrorInvalidConfiguration);
    assert_int_equal(run({out, 0, true}, 1U << 31), cudaErrorInvalidConfiguration);
    assert_int_equal(run({out, 0, true}, 1, 1056), cudaErrorInvalidConfiguration);
    assert_int_equal(run({out, 0, false}), cudaSuccess);
    assert_true(out[64] != 162);
    assert_int_equal(run({out, 0, true}), cudaSuccess);
    for (int i = 0; i < 128; i++) {
        assert_int_equal(static_cast<int>(out[i]), i / 64 * 100 + 63 - (i % 64 ^ 1));
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(faults_show)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
