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

extern uint64_t seed;

int rounds(int usual);

int pick(int64_t least, int64_t most);

/* It fills whole blocks of 32 bytes, and starts as POISON. */
struct Array {
    Type type;
    std::vector<uint8_t> bytes;

    Array(Type element, int64_t count);
    Array(const Array &);
    Array &operator=(const Array &);
    ~Array();

    int64_t size() const { return static_cast<int64_t>(bytes.size()) * 8 / type.bits; }

    uint64_t bits(int64_t index) const;
    void set_bits(int64_t index, uint64_t word);

    Exact operator[](int64_t index) const;
    /* A float rounds to nearest, and an integer wraps. */
    void set(int64_t index, Exact value);
};

Array array_of(Type type, const std::vector<Exact> &values);

Array random_bytes(Type type, int64_t count);

/* Floats are quarters up to 4, whose sums are exact; integers have any bits. */
Array random_values(Type type, int64_t count);

/* Every element has the same bits or, if a float, is within `ulps` of the expected one. */
void assert_equal(const char *what, const Array &found, const Array &expected, double ulps = 0);

/* A kernel's view of the arrays. Each has a buffer of its own. */
class Chip {
public:
    template <typename T> LocalTensor<T> tensor(Array &array) {
        return borrow(array).ReinterpretCast<T>();
    }
    void give_back();

private:
    LocalTensor<uint8_t> borrow(Array &array);

    TPipe pipe_;
    Array *arrays_[8] = {};
    LocalTensor<uint8_t> tensors_[8];
    int count_ = 0;
};

/* Runs the body as a kernel of one block, which must succeed. */
void on_chip(const Callable<void(Chip &)> &body);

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

    bool takes(int repeat, int lane) const;
    /* The element that is this lane of an operand. */
    int64_t at(Strides strides, Type type, int repeat, int lane) const;
    void each(const Callable<void(int repeat, int lane)> &visit) const;
    /* The fewest elements that an operand can have. */
    int64_t needs(Strides strides, Type type) const;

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

Form counting_form(int count, int widest_bits);

/* One of the kinds from `first` to `last`. Half have the strides that leave no gaps. */
Form random_form(int widest_bits, Form::Kind first = Form::COUNT,
                 Form::Kind last = Form::REGISTER_COUNT);

#define RUN_TESTS(...)                                                                             \
    const CMUnitTest tests[] = {__VA_ARGS__};                                                      \
    return cmocka_run_group_tests(tests, device_setup, device_teardown)

#endif
