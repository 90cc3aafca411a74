/* Gathering, broadcasting and unpadding, bit for bit. */
#include "instructions/arrays.h"

template <typename T> static void gathers(void **) {
    Type type = type_of<T>();
    for (int round = 0; round < rounds(40); round++) {
        Form form = random_form(type.bits, Form::COUNT, Form::BITS);
        form.dst.block = 1;
        Array src = random_bytes(type, 320);
        /* Lanes that take no part keep an offset that is far outside. */
        Array offsets(type_of<uint32_t>(), form.needs({}, BIT));
        Array found(type, form.needs(form.dst, type));
        Array expected = found;
        int base = pick(0, 19);
        form.each([&](int repeat, int lane) {
            int index = pick(0, 319 - base);
            offsets.set_bits(repeat * form.width + lane, index * sizeof(T));
            expected.set_bits(form.at(form.dst, type, repeat, lane), src.bits(base + index));
        });
        on_chip([&](Chip &chip) {
            auto issue = [&](auto... lanes) {
                Gather(chip.tensor<T>(found), chip.tensor<T>(src), chip.tensor<uint32_t>(offsets),
                       base * sizeof(T), lanes...);
            };
            form.kind == Form::COUNT   ? issue(form.count)
            : form.kind == Form::FIRST ? issue(form.count, form.repeats, form.dst.repeat)
                                       : issue(form.mask, form.repeats, form.dst.repeat);
        });
        assert_equal("Gather", found, expected);
    }
}

static bool built_in_keeps(int pattern, int i) {
    return pattern == 7 || (pattern <= 2 ? i % 2 == pattern - 1 : i % 4 == pattern - 3);
}

template <typename T> static void gathers_by_mask(void **) {
    Type type = type_of<T>();
    for (int round = 0; round < 64; round++) {
        int pattern = round % 8; /* 0 stands for a tensor of bits */
        bool counts = pick(0, 1) != 0;
        Form form;
        form.kind = Form::FIRST;
        form.width = form.count = counts ? pick(1, 400) : 2048 / type.bits;
        form.repeats = pick(0, 4);
        form.a = {pick(0, 2), pick(0, 12)};
        GatherMaskParams strides(form.a.block, form.repeats, form.a.repeat, pick(0, 2));
        Array src = random_bytes(type, form.needs(form.a, type));
        Array bits =
            random_bytes(BIT, (form.repeats - 1) * strides.src1RepeatStride * 256 + form.count);
        std::vector<Exact> kept;
        form.each([&](int repeat, int i) {
            if (pattern != 0 ? built_in_keeps(pattern, i)
                             : bits.bits(repeat * strides.src1RepeatStride * 256 + i) != 0) {
                kept.push_back(src[form.at(form.a, type, repeat, i)]);
            }
        });
        Array found(type, static_cast<int64_t>(kept.size()));
        uint64_t number = 99;
        on_chip([&](Chip &chip) {
            auto issue = [&](auto chooser) {
                GatherMask(chip.tensor<T>(found), chip.tensor<T>(src), chooser, counts,
                           counts ? form.count : 0, strides, number);
            };
            pattern != 0 ? issue(pattern) : issue(chip.tensor<T>(bits));
        });
        assert_int_equal(number, kept.size());
        assert_equal("GatherMask", found, array_of(type, kept));
    }
}

template <typename T> static void broadcasts_blocks(void **) {
    Type type = type_of<T>();
    for (int round = 0; round < 20; round++) {
        Form form = random_form(type.bits, Form::FIRST, Form::FIRST);
        form.count = form.width;
        Array src = random_bytes(type, 8 * form.repeats);
        Array found(type, form.needs(form.dst, type));
        Array expected = found;
        form.each([&](int repeat, int lane) {
            expected.set_bits(form.at(form.dst, type, repeat, lane),
                              src.bits(8 * repeat + 8 * lane / form.width));
        });
        on_chip([&](Chip &chip) {
            Brcb(chip.tensor<T>(found), chip.tensor<T>(src), form.repeats,
                 {form.dst.block, form.dst.repeat});
        });
        assert_equal("Brcb", found, expected);
    }
}

template <typename T> static void broadcasts(void **) {
    for (int round = 0; round < rounds(24); round++) {
        int form = round % 3;
        const uint32_t to[] = {form == 2 ? 1U : pick(1, 9), static_cast<uint32_t>(pick(1, 70))};
        const uint32_t from[] = {form == 1 ? to[0] : 1, form == 0 ? to[1] : 1};
        Array src = random_bytes(type_of<T>(), from[0] * from[1]);
        Array found(src.type, to[0] * to[1]);
        Array expected = found;
        for (uint32_t i = 0; i < to[0] * to[1]; i++) {
            expected.set_bits(i, src.bits(form == 0 ? i % to[1] : i / to[1]));
        }
        on_chip([&](Chip &chip) {
            auto dst = chip.tensor<T>(found);
            auto x = chip.tensor<T>(src);
            form == 0   ? BroadCast<T, 2, 0>(dst, x, to, from)
            : form == 1 ? Broadcast<T, 2, 1, false>(dst, x, to, from, LocalTensor<uint8_t>())
                        : BroadCast<T, 1, 0>(dst, x, to + 1, from + 1);
        });
        assert_equal("BroadCast", found, expected);
    }
}

template <typename T> static void unpads(void **) {
    Array src = random_bytes(type_of<T>(), 5 * 32);
    Array found(src.type, 5 * 25);
    Array expected = found;
    for (int i = 0; i < 5 * 25; i++) {
        expected.set_bits(i, src.bits(i / 25 * 32 + 2 + i % 25));
    }
    on_chip([&](Chip &chip) {
        UnPad(chip.tensor<T>(found), chip.tensor<T>(src), {2, 5}, {5, 32});
    });
    assert_equal("UnPad", found, expected);
}

int main() {
    RUN_TESTS(cmocka_unit_test(gathers<uint16_t>), cmocka_unit_test(gathers<uint32_t>),
              cmocka_unit_test(gathers_by_mask<uint16_t>),
              cmocka_unit_test(gathers_by_mask<uint32_t>),
              cmocka_unit_test(broadcasts_blocks<uint16_t>),
              cmocka_unit_test(broadcasts_blocks<uint32_t>), cmocka_unit_test(broadcasts<uint8_t>),
              cmocka_unit_test(broadcasts<uint16_t>), cmocka_unit_test(broadcasts<uint32_t>),
              cmocka_unit_test(unpads<uint16_t>), cmocka_unit_test(unpads<uint32_t>));
}
