// The parts of a kernel's test that do not depend on the kernel. Any failed call ends the program.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/platform/platform_ascendc.h"

using Shape = std::vector<uint64_t>;

[[noreturn]] inline void Fail(const char *what, const char *detail = "") {
    std::fprintf(stderr, "template_name: %s%s\n", what, detail);
    std::exit(EXIT_FAILURE);
}

#define CHECK_ACL(call) ((call) == ACL_SUCCESS ? (void)0 : Fail("failed: ", #call))

inline uint64_t DivideUp(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

inline uint64_t Elements(const Shape &shape) {
    constexpr uint64_t MOST = uint64_t{1} << 48; // beyond any memory, and far from overflow
    uint64_t elements = 1;
    for (uint64_t extent : shape) {
        if (__builtin_mul_overflow(elements, extent, &elements) || elements > MOST) {
            Fail("the shape is too large");
        }
    }
    return elements;
}

inline const platform_ascendc::PlatformAscendC &Platform() {
    return *platform_ascendc::PlatformAscendCManager::GetInstance();
}

inline uint64_t UnifiedBufferBytes() {
    uint64_t bytes = 0;
    Platform().GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return bytes;
}

// An array in global memory. It starts as NaNs, so an output that is never written shows.
template <typename T> class DeviceArray {
public:
    explicit DeviceArray(uint64_t length) : bytes_(length * sizeof(T)) {
        size_t size = bytes_ > 0 ? bytes_ : 1; // an allocation cannot be empty
        CHECK_ACL(aclrtMalloc(&address_, size, ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK_ACL(aclrtMemset(address_, size, 0xFF, size));
    }
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() { aclrtFree(address_); }

    GM_ADDR Address() const { return static_cast<GM_ADDR>(address_); }

    void Zero(aclrtStream stream) const {
        if (bytes_ > 0) {
            CHECK_ACL(aclrtMemsetAsync(address_, bytes_, 0, bytes_, stream));
        }
    }

    // Fills the array with numbers in [-5, 5), the same on every run, and gives a copy.
    std::vector<T> Randomize(uint64_t seed) const {
        std::vector<T> values(bytes_ / sizeof(T));
        for (T &value : values) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            value = static_cast<T>(static_cast<float>(seed >> 40) * 0x1p-24F * 10 - 5);
        }
        Copy(address_, values.data(), ACL_MEMCPY_HOST_TO_DEVICE);
        return values;
    }

    std::vector<T> Download() const {
        std::vector<T> values(bytes_ / sizeof(T));
        Copy(values.data(), address_, ACL_MEMCPY_DEVICE_TO_HOST);
        return values;
    }

private:
    void Copy(void *to, const void *from, aclrtMemcpyKind kind) const {
        if (bytes_ > 0) {
            CHECK_ACL(aclrtMemcpy(to, bytes_, from, bytes_, kind));
        }
    }

    void *address_ = nullptr;
    size_t bytes_;
};

// One run of the kernel, on one type and one shape.
class Test {
public:
    Test(Shape extents, aclrtStream queue) : shape(std::move(extents)), stream(queue) {}

    // Calls `launch` and waits for the stream, several times, and notes the shortest time.
    template <typename Launch> void Run(Launch launch) {
        for (int i = 0; i < 5; ++i) {
            auto start = std::chrono::steady_clock::now();
            launch();
            CHECK_ACL(aclrtSynchronizeStream(stream));
            std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
            seconds_ = std::fmin(seconds_, time.count());
        }
    }

    void Expect(uint64_t index, float found, double expected, double tolerance) {
        ++outputs_;
        bool close = std::fabs(found - expected) <= tolerance; // false for a NaN
        if (!close && ++wrong_ <= 5) {
            std::printf("output %zu is %.9g, but should be %.9g\n", size_t{index}, found, expected);
        }
    }

    bool Report(const char *type) const {
        std::printf("template_name %s [", type);
        for (size_t i = 0; i < shape.size(); ++i) {
            std::printf("%s%zu", i > 0 ? ", " : "", size_t{shape[i]});
        }
        std::printf("]: %s, %zu of %zu outputs right, %.1f us\n", wrong_ ? "FAILED" : "passed",
                    outputs_ - wrong_, outputs_, seconds_ * 1e6);
        return wrong_ == 0;
    }

    Shape shape;
    aclrtStream stream;

private:
    size_t outputs_ = 0, wrong_ = 0;
    double seconds_ = HUGE_VAL;
};

// Reads "[f16|f32] [EXTENT...]", runs the tests that this asks for, and gives the exit status.
inline int RunTests(int argc, char **argv, const Shape &defaultShape, void (*testHalf)(Test &),
                    void (*testFloat)(Test &)) {
    const char *type = nullptr;
    Shape shape;
    for (int i = 1; i < argc; ++i) {
        const char *word = argv[i];
        if (!type && (std::strcmp(word, "f16") == 0 || std::strcmp(word, "f32") == 0)) {
            type = word;
        } else if (*word && word[std::strspn(word, "0123456789")] == '\0') {
            shape.push_back(std::strtoull(word, nullptr, 10));
        } else {
            Fail("the arguments are [f16|f32] [EXTENT...], not ", word);
        }
    }

    aclrtStream stream = nullptr;
    CHECK_ACL(aclInit(nullptr));
    CHECK_ACL(aclrtSetDevice(0));
    CHECK_ACL(aclrtCreateStream(&stream));
    bool passed = true;
    for (auto [name, run] : {std::pair{"f16", testHalf}, std::pair{"f32", testFloat}}) {
        if (!type || std::strcmp(type, name) == 0) {
            Test test(shape.empty() ? defaultShape : shape, stream);
            run(test);
            passed &= test.Report(name);
        }
    }
    CHECK_ACL(aclrtDestroyStream(stream));
    CHECK_ACL(aclrtResetDevice(0));
    CHECK_ACL(aclFinalize());
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
