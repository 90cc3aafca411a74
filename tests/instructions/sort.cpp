/* Sorting and merging, against std::stable_sort. */
#include "instructions/arrays.h"

struct Record {
    Exact score;
    uint32_t index;
};

static std::vector<Record> random_records(int count) {
    const Exact special[] = {NAN, INFINITY, -HUGE_VALL, -0.0L};
    std::vector<Record> records;
    records.reserve(count);
    for (int i = 0; i < count; i++) {
        records.push_back({pick(0, 9) == 0 ? special[pick(0, 3)] : pick(-40, 40) / 4.0,
                           static_cast<uint32_t>(random_bits(&seed))});
    }
    return records;
}

static void sort_range(std::vector<Record> &records, size_t first, size_t count) {
    std::stable_sort(records.data() + first, records.data() + first + count,
                     [](const Record &a, const Record &b) {
                         return a.score > b.score || (std::isnan(a.score) && !std::isnan(b.score));
                     });
}

/* The records as the chip holds them. */
static Array packed(Type type, const std::vector<Record> &records) {
    Array words(type_of<uint64_t>(), static_cast<int64_t>(records.size()));
    int64_t i = 0;
    for (const Record &record : records) {
        words.set_bits(i++, array_of(type, {record.score}).bits(0) | uint64_t{record.index} << 32);
    }
    return words;
}

static std::pair<Array, Array> columns(Type type, const std::vector<Record> &records) {
    std::vector<Exact> scores;
    std::vector<Exact> indices;
    for (const Record &record : records) {
        scores.push_back(record.score);
        indices.push_back(record.index);
    }
    return {array_of(type, scores), array_of(type_of<uint32_t>(), indices)};
}

template <typename T> static void sorts_and_extracts(void **) {
    for (int round = 0; round < 18; round++) {
        int repeats = pick(1, 11);
        int form = round % 3;
        std::vector<Record> records = random_records(32 * repeats);
        auto found = columns(type_of<T>(), records);
        Array sorted(type_of<uint64_t>(), 32 * repeats);
        on_chip([&](Chip &chip) {
            auto dst = chip.tensor<T>(sorted);
            auto scores = chip.tensor<T>(found.first);
            auto indices = chip.tensor<uint32_t>(found.second);
            LocalTensor<T> prepared;
            Concat(prepared, scores, {}, 2 * repeats);
            form == 0   ? Sort32(dst, scores, indices, repeats)
            : form == 1 ? Sort<T, false>(dst, prepared, indices, {}, repeats)
                        : Sort<T, true>(dst, prepared, indices, {}, repeats);
            Extract(scores, indices, dst, repeats);
        });
        size_t length = form == 2 ? records.size() : 32;
        for (size_t first = 0; first < records.size(); first += length) {
            sort_range(records, first, length);
        }
        assert_same(sorted.bytes, packed(type_of<T>(), records).bytes);
        assert_same(found.first.bytes, columns(type_of<T>(), records).first.bytes);
        assert_same(found.second.bytes, columns(type_of<T>(), records).second.bytes);
    }
}

template <typename T> static void merges(void **) {
    for (int round = 0; round < rounds(40); round++) {
        bool stops = round % 2 != 0;
        int lists = pick(2, 4);
        auto repeats = static_cast<uint16_t>(stops || lists < 4 ? 1 : pick(1, 3));
        uint16_t lengths[4] = {};
        uint32_t starts[5] = {};
        for (int i = 0; i < 4; i++) {
            lengths[i] = pick(stops ? 1 : 0, 50);
            starts[i + 1] = starts[i] + (i < lists ? lengths[i] : 0);
        }
        uint32_t total = starts[4];
        std::vector<Record> records = random_records(static_cast<int>(repeats * total));
        for (int i = 0; i < 4 * repeats; i++) {
            sort_range(records, i / 4 * total + starts[i % 4], starts[i % 4 + 1] - starts[i % 4]);
        }
        for (uint32_t i = 0; i < records.size(); i++) {
            records[i].index = std::upper_bound(starts, starts + 5, i % total) - starts - 1;
        }
        Array src = packed(type_of<T>(), records);
        for (int repeat = 0; repeat < repeats; repeat++) {
            sort_range(records, repeat * total, total);
        }
        std::vector<uint16_t> expected(4);
        for (uint32_t i = 0; i < total; i++) {
            if (++expected[records[i].index] == lengths[records[i].index] && stops) {
                records.resize(i + 1);
                break;
            }
        }

        Array found(src.type, static_cast<int64_t>(records.size()));
        std::vector<uint16_t> taken(4, 99);
        on_chip([&](Chip &chip) {
            auto list = [&](int i) { return chip.tensor<T>(src)[starts[i] * 8 / sizeof(T)]; };
            MrgSort4Info info(lengths, stops, (1 << lists) - 1, repeats);
            MrgSort<T>(chip.tensor<T>(found), {list(0), list(1), list(2), list(3)}, info);
            GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
        });
        assert_same(found.bytes, packed(type_of<T>(), records).bytes);
        assert_same(taken, expected);
    }
}

int main() {
    RUN_TESTS(cmocka_unit_test(sorts_and_extracts<float>),
              cmocka_unit_test(sorts_and_extracts<half>), cmocka_unit_test(merges<float>),
              cmocka_unit_test(merges<half>));
}
