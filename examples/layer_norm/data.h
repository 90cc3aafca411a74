// The example's arguments, and tensors as raw bytes: from files, or made up.
#ifndef EXAMPLES_LAYER_NORM_DATA_H
#define EXAMPLES_LAYER_NORM_DATA_H

#include <getopt.h>
#include <strings.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>

#include "../common.h"

namespace example {

using Bytes = std::vector<char>;

struct Type {
    const char *name, *alias;
    aclDataType dtype;
    size_t size;
    int fractionBits;
    double smallest, largest;

    double get(const Bytes &bytes, size_t index) const {
        uint32_t bits = 0;
        std::memcpy(&bits, &bytes[index * size], size);
        if (dtype == ACL_FLOAT16) {
            return aclFloat16ToFloat(static_cast<aclFloat16>(bits));
        }
        bits <<= dtype == ACL_BF16 ? 16 : 0;
        float value;
        std::memcpy(&value, &bits, sizeof value);
        return value;
    }

    // Uniform in [-5, 5).
    Bytes random(size_t count, std::minstd_rand &generator) const {
        std::uniform_real_distribution<float> uniform(-5, 5);
        Bytes bytes(count * size);
        for (size_t i = 0; i < count; i++) {
            float value = uniform(generator);
            uint32_t bits;
            std::memcpy(&bits, &value, sizeof bits);
            bits = dtype == ACL_FLOAT16 ? aclFloatToFloat16(value) : bits >> (32 - 8 * size);
            std::memcpy(&bytes[i * size], &bits, size);
        }
        return bytes;
    }
};

inline Type typeNamed(const char *name) {
    const Type types[] = {
        {"f32", "float32", ACL_FLOAT, 4, 23, 1.1754943508222875e-38, 3.4028234e38},
        {"f16", "float16", ACL_FLOAT16, 2, 10, 6.103515625e-5, 65504},
        {"bf16", "bfloat16", ACL_BF16, 2, 7, 1.1754943508222875e-38, 3.3895313e38}};
    for (const Type &type : types) {
        if (strcasecmp(name, type.name) == 0 || strcasecmp(name, type.alias) == 0) {
            return type;
        }
    }
    throw std::runtime_error(std::string("--type is \"") + name +
                             "\"; f32, f16 and bf16 are known");
}

// "2,3,768" or "2x3x768".
inline std::vector<int64_t> shapeOf(const char *text) {
    std::vector<int64_t> shape;
    double count = 1;
    for (const char *next = text;;) {
        char *end;
        shape.push_back(std::strtoll(next, &end, 10));
        count *= static_cast<double>(shape.back());
        if (shape.back() < 1 || shape.size() > 8 || count > 1e12 || !std::strchr(",xX", *end)) {
            throw std::runtime_error(std::string("--shape is \"") + text +
                                     "\"; give 1 to 8 positive numbers such as 2,3,768, for at "
                                     "most 10^12 values");
        }
        if (!*end) {
            return shape;
        }
        next = end + 1;
    }
}

struct Options {
    std::string shapeText = "8192,4096";
    Type type = typeNamed("f32");
    double eps = 1e-5;
    const char *input = nullptr, *weight = nullptr, *bias = nullptr, *output = nullptr;
};

inline Options readOptions(int argc, char **argv) {
    const char *usage =
        "usage: layer_norm_demo [--shape 8192,4096] [--type f32|f16|bf16] [--eps 1e-5]\n"
        "                       [--input x.bin [--weight w.bin] [--bias b.bin]] [--output y.bin]\n"
        "Normalises the last axis. Files hold raw values, as NumPy's tofile writes them.";
    const option known[] = {{"shape", required_argument, nullptr, 's'},
                            {"type", required_argument, nullptr, 't'},
                            {"eps", required_argument, nullptr, 'e'},
                            {"input", required_argument, nullptr, 'i'},
                            {"weight", required_argument, nullptr, 'w'},
                            {"bias", required_argument, nullptr, 'b'},
                            {"output", required_argument, nullptr, 'o'},
                            {"help", no_argument, nullptr, 'h'},
                            {}};
    Options options;
    char *end;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        switch (letter) {
        case 's':
            options.shapeText = optarg;
            break;
        case 't':
            options.type = typeNamed(optarg);
            break;
        case 'e':
            options.eps = std::strtod(optarg, &end);
            if (*end || end == optarg) {
                throw std::runtime_error(std::string("--eps is \"") + optarg + "\", not a number");
            }
            break;
        case 'i':
            options.input = optarg;
            break;
        case 'w':
            options.weight = optarg;
            break;
        case 'b':
            options.bias = optarg;
            break;
        case 'o':
            options.output = optarg;
            break;
        case 'h':
            std::puts(usage);
            std::exit(EXIT_SUCCESS);
        default:
            throw std::runtime_error(usage);
        }
    }
    if (optind < argc) {
        throw std::runtime_error(std::string("unexpected \"") + argv[optind] + "\"\n" + usage);
    }
    return options;
}

[[noreturn]] inline void failOn(const char *path) {
    throw std::runtime_error(std::string(path) + ": " + std::strerror(errno));
}

inline Bytes readFile(const char *path, size_t count, const Type &type) {
    struct stat facts;
    if (stat(path, &facts) != 0) {
        failOn(path);
    }
    if (!S_ISREG(facts.st_mode)) {
        throw std::runtime_error(std::string(path) + " is not a regular file");
    }
    if (static_cast<size_t>(facts.st_size) != count * type.size) {
        throw std::runtime_error(std::string(path) + " has " + std::to_string(facts.st_size) +
                                 " bytes, but " + std::to_string(count) + " values of " +
                                 type.name + " need " + std::to_string(count * type.size) +
                                 "; check --shape and --type, and that the file has no header");
    }
    Bytes bytes(count * type.size);
    std::FILE *file = std::fopen(path, "rb");
    if (!file || std::fread(bytes.data(), 1, bytes.size(), file) != bytes.size()) {
        failOn(path);
    }
    std::fclose(file);
    return bytes;
}

inline void writeFile(const char *path, const Bytes &bytes) {
    std::FILE *file = std::fopen(path, "wb");
    if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() ||
        std::fclose(file) != 0) {
        failOn(path);
    }
}

} // namespace example

#endif
