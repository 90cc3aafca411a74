/* The worst error of LayerNorm against float64, on the tests' kinds of hard rows and many more of
 * each, with no weight or bias. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include <aclnnop/aclnn_layer_norm.h>
#include <uncanny/uncanny.h>

#include "norm/rows.h"

enum { ELEMENTS = 1 << 18 };
enum { OUT, MEAN, RSTD, RESULTS };

static const int64_t lengths[] = {2, 3, 7, 24, 25, 100, 768, 4099, 70001, ELEMENTS};
static const double epsilons[] = {1e-5, 0};

static double values[ELEMENTS];
static float input[ELEMENTS], results[RESULTS][ELEMENTS];

static void normalise(aclDataType type, int64_t rows, int64_t length, double eps) {
    const int64_t shape[] = {rows, length};
    const int64_t column[] = {rows, 1};
    aclTensor *x = uncannyBorrowTensor(shape, 2, type, NULL, input);
    aclTensor *y[RESULTS];
    for (int i = 0; i < RESULTS; i++) {
        y[i] = uncannyBorrowTensor(i == OUT ? shape : column, 2, type, NULL, results[i]);
    }
    aclIntArray *axes = aclCreateIntArray(&length, 1);
    uint64_t workspace;
    aclOpExecutor *executor;
    if (aclnnLayerNormGetWorkspaceSize(x, axes, NULL, NULL, eps, y[OUT], y[MEAN], y[RSTD],
                                       &workspace, &executor) != 0 ||
        uncannyRun(executor) != 0) {
        exit(2); /* the library has said why */
    }
    aclDestroyIntArray(axes);
    aclDestroyTensor(x);
    for (int i = 0; i < RESULTS; i++) {
        aclDestroyTensor(y[i]);
    }
}

static void judge(aclDataType type, int result, int64_t index, double exact, double unit,
                  double *worst) {
    double error = ulp_error_at(type, element_get(type, results[result], index), exact, unit);
    worst[result] = fmax(worst[result], error);
}

static void try_rows(aclDataType type, enum row_kind kind, int64_t length, double eps,
                     uint64_t *seed, double *worst) {
    int64_t rows = ELEMENTS / length;
    for (int64_t row = 0; row < rows; row++) {
        row_fill(values + row * length, length, type, kind, seed);
    }
    for (int64_t i = 0; i < rows * length; i++) {
        element_set(type, input, i, values[i]);
        values[i] = element_get(type, input, i);
    }
    normalise(type, rows, length, eps);
    for (int64_t row = 0; row < rows; row++) {
        struct row_moments moments = row_moments(values + row * length, length, eps);
        judge(type, MEAN, row, moments.mean, moments.largest, worst);
        judge(type, RSTD, row, moments.rstd, 0, worst);
        for (int64_t i = row * length; i < (row + 1) * length; i++) {
            judge(type, OUT, i, row_normalised(&moments, values[i]), 1, worst);
        }
    }
}

static bool sweep(const char *name, aclDataType type) {
    double worst[RESULTS] = {0};
    uint64_t seed = 1;
    for (int kind = 0; kind < ROW_FINITE_KINDS; kind++) {
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
            try_rows(type, kind, lengths[i], epsilons[i % 2], &seed, worst);
        }
    }
    bool within = fmax(worst[OUT], fmax(worst[MEAN], worst[RSTD])) <= ulp_bound(type);
    printf("%-4s  %6.2f  %6.2f  %6.2f%s\n", name, worst[OUT], worst[MEAN], worst[RSTD],
           within ? "" : "  OUT OF BOUNDS");
    return within;
}

int main(void) {
    const char *wanted = getenv("UNCANNY_ISA");
    const char *isa = NULL;
    if (uncannyGetSetting("isa", &isa) != 0) {
        return 2;
    }
    if (wanted && strcasecmp(wanted, isa) != 0) {
        printf("skipped: this machine lacks %s\n", wanted);
        return 0;
    }
    printf("\nLayerNorm on %s: the worst error in ULP\n", isa);
    printf("%-4s  %6s  %6s  %6s\n", "", "out", "mean", "rstd");
    bool within = sweep("f32", ACL_FLOAT);
    within &= sweep("f16", ACL_FLOAT16);
    within &= sweep("bf16", ACL_BF16);
    return within ? 0 : 1;
}
