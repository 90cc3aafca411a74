/* Host arrays of any element type, which a kernel borrows as tensors of exactly their size; and the
 * forms of an instruction, with the manual's formula for where each lane lies. */
#ifndef TEST_INSTRUCTIONS_ARRAYS_H
#define TEST_INSTRUCTIONS_ARRAYS_H

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernel/harness.h"
#include "support/reference.h"

using namespace AscendC;

/* A borrowed function, which compiles many times faster than a std::function. */
template <typename Signature> class Callable;
template <typename R, typename... A> class Callable<R(A...)> {
public:
    template <typename F>
    Callable(const F &function)
        : function_(&function), call_([](const void *f, A... arguments) -> R {
              return (*static_cast<const F *>(f))(arguments...);
          }) {}
    R operator()(A... arguments) const { return call_(function_, arguments...); }

private:
    const void *function_;
    R (*call_)(const void *, A...);
};

/* Holds every value of every element type. */
using Exact = long double;

struct Type {
    aclDataType id;
    int bits;
    bool is_float, is_signed;

    int64_t lowest() const { return is_signed ? -highest() - 1 : 0; }
    int64_t highest() const { return INT64_MAX >> (64 - bits - (is_signed ? 0 : 1)); }
};

template <typename T> Type type_of() {
    return {static_cast<aclDataType>(uncanny::typeOf<T>()), uncanny::bitsOf<T>,
            !std::is_integral_v<T> && !std::is_same_v<T, int4b_t>, !std::is_unsigned_v<T>};
}

constexpr Type BIT = {ACL_UINT8, 1, false, false};

inline uint64_t seed = 1;

inline int rounds(int usual) {
    return quick_tests() ? usual / 4 + 1 : usual;
}

inline int pick(int64_t least, int64_t most) {
    return static_cast<int>(least + random_below(&seed, most - least + 1));
}

/* It fills whole blocks of 32 bytes, and starts as POISON. */
struct Array {
    Type type;
    std::vector<uint8_t> bytes;

    Array(Type element, int64_t count)
        : type(element),
          bytes((std::max<int64_t>(count, 1) * element.bits + 255) / 256 * 32, POISON) {}

    int64_t size() const { return static_cast<int64_t>(bytes.size()) * 8 / type.bits; }

    uint64_t bits(int64_t index) const {
        uint64_t word = 0;
        std::memcpy(&word, &bytes.at(index * type.bits / 8), (type.bits + 7) / 8);
        return word >> index * type.bits % 8 & UINT64_MAX >> (64 - type.bits);
    }
    void set_bits(int64_t index, uint64_t word) {
        uint8_t &first = bytes.at(index * type.bits / 8);
        if (type.bits < 8) {
            uint64_t change = (word ^ bits(index)) & ((1U << type.bits) - 1);
            first ^= change << index * type.bits % 8;
        } else {
            std::memcpy(&first, &word, type.bits / 8);
        }
    }

    Exact operator[](int64_t index) const {
        uint64_t word = bits(index);
        if (type.is_float) {
            return element_get(type.id, &word, 0);
        }
        int unused = type.is_signed ? 64 - type.bits : 0;
        return static_cast<Exact>(static_cast<int64_t>(word << unused) >> unused);
    }
    /* A float rounds to nearest, and an integer wraps. */
    void set(int64_t index, Exact value) {
        uint64_t word = 0;
        if (type.is_float) {
            element_set(type.id, &word, 0, static_cast<double>(value));
        } else {
            word = static_cast<uint64_t>(static_cast<int64_t>(value));
        }
        set_bits(index, word);
    }
};

inline Array array_of(Type type, const std::vector<Exact> &values) {
    Array array(type, static_cast<int64_t>(values.size()));
    for (size_t i = 0; i < values.size(); i++) {
        array.set(static_cast<int64_t>(i), values[i]);
    }
    return array;
}

inline Array random_bytes(Type type, int64_t count) {
    Array array(type, count);
    for (size_t i = 0; i < array.bytes.size(); i += 8) {
        uint64_t word = random_bits(&seed);
        std::memcpy(&array.bytes[i], &word, 8);
    }
    return array;
}

/* Floats are quarters up to 4, whose sums are exact; integers have any bits. */
inline Array random_values(Type type, int64_t count) {
    Array array = random_bytes(type, count);
    Array quarters(type, 33);
    for (int i = 0; type.is_float && i < 33; i++) {
        quarters.set(i, (i - 16) / 4.0);
    }
    for (int64_t i = 0; type.is_float && i < array.size(); i++) {
        array.set_bits(i, quarters.bits(static_cast<int64_t>(array.bits(i) % 33)));
    }
    return array;
}

/* Every element has the same bits or, if a float, is within `ulps` of the expected one. */
inline void assert_equal(const std::string &what, const Array &found, const Array &expected,
                         double ulps = 0) {
    for (int64_t i = 0; found.bytes != expected.bytes && i < found.size(); i++) {
        if (found.bits(i) == expected.bits(i)) {
            continue;
        }
        auto got = static_cast<double>(found[i]);
        auto wanted = static_cast<double>(expected[i]);
        bool close =
            found.type.is_float && ((std::isnan(got) && std::isnan(wanted)) ||
                                    (ulps > 0 && ulp_error(found.type.id, got, wanted) <= ulps));
        if (!close) {
            fail_msg("%s, type %d: element %ld is %.17g, not %.17g", what.c_str(), found.type.id, i,
                     got, wanted);
        }
    }
    assert_int_equal(found.size(), expected.size());
}

