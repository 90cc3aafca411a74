/* Random numbers that are the same on every machine. They need no test library. */
#ifndef TEST_SUPPORT_RANDOM_H
#define TEST_SUPPORT_RANDOM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A seeded stream of random numbers: 64 bits, and a whole number in [0, bound). */
uint64_t random_bits(uint64_t *state);
int64_t random_below(uint64_t *state, int64_t bound);

#ifdef __cplusplus
}
#endif

#endif
