/* Cast between every two types in every mode, against exact arithmetic; and the scalar unit. */
#include <cstdio>

#include "instructions/arrays.h"

static Exact to_whole(Exact x, RoundMode mode) {
    switch (mode) {
    case RoundMode::CAST_FLOOR:
        return std::floor(x);
    case RoundMode::CAST_CEIL:
        return std::ceil(x);
    case RoundMode::CAST_ROUND:
        return std::round(x);
    case RoundMode::CAST_TRUNC:
        return std::trunc(x);
    case RoundMode::CAST_ODD:
        return x == std::trunc(x) ? x : 2 * std::floor(x / 2) + 1;
    default:
        return std::nearbyint(x);
    }
}

static Exact cast(Exact x, Type to, Type from, RoundMode mode) {
    if (!to.is_float) {
        return std::isnan(x) ? 0 : std::clamp<Exact>(to_whole(x, mode), to.lowest(), to.highest());
    }
    if (!std::isfinite(x) || x == 0) {
        return x;
    }
    if (to.id == from.id) {
        return mode == RoundMode::CAST_NONE ? x : to_whole(x, mode);
    }
    int digits = to.id == ACL_FLOAT ? 24 : to.id == ACL_FLOAT16 ? 11 : 8;
    int top = to.id == ACL_FLOAT16 ? 16 : 128;
    Exact unit = std::ldexp(1.0L, std::max(std::ilogb(x), 2 - top) + 1 - digits);
    Exact rounded = to_whole(x / unit, mode) * unit;
    Exact largest = std::ldexp(1 - std::ldexp(1.0L, -digits), top);
    bool stays_finite = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                        mode == (x > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
    return std::fabs(rounded) <= largest ? rounded
                                         : std::copysign(stays_finite ? largest : INFINITY, x);
}

/* Any bits; and numbers of few digits, which are often ties, at the sizes where types end. */
static Array awkward_values(Type type, int64_t count) {
    static const Exact floats[] = {
        NAN, INFINITY, -HUGE_VALL, -0.0L,  0.5,     -0.5,   2.5,     127.5,  -128.5,  255.5,
        7.5, 65519,    65520,      -65520, 0x1p-25, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 0x1.ffp127};
    Array x = random_bytes(type, count);
    for (int64_t i = 0; i < x.size(); i++) {
        Exact few_digits = pick(-(1 << 25), 1 << 25) >> pick(0, 24);
        int kind = pick(0, 3);
        if (kind == 0 && type.is_float) {
            x.set(i, floats[pick(0, std::size(floats) - 1)]);
        } else if (kind == 0) {
            x.set(i, pick(0, 1) != 0 ? type.lowest() : type.highest());
        } else if (kind > 1) {
            x.set(i,
                  std::ldexp(few_digits, type.is_float ? pick(-30, 6) : pick(0, 1) * pick(0, 36)));
        }
    }
    return x;
}

using Issue = Callable<void(Chip &, Array &dst, Array &src, RoundMode, const Form &)>;

static void check(Type to, Type from, const Issue &issue) {
    int widest = std::max({to.bits, from.bits, 8});
    for (int round = 0; round < 14; round++) {
        auto mode = static_cast<RoundMode>(round % 7);
        Form form = round < 7 || widest == 8 ? counting_form(pick(300, 400), widest)
                                             : random_form(widest, Form::FIRST);
        Array src = awkward_values(from, form.needs(form.a, from));
        Array dst(to, form.needs(form.dst, to));
        Array expected = dst;
        form.each([&](int repeat, int lane) {
            expected.set(form.at(form.dst, to, repeat, lane),
                         cast(src[form.at(form.a, from, repeat, lane)], to, from, mode));
        });
        on_chip([&](Chip &chip) { issue(chip, dst, src, mode, form); });
        char what[40];
        std::snprintf(what, sizeof what, "from type %d in mode %d", from.id, round % 7);
        assert_equal(what, dst, expected);
    }
}

template <typename To, typename From> static void check_pair() {
    check(type_of<To>(), type_of<From>(),
          [](Chip &chip, Array &dst, Array &src, RoundMode mode, const Form &form) {
              if (form.kind == Form::COUNT) {
                  Cast(chip.tensor<To>(dst), chip.tensor<From>(src), mode, form.count);
              } else if constexpr (sizeof(To) + sizeof(From) > 2) {
                  form.call<uncanny::Wider<To, From>>([&](auto set, auto mask, int repeats) {
                      Cast<To, From, set>(chip.tensor<To>(dst), chip.tensor<From>(src), mode, mask,
                                          repeats, form.unary());
                  });
              }
          });
}

template <typename... T> struct Pairs {
    template <typename To> static void into() { (check_pair<To, T>(), ...); }
    static void all() { (into<T>(), ...); }
};

static void every_pair_in_every_mode(void **) {
    Pairs<float, half, bfloat16_t, int4b_t, int8_t, uint8_t, int16_t, int32_t, int64_t>::all();
}

static void narrows_in_place(void **) {
    Array x = random_values(type_of<float>(), 1000);
    Array expected = x;
    expected.type = type_of<half>();
    for (int i = 0; i < 1000; i++) {
        expected.set(i, x[i]);
    }
    on_chip([&](Chip &chip) {
        Cast(chip.tensor<half>(x), chip.tensor<float>(x), RoundMode::CAST_NONE, 1000);
    });
    x.type = expected.type;
    assert_equal("in place", x, expected);
}

static void scalars(void **) {
    std::vector<double> found;
    on_chip([&](Chip &) {
        found = {static_cast<double>(ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(-2.5F)),
                 static_cast<double>(ScalarCast<float, int32_t, RoundMode::CAST_CEIL>(2.1F)),
                 static_cast<double>(ScalarCast<float, int32_t, RoundMode::CAST_RINT>(2.5F)),
                 static_cast<double>(ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(3e9F)),
                 ScalarCast<float, half, RoundMode::CAST_ODD>(2048.5F),
                 ToFloat(ToBfloat16(257.0F))};
    });
    assert_same(found, {-3, 3, 2, INT32_MAX, 2050, 256});

    assert_int_equal(ScalarGetSFFValue<1>(0x50), 4);
    assert_int_equal(ScalarGetSFFValue<0>(0x17), 3);
    assert_int_equal(ScalarGetSFFValue<1>(0), -1);
    assert_int_equal(ScalarGetCountOfValue<1>(0x17), 4);
    assert_int_equal(ScalarGetCountOfValue<0>(0x17), 60);
    assert_int_equal(ScalarCountLeadingZero(0x17), 59);
    assert_int_equal(ScalarCountLeadingZero(0), 64);
    assert_int_equal(sbitset0(0x17, 1), 0x15);
    assert_int_equal(sbitset1(1, 63), 0x8000000000000001);
}

int main() {
    RUN_TESTS(cmocka_unit_test(every_pair_in_every_mode), cmocka_unit_test(narrows_in_place),
              cmocka_unit_test(scalars));
}
