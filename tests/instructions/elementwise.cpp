/* The element-wise instructions in every form, against a lane-by-lane model. Each tensor is as
 * short as the form allows, and every element that takes no part must keep its bits. */
#include "instructions/arrays.h"

struct Operands {
    Array dst, a, b;
};

struct Instruction {
    const char *name;
    Exact (*model)(Exact a, Exact b, Exact old, int position);
    bool scalar = false; /* whether b's first element stands for all */
    double ulps = 0;
};

using Issue = Callable<void(Chip &, Operands &, const Form &)>;

static Array expected_of(const Instruction &instruction, const Operands &x, const Form &form) {
    Array before = x.dst;
    Array after = x.dst;
    int current = 0;
    form.each([&](int repeat, int lane) {
        if (repeat != current) {
            before = after;
            current = repeat;
        }
        int64_t to = form.at(form.dst, x.dst.type, repeat, lane);
        after.set(to, instruction.model(
                          x.a[form.at(form.a, x.a.type, repeat, lane)],
                          x.b[instruction.scalar ? 0 : form.at(form.b, x.b.type, repeat, lane)],
                          before[to], repeat * form.width + lane));
    });
    return after;
}

static void check(const Instruction &instruction, Type to, Type from, Form::Kind first,
                  Form::Kind last, const Issue &issue) {
    for (int round = 0; round < rounds(24); round++) {
        Form form = random_form(to.bits, first, last);
        Operands x = {random_values(to, form.needs(form.dst, to)),
                      random_values(from, form.needs(form.a, from)),
                      random_values(from, form.needs(form.b, from))};
        if (std::strncmp(instruction.name, "Shift", 5) == 0) {
            x.b.set(0, round < 2 ? round * to.bits : pick(0, to.bits));
        }
        Array expected = expected_of(instruction, x, form);
        on_chip([&](Chip &chip) { issue(chip, x, form); });
        assert_equal(instruction.name, x.dst, expected, instruction.ulps);
    }
}

/* counted(dst, a, b, count) and masked(isSetMask, dst, a, b, mask, repeats, form) make the call. */
template <typename T, typename U = T, typename Counted, typename Masked>
static void check_as(const Instruction &instruction, Counted counted, Masked masked,
                     Form::Kind first = Form::COUNT, Form::Kind last = Form::REGISTER_COUNT) {
    check(instruction, type_of<T>(), type_of<U>(), first, sizeof(T) == 1 ? Form::COUNT : last,
          [&](Chip &chip, Operands &x, const Form &form) {
              LocalTensor<T> dst = chip.tensor<T>(x.dst);
              LocalTensor<U> a = chip.tensor<U>(x.a);
              LocalTensor<U> b = chip.tensor<U>(x.b);
              if (form.kind == Form::COUNT) {
                  counted(dst, a, b, form.count);
              } else if constexpr (sizeof(T) > 1) {
                  form.call<T>([&](auto set, auto mask, int repeats) {
                      masked(set, dst, a, b, mask, repeats, form);
                  });
              }
          });
}

template <typename... T, typename... Rest>
static void check_each(const Instruction &instruction, Rest... rest) {
    (check_as<T>(instruction, rest...), ...);
}

#define ELEMENT typename decltype(dst)::PrimType
#define MODEL(value)                                                                               \
    []([[maybe_unused]] Exact a, [[maybe_unused]] Exact b, [[maybe_unused]] Exact old,             \
       [[maybe_unused]] int position) -> Exact { return value; }
#define COUNTED(...)                                                                               \
    [](auto dst, [[maybe_unused]] auto a, [[maybe_unused]] auto b, [[maybe_unused]] int count) {   \
        __VA_ARGS__;                                                                               \
    }
#define MASKED(...)                                                                                \
    []([[maybe_unused]] auto set, auto dst, [[maybe_unused]] auto a, [[maybe_unused]] auto b,      \
       auto mask, int repeats, const Form &form) { __VA_ARGS__; }

