// Runs the kernels that standard input describes. Each is its numbers of blocks and of steps, and
// then five numbers for each step. All steps of the Nth kernel claim to be on line N.
#include <iostream>
#include <vector>

#include <acl/acl.h>
#include <kernel_operator.h>

using namespace AscendC;

namespace {

constexpr uint32_t FLOATS = 512;

enum Action { LOAD, STORE, ADD_TO, COMPUTE, SET, WAIT, BARRIER, SYNC_ALL };

// Places and counts are in floats. A flag has its pipes in `to` and `from`, and its id in `count`.
struct Step {
    int block, action, to, from, count;
};

void Take(const Step &step, const LocalTensor<float> &local, const GlobalTensor<float> &global,
          const uncanny::Call &call) {
    DataCopyExtParams burst{1, static_cast<uint32_t>(step.count * sizeof(float)), 0, 0, 0};
    switch (step.action) {
    case LOAD:
        DataCopy(local[step.to], global[step.from], step.count, call);
        break;
    case ADD_TO:
        SetAtomicAdd<float>();
        [[fallthrough]];
    case STORE:
        DataCopyPad(global[step.to], local[step.from], burst, call);
        SetAtomicNone();
        break;
    case COMPUTE:
        Abs(local[step.to], local[step.from], step.count, call);
        break;
    case SET:
        set_flag(static_cast<pipe_t>(step.from), static_cast<pipe_t>(step.to), step.count, call);
        break;
    case WAIT:
        wait_flag(static_cast<pipe_t>(step.from), static_cast<pipe_t>(step.to), step.count, call);
        break;
    case BARRIER:
        pipe_barrier(static_cast<pipe_t>(step.to), call);
        break;
    default:
        SyncAll(call);
    }
}

__global__ __aicore__ void follow(const std::vector<Step> *steps, float *data, int line) {
    GlobalTensor<float> global;
    global.SetGlobalBuffer(data);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, FLOATS * sizeof(float));
    Duplicate(buffer.Get<float>(), 1.0F, FLOATS);
    PipeBarrier<PIPE_ALL>();
    for (const Step &step : *steps) {
        if (step.block == GetBlockIdx()) {
            Take(step, buffer.Get<float>(), global, uncanny::Call("step", "model", line));
        }
    }
}

} // namespace

int main() {
    const std::vector<float> ones(FLOATS, 1);
    const size_t bytes = FLOATS * sizeof(float);
    void *data = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    int status = 0;
    for (int line = 1, blocks = 0, count = 0; status == 0 && std::cin >> blocks >> count; line++) {
        std::vector<Step> steps(count);
        for (Step &step : steps) {
            std::cin >> step.block >> step.action >> step.to >> step.from >> step.count;
        }
        aclrtMemcpy(data, bytes, ones.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
        UNCANNY_LAUNCH(follow)(blocks)(&steps, static_cast<float *>(data), line);
        status = aclrtSynchronizeDevice();
    }
    aclrtFree(data);
    aclrtResetDevice(0);
    aclFinalize();
    std::cout << status << '\n';
}
