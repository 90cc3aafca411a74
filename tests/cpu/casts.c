/* Conversions between f32, f16, bf16, i32 and i64, through the C functions under ATB's cast. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <uncanny/atb_core.h>

#include "cpu/activation.h"

enum { ELEWISE_CAST = 1 };

static const aclDataType types[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_INT32, ACL_INT64};

static bool is_integer(aclDataType type) {
    return type == ACL_INT32 || type == ACL_INT64;
}

static struct uncannyAtbTensor device_tensor(aclDataType type, const void *host, int64_t count) {
    size_t bytes = count * aclDataTypeSize(type);
    return (struct uncannyAtbTensor){.desc = {type, ACL_FORMAT_ND, {count}, 1},
                                     .deviceData = device_new(host, bytes),
                                     .dataSize = bytes};
}

static void cast(aclDataType to, void *y, aclDataType from, const void *x, int64_t count) {
    static char context, operation; /* known only by their addresses */
    assert_ok(uncannyAtbAddContext(&context, &context));
    assert_ok(uncannyAtbSetStreams(&context, &test_stream, 1, true));
    uncannyAtbAddOperation(&operation);
    struct uncannyAtbElewise param = {.elewiseType = ELEWISE_CAST, .outTensorType = to};
    assert_ok(uncannyAtbCreate(&operation, UNCANNY_ATB_ELEWISE, &param, &operation));
    struct uncannyAtbTensor in = device_tensor(from, x, count);
    struct uncannyAtbTensor out = device_tensor(to, NULL, count);
    struct uncannyAtbPack pack = {&in, &out, 1, 1};
    uint64_t size = 0;
    assert_ok(uncannyAtbSetup(&operation, &pack, &size, &context));
    assert_ok(uncannyAtbExecute(&operation, &pack, NULL, size, &context));
    assert_ok(aclrtSynchronizeStream(test_stream));
    device_read(y, out.deviceData, out.dataSize);
    assert_ok(aclrtFree(in.deviceData));
    assert_ok(aclrtFree(out.deviceData));
    uncannyAtbRemove(&operation);
    uncannyAtbRemove(&context);
}

/* A long double holds any of them exactly. */
static long double value_of(aclDataType type, const void *array, int64_t index) {
    return type == ACL_INT32   ? ((const int32_t *)array)[index]
           : type == ACL_INT64 ? (long double)((const int64_t *)array)[index]
                               : element_get(type, array, index);
}

static long double exact_cast(aclDataType to, aclDataType from, long double x) {
    if (to == ACL_INT32 && from == ACL_INT64) {
        return (int32_t)(uint32_t)(int64_t)x;
    }
    if (is_integer(to)) {
        long double limit = to == ACL_INT32 ? 0x1p31L : 0x1p63L;
        return isnan(x)     ? 0
               : x >= limit ? limit - 1
               : x < -limit ? -limit
                            : (long double)(int64_t)x;
    }
    if (!is_integer(from)) {
        return round_to(to, (double)x);
    }
    /* Rounding to double may carry up to a power of two, where a coarser step gives the same. */
    long double step = ulp_at(to, (double)x);
    return round_to(to, (double)(rintl(x / step) * step));
}

/* Every 16-bit pattern; or values of every size, most of them on or beside a tie of some type. */
static void fill_hard(uint64_t *seed, aclDataType type, void *array, int64_t count) {
    size_t size = aclDataTypeSize(type);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = random_bits(seed) >> (is_integer(type) ? random_below(seed, 64) : 0);
        int cut = (int)random_below(seed, 8 * (int64_t)size);
        bits = (bits >> cut << cut) + (uint64_t)(random_below(seed, 3) - 1);
        bits = size == 2 ? (uint64_t)i * 40503 : random_below(seed, 2) ? -bits : bits;
        memcpy((char *)array + i * size, &bits, size);
    }
}

static void every_pair_of_types(void **state) {
    (void)state;
    const int64_t count = (quick_tests() ? 1 << 11 : 1 << 16) + 21;
    uint64_t seed = 1;
    void *x = poisoned(count * sizeof(int64_t));
    void *y = poisoned(count * sizeof(int64_t));
    for (int pair = 0; pair < COUNT_OF(types) * COUNT_OF(types); pair++) {
        aclDataType from = types[pair / COUNT_OF(types)];
        aclDataType to = types[pair % COUNT_OF(types)];
        fill_hard(&seed, from, x, count);
        cast(to, y, from, x, count);
        for (int64_t i = 0; i < count; i++) {
            long double found = value_of(to, y, i);
            long double exact = exact_cast(to, from, value_of(from, x, i));
            if (isnan(exact) ? !isnan(found)
                             : found != exact || !signbit(found) != !signbit(exact)) {
                fail_msg("%La of type %d as type %d is %La, not %La", value_of(from, x, i), from,
                         to, found, exact);
            }
        }
    }
    free(x);
    free(y);
}

static void ties_overflow_and_nan(void **state) {
    (void)state;
    const uint32_t bits[] = {0x3F808000, 0x3F818000, 0x3F808001,
                             0x7F7FFFFF, 0x7F800001, 0x7FFFFFFF};
    uint16_t y[COUNT_OF(bits)];
    cast(ACL_BF16, y, ACL_FLOAT, bits, COUNT_OF(bits));
    const uint16_t bf16[] = {0x3F80, 0x3F82, 0x3F81, 0x7F80};
    assert_memory_equal(y, bf16, sizeof bf16);
    assert_true(isnan(element_get(ACL_BF16, y, 4)) && isnan(element_get(ACL_BF16, y, 5)));

    const float values[] = {65519, 65520, 0x1p-25F, 0x1.8p-25F};
    cast(ACL_FLOAT16, y, ACL_FLOAT, values, COUNT_OF(values));
    const uint16_t f16[] = {0x7BFF, 0x7C00, 0x0000, 0x0001};
    assert_memory_equal(y, f16, sizeof f16);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_pair_of_types),
                                       cmocka_unit_test(ties_overflow_and_nan)};
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
