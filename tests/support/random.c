#include "support/random.h"

/* The SplitMix64 generator. */
uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

int64_t random_below(uint64_t *state, int64_t bound) {
    return (int64_t)(random_bits(state) % (uint64_t)bound);
}
