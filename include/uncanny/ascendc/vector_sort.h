/* Sorting, as on an Atlas A2. A record is 8 bytes: a score, and a uint32_t index in the last four.
 * Lists descend, and equal scores keep their order. */
#ifndef UNCANNY_ASCENDC_VECTOR_SORT_H
#define UNCANNY_ASCENDC_VECTOR_SORT_H

#include "vector_base.h"

namespace uncanny {

template <typename T> inline constexpr bool isScore = isOneOf<T, half, float>;

} // namespace uncanny

namespace AscendC {

/* Each repeat sorts 32 scores by themselves. */
template <typename T>
void Sort32(const LocalTensor<T> &records, const LocalTensor<T> &scores,
            const LocalTensor<uint32_t> &indices, int64_t repeats,
            const uncanny::Call &call = uncanny::Call("Sort32")) {
    UNCANNY_TAKES(Sort32, isScore, T);
    uncanny::compute(
        call, UNCANNY_SORT, false, uncanny::repeated(repeats),
        {uncanny::operand(records), uncanny::operand(scores), uncanny::operand(indices)});
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T> &records, const LocalTensor<T> &scores,
          const LocalTensor<uint32_t> &indices, const LocalTensor<T> & /* scratch */,
          int64_t repeats, const uncanny::Call &call = uncanny::Call("Sort")) {
    UNCANNY_TAKES(Sort, isScore, T);
    uncanny::compute(
        call, UNCANNY_SORT, isFullSort, uncanny::repeated(repeats),
        {uncanny::operand(records), uncanny::operand(scores), uncanny::operand(indices)});
}

/* Prepares scores for Sort, which on this chip takes them as they are. */
template <typename T>
void Concat(LocalTensor<T> &prepared, const LocalTensor<T> &scores,
            const LocalTensor<T> & /* scratch */, int64_t /* repeats */) {
    UNCANNY_TAKES(Concat, isScore, T);
    prepared = scores;
}

template <typename T>
void Extract(const LocalTensor<T> &scores, const LocalTensor<uint32_t> &indices,
             const LocalTensor<T> &records, int64_t repeats,
             const uncanny::Call &call = uncanny::Call("Extract")) {
    UNCANNY_TAKES(Extract, isScore, T);
    uncanny::compute(
        call, UNCANNY_EXTRACT, 0, uncanny::repeated(repeats),
        {uncanny::operand(records), uncanny::operand(scores), uncanny::operand(indices)});
}

template <typename T> struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T> &first, const LocalTensor<T> &second,
                   const LocalTensor<T> &third, const LocalTensor<T> &fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
    constexpr MrgSort4Info() = default;
    constexpr MrgSort4Info(const uint16_t lengths[4], bool stopsEarly, uint16_t valid,
                           uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsEarly), validBit(valid), repeatTimes(repeats) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;
};

template <typename T>
void MrgSort(const LocalTensor<T> &dst, const MrgSortSrcList<T> &lists, const MrgSort4Info &info,
             const uncanny::Call &call = uncanny::Call("MrgSort")) {
    UNCANNY_TAKES(MrgSort, isScore, T);
    const uint16_t *lengths = info.elementLengths;
    uncanny::compute(
        call, UNCANNY_MERGE, info.ifExhaustedSuspension, uncanny::repeated(info.repeatTimes),
        {uncanny::operand(dst), uncanny::operand(lists.src1), uncanny::operand(lists.src2),
         uncanny::operand(lists.src3), uncanny::operand(lists.src4), uncanny::figure(lengths[0]),
         uncanny::figure(lengths[1]), uncanny::figure(lengths[2]), uncanny::figure(lengths[3]),
         uncanny::figure(info.validBit)});
}

inline void GetMrgSortResult(uint16_t &first, uint16_t &second, uint16_t &third, uint16_t &fourth,
                             const uncanny::Call &call = uncanny::Call("GetMrgSortResult")) {
    uint64_t taken =
        uncanny::compute(call, UNCANNY_MERGED, 0, uncanny::repeated(0), {uncanny::figure(0)});
    first = static_cast<uint16_t>(taken);
    second = static_cast<uint16_t>(taken >> 16);
    third = static_cast<uint16_t>(taken >> 32);
    fourth = static_cast<uint16_t>(taken >> 48);
}

} // namespace AscendC

#endif