/* A kernel's view of the arrays. It owns no memory, since a kernel that stops unwinds nothing. */
class Chip {
public:
    template <typename T> LocalTensor<T> tensor(Array &array) {
        int i = 0;
        while (i < count_ && arrays_[i] != &array) {
            i++;
        }
        if (i == count_) {
            arrays_[count_++] = &array;
            tensors_[i] = local<uint8_t>(pipe_, static_cast<int64_t>(array.bytes.size()));
            std::memcpy(tensors_[i].GetPhyAddr(), array.bytes.data(), array.bytes.size());
        }
        return tensors_[i].ReinterpretCast<T>();
    }
    void give_back() {
        for (int i = 0; i < count_; i++) {
            std::memcpy(arrays_[i]->bytes.data(), tensors_[i].GetPhyAddr(),
                        arrays_[i]->bytes.size());
        }
    }

private:
    TPipe pipe_;
    Array *arrays_[8] = {};
    LocalTensor<uint8_t> tensors_[8];
    int count_ = 0;
};

/* Runs the body as a kernel of one block, which must succeed. */
inline void on_chip(const Callable<void(Chip &)> &body) {
    assert_ok(run(1, [&body] {
        Chip chip;
        body(chip);
        chip.give_back();
    }));
}

template <typename T> T scalar_of(const Array &array) {
    return uncanny::load<T>(array.bytes.data());
}

struct Strides {
    int block = 1, repeat = 8;
};

struct Form {
    enum Kind { COUNT, FIRST, BITS, REGISTER_FIRST, REGISTER_BITS, REGISTER_COUNT } kind = COUNT;
    int width = 0; /* lanes in a repeat */
    int count = 0; /* of all elements, or of the lanes in a repeat */
    uint64_t mask[2] = {};
    int repeats = 0;
    Strides dst, a, b;

    bool counts() const { return kind == COUNT || kind == REGISTER_COUNT; }

    bool takes(int repeat, int lane) const {
        if (kind == BITS || kind == REGISTER_BITS) {
            return (mask[lane / 64] >> lane % 64 & 1) != 0;
        }
        return (counts() ? repeat * width : 0) + lane < count;
    }
    /* The element that is this lane of an operand. */
    int64_t at(Strides strides, Type type, int repeat, int lane) const {
        if (kind == COUNT || type.bits == 1) {
            return repeat * width + lane;
        }
        int per_block = 256 / type.bits;
        return (repeat * strides.repeat + lane / per_block * strides.block) * per_block +
               lane % per_block;
    }
    void each(const Callable<void(int repeat, int lane)> &visit) const {
        for (int i = 0; i < repeats * width; i++) {
            if (takes(i / width, i % width)) {
                visit(i / width, i % width);
            }
        }
    }
    /* The fewest elements that an operand can have. */
    int64_t needs(Strides strides, Type type) const {
        int64_t most = 0;
        each([&](int repeat, int lane) {
            most = std::max(most, at(strides, type, repeat, lane) + 1);
        });
        return most;
    }

    UnaryRepeatParams unary() const { return {dst.block, a.block, dst.repeat, a.repeat}; }
    BinaryRepeatParams binary() const {
        return {dst.block, a.block, b.block, dst.repeat, a.repeat, b.repeat};
    }

    /* Calls masked(isSetMask, mask, repeats), for any kind but COUNT. */
    template <typename Lane, typename Masked> void call(Masked masked) const {
        if (kind == FIRST || kind == BITS) {
            masked(std::true_type(), kind == BITS ? uncanny::Mask(mask) : count, repeats);
        } else {
            if (kind == REGISTER_COUNT) {
                SetMaskCount();
                SetVectorMask<Lane, MaskMode::COUNTER>(count);
            } else if (kind == REGISTER_FIRST) {
                SetVectorMask<Lane>(count);
            } else {
                SetVectorMask<Lane>(mask[1], mask[0]);
            }
            masked(std::false_type(), MASK_PLACEHOLDER, kind == REGISTER_COUNT ? 1 : repeats);
            SetMaskNorm();
        }
    }
};

inline Form counting_form(int count, int widest_bits) {
    Form form;
    form.width = 2048 / widest_bits;
    form.count = count;
    form.repeats = (count + form.width - 1) / form.width;
    return form;
}

/* One of the kinds from `first` to `last`. Half have the strides that leave no gaps. */
inline Form random_form(int widest_bits, Form::Kind first = Form::COUNT,
                        Form::Kind last = Form::REGISTER_COUNT) {
    Form form = counting_form(pick(0, 8192 / widest_bits), widest_bits);
    form.kind = static_cast<Form::Kind>(pick(first, last));
    if (!form.counts()) {
        form.repeats = pick(0, 4);
        form.count = pick(0, 1) != 0 ? form.width : pick(0, form.width);
    }
    for (int lane = 0, sparseness = pick(0, 12); lane < std::min(form.width, 128); lane++) {
        form.mask[lane / 64] |= uint64_t{pick(0, sparseness) == 0} << lane % 64;
    }
    bool strided = form.kind != Form::COUNT && pick(0, 1) != 0;
    for (Strides *strides : {&form.dst, &form.a, &form.b}) {
        *strides = strided ? Strides{pick(0, 1) != 0 ? 1 : pick(0, 3), pick(0, 20)} : Strides{};
    }
    return form;
}

#define RUN_TESTS(...)                                                                             \
    const CMUnitTest tests[] = {__VA_ARGS__};                                                      \
    return cmocka_run_group_tests(tests, device_setup, device_teardown)

#endif
