// What the examples share: stopping at an error, timing, and judging a result.
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <acl/acl.h>

// The library has already written the cause to stderr.
#define CHECK(call) example::check((call), #call)

namespace example {

inline void check(int status, const char *call) {
    if (status != 0) {
        std::fprintf(stderr, "%s failed with status %d\n", call, status);
        std::exit(EXIT_FAILURE);
    }
}

inline void *allocate(size_t bytes) {
    void *memory = nullptr;
    CHECK(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    // All ones is a NaN, so a result that was never written cannot look right.
    CHECK(aclrtMemset(memory, bytes, 0xff, bytes));
    return memory;
}

template <class T> void upload(void *device, const std::vector<T> &values) {
    size_t bytes = values.size() * sizeof(T);
    CHECK(aclrtMemcpy(device, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
}

template <class T> std::vector<T> download(const void *device, size_t count) {
    std::vector<T> values(count);
    size_t bytes = count * sizeof(T);
    CHECK(aclrtMemcpy(values.data(), bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return values;
}

// The least of three runs, in seconds.
template <class Work> double timeOf(Work work) {
    double least = HUGE_VAL;
    for (int run = 0; run < 3; run++) {
        auto start = std::chrono::steady_clock::now();
        work();
        std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
        least = std::min(least, spent.count());
    }
    return least;
}

// The gap between neighbouring values near `size`, in a type with that many fraction bits and that
// smallest normal value. The defaults are float's.
inline double unitAt(double size, int fractionBits = 23, double smallest = 1.1754943508222875e-38) {
    return std::ldexp(1.0, std::ilogb(std::max(std::fabs(size), smallest)) - fractionBits);
}

// The worst error of a result, in units in the last place (ULP).
class Errors {
public:
    void add(double found, double expected, double unit) {
        bool same = found == expected || (std::isnan(found) && std::isnan(expected));
        double error = same ? 0 : std::fabs(found - expected) / unit;
        worst_ = std::isnan(error) ? HUGE_VAL : std::max(worst_, error);
        count_++;
    }

    // Prints one line, and ends the program if the bound was passed.
    void report(const char *name, double bound, double seconds, size_t bytes) const {
        std::printf("%s: %zu values, worst error %.2f ULP (limit %.1f), %.3f ms, %.1f GB/s\n", name,
                    count_, worst_, bound, seconds * 1e3,
                    static_cast<double>(bytes) / seconds / 1e9);
        if (worst_ > bound) {
            std::fprintf(stderr, "%s: wrong result\n", name);
            std::exit(EXIT_FAILURE);
        }
    }

private:
    double worst_ = 0;
    size_t count_ = 0;
};

} // namespace example

#endif