#define UNARY(Name, value, ulps)                                                                   \
    {#Name, MODEL(value), false, ulps}, COUNTED(Name(dst, a, count)),                              \
        MASKED(Name<ELEMENT, set>(dst, a, mask, repeats, form.unary()))
#define BINARY(Name, value)                                                                        \
    {#Name, MODEL(value)}, COUNTED(Name(dst, a, b, count)),                                        \
        MASKED(Name<ELEMENT, set>(dst, a, b, mask, repeats, form.binary()))
#define WITH_SCALAR(Name, value)                                                                   \
    {#Name, MODEL(value), true}, COUNTED(Name(dst, a, b.GetValue(0), count)),                      \
        MASKED(Name<ELEMENT, set>(dst, a, b.GetValue(0), mask, repeats, form.unary()))

#define FLOATS half, float, bfloat16_t
#define NUMBERS FLOATS, int16_t, int32_t
#define SHIFTABLE int16_t, uint16_t, int32_t, uint32_t

static int64_t whole(Exact value) {
    return static_cast<int64_t>(value);
}

static void of_one_tensor(void **) {
    check_each<NUMBERS>(UNARY(Abs, std::fabs(a), 0));
    check_each<NUMBERS>(UNARY(Relu, a > 0 ? a : 0, 0));
    check_each<FLOATS>(UNARY(Exp, std::exp(a), 4));
    check_each<FLOATS>(UNARY(Ln, std::log(a), 4));
    check_each<FLOATS>(UNARY(Sqrt, std::sqrt(a), 0));
    check_each<FLOATS>(UNARY(Rsqrt, 1 / std::sqrt(a), 2));
    check_each<FLOATS>(UNARY(Reciprocal, 1 / a, 0));
    check_each<int8_t, uint16_t, int32_t>(UNARY(Not, ~whole(a), 0));
}

static void of_two_tensors(void **) {
    check_each<NUMBERS>(BINARY(Add, a + b));
    check_each<NUMBERS>(BINARY(Sub, a - b));
    check_each<NUMBERS>(BINARY(Mul, a * b));
    check_each<FLOATS>(BINARY(Div, a / b));
    check_each<NUMBERS>(BINARY(Max, std::max(a, b)));
    check_each<NUMBERS>(BINARY(Min, std::min(a, b)));
    check_each<FLOATS>(BINARY(AddRelu, a + b > 0 ? a + b : 0));
    check_each<int16_t>(BINARY(AddRelu, std::max<int16_t>(0, static_cast<int16_t>(whole(a + b)))));
    check_each<int32_t>(BINARY(AddRelu, std::max(0, static_cast<int32_t>(whole(a + b)))));
    check_each<int8_t, uint16_t, int64_t>(BINARY(And, whole(a) & whole(b)));
    check_each<uint8_t, int16_t, uint32_t>(BINARY(Or, whole(a) | whole(b)));
}

static void with_a_scalar(void **) {
    check_each<NUMBERS>(WITH_SCALAR(Adds, a + b));
    check_each<NUMBERS>(WITH_SCALAR(Muls, a * b));
    check_each<NUMBERS>(WITH_SCALAR(Maxs, std::max(a, b)));
    check_each<NUMBERS>(WITH_SCALAR(Mins, std::min(a, b)));
    check_each<FLOATS>(WITH_SCALAR(LeakyRelu, a < 0 ? a * b : a));
    check_each<SHIFTABLE>(WITH_SCALAR(ShiftLeft, std::fmod(a * std::exp2(b), 0x1p32L)));
    check_each<SHIFTABLE>(WITH_SCALAR(ShiftRight, std::floor(a / std::exp2(b))));
    check_each<int16_t, int32_t>(
        {"ShiftRight, rounding", MODEL(std::floor(a / std::exp2(b) + 0.5)), true},
        COUNTED((void)dst),
        MASKED(ShiftRight<ELEMENT, set>(dst, a, b.GetValue(0), mask, repeats, form.unary(), true)),
        Form::FIRST);
}

template <typename T, typename U> static void accumulate_as() {
    check_as<T, U>({"Axpy", MODEL(old + a * b), true}, COUNTED(Axpy(dst, a, b.GetValue(0), count)),
                   MASKED(Axpy<T, U, set>(dst, a, b.GetValue(0), mask, repeats, form.unary())));
    check_as<T, U>({"MulAddDst", MODEL(old + a * b)}, COUNTED(MulAddDst(dst, a, b, count)),
                   MASKED(MulAddDst<T, U, set>(dst, a, b, mask, repeats, form.binary())));
}

static void accumulating(void **) {
    accumulate_as<half, half>();
    accumulate_as<float, float>();
    accumulate_as<float, half>();
    accumulate_as<bfloat16_t, bfloat16_t>();
}

static void filling_and_copying(void **) {
    check_each<NUMBERS, uint8_t, int64_t>(
        {"Duplicate", MODEL(b), true}, COUNTED(Duplicate(dst, b.GetValue(0), count)),
        MASKED(Duplicate<ELEMENT, set>(dst, b.GetValue(0), mask, repeats, form.dst.block,
                                       form.dst.repeat)));
    check_each<half, uint32_t>(
        {"Copy", MODEL(a)}, COUNTED((void)dst),
        MASKED(Copy<ELEMENT, set>(dst, a, mask, repeats,
                                  {form.dst.block, form.a.block, form.dst.repeat, form.a.repeat})),
        Form::FIRST);
    check_each<NUMBERS>(
        {"CreateVecIndex", MODEL(b + position), true},
        COUNTED(CreateVecIndex(dst, b.GetValue(0), count)),
        MASKED(CreateVecIndex(dst, b.GetValue(0), mask, repeats, form.dst.block, form.dst.repeat)),
        Form::COUNT, Form::BITS);
    check_each<NUMBERS>(
        {"ArithProgression", MODEL(3 + b * position), true},
        COUNTED(ArithProgression(dst, 3, b.GetValue(0), count)), [](auto...) {}, Form::COUNT,
        Form::COUNT);
}

static void operators_cover_the_destination(void **) {
    Array a = random_values(type_of<float>(), 72);
    Array b = random_values(a.type, 72);
    Array found(a.type, 4 * 72);
    Array expected = found;
    Array words = array_of(type_of<int16_t>(), {12, 10});
    Array bits = array_of(words.type, {6, 3});
    on_chip([&](Chip &chip) {
        LocalTensor<float> part[4];
        for (int i = 0; i < 4; i++) {
            part[i] = chip.tensor<float>(found)[72 * i];
            part[i].SetSize(70);
        }
        part[0] = chip.tensor<float>(a) + chip.tensor<float>(b);
        part[1] = chip.tensor<float>(a) - chip.tensor<float>(b);
        part[2] = chip.tensor<float>(a) * chip.tensor<float>(b);
        part[3] = chip.tensor<float>(a) / chip.tensor<float>(b);
        chip.tensor<int16_t>(bits) = chip.tensor<int16_t>(words) & chip.tensor<int16_t>(bits);
        chip.tensor<int16_t>(words) = chip.tensor<int16_t>(words) | chip.tensor<int16_t>(bits);
    });
    for (int i = 0; i < 70; i++) {
        const Exact results[] = {a[i] + b[i], a[i] - b[i], a[i] * b[i], a[i] / b[i]};
        for (int which = 0; which < 4; which++) {
            expected.set(72 * which + i, results[which]);
        }
    }
    assert_equal("operators", found, expected);
    assert_equal("&", bits, array_of(words.type, {4, 2}));
    assert_equal("|", words, array_of(words.type, {12, 10}));
}

static void a_repeat_reads_before_it_writes(void **) {
    Array x = random_values(type_of<float>(), 136);
    Array expected = x;
    for (int repeat = 0; repeat < 2; repeat++) {
        Array before = expected;
        for (int i = 64 * repeat; i < 64 * repeat + 64; i++) {
            expected.set(8 + i, before[i] + 1);
        }
    }
    on_chip([&](Chip &chip) { Adds(chip.tensor<float>(x)[8], chip.tensor<float>(x), 1, 128); });
    assert_equal("a shifted source", x, expected);
}

static void a_stride_of_zero_accumulates(void **) {
    Array sums = random_values(type_of<float>(), 64);
    Array rows = random_values(sums.type, 5 * 64);
    Array expected = sums;
    for (int i = 0; i < 5 * 64; i++) {
        expected.set(i % 64, expected[i % 64] + rows[i]);
    }
    on_chip([&](Chip &chip) {
        LocalTensor<float> total = chip.tensor<float>(sums);
        Add(total, total, chip.tensor<float>(rows), 64, 5, {1, 1, 1, 0, 0, 8});
    });
    assert_equal("accumulation", sums, expected);
}

static void the_mask_register_persists(void **) {
    Array x(type_of<int32_t>(), 64);
    auto lanes_after = [&](void (*prepare)(const LocalTensor<int32_t> &)) {
        on_chip([&](Chip &chip) {
            LocalTensor<int32_t> tensor = chip.tensor<int32_t>(x);
            std::memset(tensor.GetPhyAddr(), 0, 256);
            prepare(tensor);
            Duplicate<int32_t, false>(tensor, 1, MASK_PLACEHOLDER, 1, 1, 8);
        });
        return std::count(x.bytes.begin(), x.bytes.end(), 1);
    };
    using Tensor = const LocalTensor<int32_t> &;
    assert_int_equal(lanes_after([](Tensor t) { Abs(t, t, 5, 1, {}); }), 5);
    assert_int_equal(lanes_after([](Tensor) { SetMaskCount(), SetVectorMask<int32_t>(0, 9); }), 9);
    /* The last kernel left the register set. */
    assert_int_equal(lanes_after([](Tensor) {}), 64);
    assert_int_equal(lanes_after([](Tensor) { SetVectorMask<int32_t>(3), ResetMask(); }), 64);
    assert_int_equal(lanes_after([](Tensor t) { SetVectorMask<int32_t>(3), Abs(t, t, 8); }), 64);
    assert_int_equal(lanes_after([](Tensor t) {
                         const uint64_t one_word[1] = {0x70};
                         Abs(t, t, one_word, 1, {});
                     }),
                     3);
}

int main() {
    RUN_TESTS(cmocka_unit_test(of_one_tensor), cmocka_unit_test(of_two_tensors),
              cmocka_unit_test(with_a_scalar), cmocka_unit_test(accumulating),
              cmocka_unit_test(filling_and_copying),
              cmocka_unit_test(operators_cover_the_destination),
              cmocka_unit_test(a_repeat_reads_before_it_writes),
              cmocka_unit_test(a_stride_of_zero_accumulates),
              cmocka_unit_test(the_mask_register_persists));
}
