/* Short ways to run a lambda as a kernel, to hold device memory, and to expect a fault. */
#ifndef TEST_KERNEL_HARNESS_H
#define TEST_KERNEL_HARNESS_H

#include <atomic>
#include <string>
#include <vector>

#include <kernel_operator.h>

#include "support/device.h"

enum { FAULT = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, HANG = ACL_ERROR_RT_VECTOR_CORE_TIMEOUT };

template <typename T> struct Device : AscendC::GlobalTensor<T> {
    /* Every byte is POISON. */
    explicit Device(size_t count) { hold(nullptr, count); }
    explicit Device(const std::vector<T> &values) { hold(values.data(), values.size()); }
    Device(const Device &) = delete;
    ~Device() { aclrtFree(data()); }

    T *data() const { return this->GetPhyAddr(); }
    std::vector<T> read() const {
        std::vector<T> values(this->GetSize());
        device_read(values.data(), data(), values.size() * sizeof(T));
        return values;
    }

private:
    void hold(const T *values, size_t count) {
        this->SetGlobalBuffer(static_cast<T *>(device_new(values, count * sizeof(T))), count);
    }
};

template <typename T> std::vector<T> counting(size_t count, int first = 0) {
    std::vector<T> values(count);
    for (T &value : values) {
        value = static_cast<T>(first++);
    }
    return values;
}

template <typename T>
void assert_same(const std::vector<T> &found, const std::vector<T> &expected) {
    assert_int_equal(found.size(), expected.size());
    assert_memory_equal(found.data(), expected.data(), found.size() * sizeof(T));
}

template <typename Body> __global__ __aicore__ void lambda_kernel(Body body) {
    body();
}

/* Launches and synchronises. */
template <typename Body> int run(int blocks, Body body) {
    UNCANNY_LAUNCH(lambda_kernel)(blocks, nullptr, test_stream)(body);
    return aclrtSynchronizeStream(test_stream);
}

/* A tensor of its own in the unified buffer. */
template <typename T> AscendC::LocalTensor<T> local(AscendC::TPipe &pipe, int64_t count) {
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, count * static_cast<int64_t>(sizeof(T)));
    return buffer.Get<T>();
}

/* Marks the call whose line the message must name. */
inline std::atomic<int> marked_line;
#define AT(...) (marked_line = __LINE__, __VA_ARGS__)

/* A status, with the line that expects it. */
struct Expected {
    Expected(int status, const char *path = __builtin_FILE(), int number = __builtin_LINE())
        : code(status), file(path), line(number) {}
    int code;
    const char *file;
    int line;
};

/* Not a macro: GCC gives every call in a macro's arguments the line on which the macro starts. */
template <typename... Words> void assert_stops(int status, Expected expected, Words... words) {
    std::string place = expected.file + (":" + std::to_string(marked_line) + ":");
    check_status(status, expected.code, expected.file, expected.line, "kernel ", place.c_str(),
                 words..., static_cast<const char *>(nullptr));
}

#endif
