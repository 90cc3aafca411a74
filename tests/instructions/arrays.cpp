#include "instructions/arrays.h"

uint64_t seed = 1;

int rounds(int usual) {
    return quick_tests() ? usual / 4 + 1 : usual;
}

int pick(int64_t least, int64_t most) {
    return static_cast<int>(least + random_below(&seed, most - least + 1));
}

Array::Array(Type element, int64_t count)
    : type(element), bytes((std::max<int64_t>(count, 1) * element.bits + 255) / 256 * 32, POISON) {}

Array::Array(const Array &) = default;
Array &Array::operator=(const Array &) = default;
Array::~Array() = default;

uint64_t Array::bits(int64_t index) const {
    uint64_t word = 0;
    std::memcpy(&word, &bytes.at(index * type.bits / 8), (type.bits + 7) / 8);
    return word >> index * type.bits % 8 & UINT64_MAX >> (64 - type.bits);
}

void Array::set_bits(int64_t index, uint64_t word) {
    uint8_t &first = bytes.at(index * type.bits / 8);
    if (type.bits < 8) {
        uint64_t change = (word ^ bits(index)) & ((1U << type.bits) - 1);
        first ^= change << index * type.bits % 8;
    } else {
        std::memcpy(&first, &word, type.bits / 8);
    }
}

Exact Array::operator[](int64_t index) const {
    uint64_t word = bits(index);
    if (type.is_float) {
        return element_get(type.id, &word, 0);
    }
    int unused = type.is_signed ? 64 - type.bits : 0;
    return static_cast<Exact>(static_cast<int64_t>(word << unused) >> unused);
}

void Array::set(int64_t index, Exact value) {
    uint64_t word = 0;
    if (type.is_float) {
        element_set(type.id, &word, 0, static_cast<double>(value));
    } else {
        word = static_cast<uint64_t>(static_cast<int64_t>(value));
    }
    set_bits(index, word);
}

Array array_of(Type type, const std::vector<Exact> &values) {
    Array array(type, static_cast<int64_t>(values.size()));
    for (size_t i = 0; i < values.size(); i++) {
        array.set(static_cast<int64_t>(i), values[i]);
    }
    return array;
}

Array random_bytes(Type type, int64_t count) {
    Array array(type, count);
    for (size_t i = 0; i < array.bytes.size(); i += 8) {
        uint64_t word = random_bits(&seed);
        std::memcpy(&array.bytes[i], &word, 8);
    }
    return array;
}

Array random_values(Type type, int64_t count) {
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

void assert_equal(const char *what, const Array &found, const Array &expected, double ulps) {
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
            fail_msg("%s, type %d: element %ld is %.17g, not %.17g", what, found.type.id, i, got,
                     wanted);
        }
    }
    assert_int_equal(found.size(), expected.size());
}

LocalTensor<uint8_t> Chip::borrow(Array &array) {
    int i = 0;
    while (i < count_ && arrays_[i] != &array) {
        i++;
    }
    if (i == count_) {
        arrays_[count_++] = &array;
        tensors_[i] = local<uint8_t>(pipe_, static_cast<int64_t>(array.bytes.size()));
        std::memcpy(tensors_[i].GetPhyAddr(), array.bytes.data(), array.bytes.size());
    }
    return tensors_[i];
}

void Chip::give_back() {
    for (int i = 0; i < count_; i++) {
        std::memcpy(arrays_[i]->bytes.data(), tensors_[i].GetPhyAddr(), arrays_[i]->bytes.size());
    }
}

void on_chip(const Callable<void(Chip &)> &body) {
    assert_ok(run(1, [&body] {
        Chip chip;
        body(chip);
        chip.give_back();
    }));
}

bool Form::takes(int repeat, int lane) const {
    if (kind == BITS || kind == REGISTER_BITS) {
        return (mask[lane / 64] >> lane % 64 & 1) != 0;
    }
    return (counts() ? repeat * width : 0) + lane < count;
}

int64_t Form::at(Strides strides, Type type, int repeat, int lane) const {
    if (kind == COUNT || type.bits == 1) {
        return repeat * width + lane;
    }
    int per_block = 256 / type.bits;
    return (repeat * strides.repeat + lane / per_block * strides.block) * per_block +
           lane % per_block;
}

void Form::each(const Callable<void(int repeat, int lane)> &visit) const {
    for (int i = 0; i < repeats * width; i++) {
        if (takes(i / width, i % width)) {
            visit(i / width, i % width);
        }
    }
}

int64_t Form::needs(Strides strides, Type type) const {
    int64_t most = 0;
    each([&](int repeat, int lane) { most = std::max(most, at(strides, type, repeat, lane) + 1); });
    return most;
}

Form counting_form(int count, int widest_bits) {
    Form form;
    form.width = 2048 / widest_bits;
    form.count = count;
    form.repeats = (count + form.width - 1) / form.width;
    return form;
}

Form random_form(int widest_bits, Form::Kind first, Form::Kind last) {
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
