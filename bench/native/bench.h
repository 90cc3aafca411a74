/* What a library with a C interface gives the benchmark; libraries/native.py is the other side.
 * bench_run does only what a program must repeat for each call. The rest is in bench_create. */
#ifndef UNCANNY_BENCH_BENCH_H
#define UNCANNY_BENCH_BENCH_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The constants of cases.py. A mismatch fails the check of the results. */
#define BENCH_EPSILON 1e-5
#define BENCH_FASTER_GELU_SCALE 1.702

typedef enum { BENCH_F32, BENCH_F16, BENCH_BF16 } bench_type;

typedef struct {
    void *data;
    int64_t shape[2];
    int64_t strides[2]; /* In elements. */
    bench_type type;
} bench_matrix;

typedef struct bench_call bench_call;

/* Starts the library and gives its version, or null on failure. */
const char *bench_start(void);

/* `operands` are x, the other inputs, then the output. Null if the library has no such call. */
bench_call *bench_create(const char *name, const bench_matrix *operands, int count);

const char *bench_describe(const bench_call *call);

/* Makes `count` calls, each finished before the next. Gives 0, or the library's status. */
int bench_run(bench_call *call, int64_t count);

void bench_destroy(bench_call *call);

#ifdef __cplusplus
}
#endif

#endif
