/* The 16-bit floats against the float64 reference, and the scalar helpers. */
#include <algorithm>
#include <cmath>

#include "harness.h"
#include "support/reference.h"

using namespace AscendC;

static_assert(std::is_trivial_v<half> && sizeof(half) == 2);
static_assert(std::is_trivial_v<bfloat16_t> && sizeof(bfloat16_t) == 2);

namespace tik2 {
static_assert(IsSameType<half, half>::value && !IsSameType<half, uint16_t>::value);
}

/* Constant expressions take another path through the conversions. */
static_assert(half(65519).bits == 0x7bff && half(65520).bits == 0x7c00 &&
              half(-0.0).bits == 0x8000);
static_assert(half(0x1p-25).bits == 0 && half(0x1.8p-25).bits == 1 && half(0x1p-24) == 0x1p-24F);
static_assert(bfloat16_t(1.00390625).bits == 0x3f80 && bfloat16_t(1.01171875).bits == 0x3f82);
static_assert(half(2048) + half(1) == 2048 && half(2048) + 1 == 2049 && -bfloat16_t(half(3)) == -3);

template <typename T> static void conversions_round_once_to_nearest_even(void **) {
    auto type = static_cast<aclDataType>(uncanny::typeOf<T>());
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const uint16_t pair[] = {static_cast<uint16_t>(bits), static_cast<uint16_t>(bits + 1)};
        double value = element_get(type, pair, 0), next = element_get(type, pair, 1);
        float widened = uncanny::bitCast<T>(pair[0]);
        if (std::isnan(value)) {
            assert_true(std::isnan(widened) && std::isnan(static_cast<float>(T(value))));
            continue;
        }
        assert_true(widened == value && T(value).bits == bits);
        if (std::isfinite(next) && std::isfinite(value)) {
            double middle = (value + next) / 2;
            assert_int_equal(T(middle).bits, bits + bits % 2);
            assert_int_equal(T(std::nextafter(middle, value)).bits, bits);
            assert_int_equal(T(std::nextafter(middle, next)).bits, bits + 1);
        }
    }
    assert_true(std::isinf(static_cast<float>(T(1e300))) && T(1e-300).bits == 0);
}

template <typename T> static void arithmetic_rounds_to_the_type(void **) {
    auto type = static_cast<aclDataType>(uncanny::typeOf<T>());
    uint64_t seed = 4;
    for (int round = 0; round < 10000; round++) {
        T a = static_cast<double>(random_below(&seed, 20001) - 10000) / 77;
        T b = static_cast<double>(random_below(&seed, 20000) + 1) / 313;
        double x = a, y = b;
        assert_true(a + b == round_to(type, x + y) && a - b == round_to(type, x - y));
        assert_true(a * b == round_to(type, x * y) && (a /= b) == round_to(type, x / y));
    }
}

static void helpers_keep_fractions_and_width(void **) {
    assert_true(abs(-1.5F) == 1.5F && abs(half(-0.5)) == 0.5F && sqrt(2.25F) == 1.5F);
    assert_true(min(1.5F, 2) == 1.5F && max(INT64_C(1) << 40, 1) == INT64_C(1) << 40);
    static_assert(std::is_same_v<decltype(min(half(1), half(2))), half>);
    static_assert(AlignUp(33, 32) == 64 && AlignUp(64U, 32L) == 64 && AlignUp(0, 8) == 0);
    static_assert(Ceil(33, 32) == 2 && DivCeil(64, 32) == 2 && AscendCUtils::GetBitSize(2) == 16);
    assert_true(__hmax(NAN, 0) == 0 && __hmax(-1, NAN) == -1 && __hmin(1, 2) == 1);
    assert_stops(run(1, [] { AT(DivCeil(1, GetBlockIdx())); }), FAULT, "divisor is 0");
    assert_stops(run(1, [] { AT(AlignUp(GetBlockNum() << 32, 8)); }), FAULT, "4294967296");
}

/* A kernel's own helpers, which are as visible as ours here. */
constexpr int64_t Ceil(int64_t, int64_t) {
    return -1;
}
template <typename A, typename B> constexpr int max(A *, B) {
    return -1;
}
template <typename T> constexpr T DivCeil(T, char) {
    return -1;
}

static void other_definitions_win(void **) {
    using namespace std;
    assert_true(Ceil(1, 2U) == -1 && DivCeil(1, 'a') == -1 && max("", 1) == -1);
    const int one = 1, two = 2;
    assert_ptr_equal(&min(one, two), &one);
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(conversions_round_once_to_nearest_even<half>),
        cmocka_unit_test(conversions_round_once_to_nearest_even<bfloat16_t>),
        cmocka_unit_test(arithmetic_rounds_to_the_type<half>),
        cmocka_unit_test(arithmetic_rounds_to_the_type<bfloat16_t>),
        cmocka_unit_test(helpers_keep_fractions_and_width),
        cmocka_unit_test(other_definitions_win),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
