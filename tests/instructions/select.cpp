/* Compare, CompareScalar and Select in every form and mode. */
#include "instructions/arrays.h"

static bool holds(CMPMODE mode, Exact a, Exact b) {
    return mode == CMPMODE::LT   ? a < b
           : mode == CMPMODE::GT ? a > b
           : mode == CMPMODE::EQ ? a == b
           : mode == CMPMODE::LE ? a <= b
           : mode == CMPMODE::GE ? a >= b
                                 : a != b;
}

/* Few values, so that many are equal. */
static Array comparable(Type type, int64_t count) {
    const Exact values[] = {0, -0.0L, 1, -1, 300, -300, NAN, INFINITY};
    Array x(type, count);
    for (int64_t i = 0; i < x.size(); i++) {
        x.set(i, values[pick(0, type.is_float ? 7 : 5)]);
    }
    return x;
}

template <typename T> static void compares(void **) {
    Type type = type_of<T>();
    for (int round = 0; round < rounds(120); round++) {
        auto mode = static_cast<CMPMODE>(round / 2 % 6);
        bool scalar = round % 2 != 0;
        Form form = random_form(type.bits);
        Array a = comparable(type, form.needs(form.a, type));
        Array b = comparable(type, form.needs(form.b, type));
        Array bits = random_bytes(BIT, form.needs({}, BIT));
        Array expected = bits;
        form.each([&](int repeat, int lane) {
            expected.set_bits(repeat * form.width + lane,
                              holds(mode, a[form.at(form.a, type, repeat, lane)],
                                    b[scalar ? 0 : form.at(form.b, type, repeat, lane)]));
        });
        on_chip([&](Chip &chip) {
            auto dst = chip.tensor<uint8_t>(bits);
            auto left = chip.tensor<T>(a);
            auto right = chip.tensor<T>(b);
            if (form.kind == Form::COUNT) {
                return scalar ? CompareScalar(dst, left, scalar_of<T>(b), mode, form.count)
                              : Compare(dst, left, right, mode, form.count);
            }
            form.call<T>([&](auto set, auto mask, int repeats) {
                scalar ? CompareScalar<T, uint8_t, set>(dst, left, scalar_of<T>(b), mode, mask,
                                                        repeats, form.unary())
                       : Compare<T, uint8_t, set>(dst, left, right, mode, mask, repeats,
                                                  form.binary());
            });
        });
        assert_equal("Compare", bits, expected);
    }
}

template <typename T> static void selects(void **) {
    Type type = type_of<T>();
    for (int round = 0; round < rounds(120); round++) {
        auto mode = static_cast<SELMODE>(round % 3);
        bool scalar = mode == SELMODE::VSEL_TENSOR_SCALAR_MODE;
        bool reuses = mode == SELMODE::VSEL_CMPMASK_SPR;
        Form form = random_form(type.bits);
        Array a = random_bytes(type, form.needs(form.a, type));
        Array b = random_bytes(type, form.needs(form.b, type));
        Array bits = random_bytes(BIT, reuses ? form.width : form.needs({}, BIT));
        Array found(type, form.needs(form.dst, type));
        Array expected = found;
        form.each([&](int repeat, int lane) {
            expected.set_bits(form.at(form.dst, type, repeat, lane),
                              bits.bits((reuses ? 0 : repeat * form.width) + lane) != 0
                                  ? a.bits(form.at(form.a, type, repeat, lane))
                                  : b.bits(scalar ? 0 : form.at(form.b, type, repeat, lane)));
        });
        on_chip([&](Chip &chip) {
            auto issue = [&](auto other) {
                auto dst = chip.tensor<T>(found);
                auto chooser = chip.tensor<uint16_t>(bits);
                if (form.kind == Form::COUNT) {
                    return Select(dst, chooser, chip.tensor<T>(a), other, mode, form.count);
                }
                form.call<T>([&](auto set, auto mask, int repeats) {
                    Select<T, uint16_t, set>(dst, chooser, chip.tensor<T>(a), other, mode, mask,
                                             repeats, form.binary());
                });
            };
            scalar ? issue(scalar_of<T>(b)) : issue(chip.tensor<T>(b));
        });
        assert_same(found.bytes, expected.bytes);
    }
}

static void operators_compare(void **) {
    Array a = comparable(type_of<half>(), 256);
    Array b = comparable(a.type, 256);
    Array found(BIT, 6 * 256);
    Array expected = found;
    on_chip([&](Chip &chip) {
        auto x = chip.tensor<half>(a);
        auto y = chip.tensor<half>(b);
        auto bits = chip.tensor<uint8_t>(found);
        bits[0] = x < y;
        bits[32] = x > y;
        bits[64] = x == y;
        bits[96] = x <= y;
        bits[128] = x >= y;
        bits[160] = x != y;
    });
    for (int i = 0; i < 6 * 256; i++) {
        expected.set_bits(i, holds(static_cast<CMPMODE>(i / 256), a[i % 256], b[i % 256]));
    }
    assert_equal("operators", found, expected);
}

int main() {
    RUN_TESTS(cmocka_unit_test(compares<float>), cmocka_unit_test(compares<half>),
              cmocka_unit_test(compares<bfloat16_t>), cmocka_unit_test(compares<int16_t>),
              cmocka_unit_test(compares<int32_t>), cmocka_unit_test(selects<float>),
              cmocka_unit_test(selects<half>), cmocka_unit_test(operators_compare));
}
