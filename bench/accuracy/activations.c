/* The worst error of each unary function and activation against float64: over every input for the
 * unary ones, and over random inputs for SwiGLU and its gradient. With an argument N, one batch in
 * N is tried; with names after it, only those unary functions. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <acl/acl.h>
#include <aclnnop/aclnn_cos.h>
#include <aclnnop/aclnn_elu.h>
#include <aclnnop/aclnn_exp.h>
#include <aclnnop/aclnn_fast_gelu.h>
#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_hardsigmoid.h>
#include <aclnnop/aclnn_hardswish.h>
#include <aclnnop/aclnn_log.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_sigmoid.h>
#include <aclnnop/aclnn_silu.h>
#include <aclnnop/aclnn_sin.h>
#include <aclnnop/aclnn_softplus.h>
#include <aclnnop/aclnn_sqrt.h>
#include <aclnnop/aclnn_swi_glu.h>
#include <aclnnop/aclnn_swi_glu_grad.h>
#include <aclnnop/aclnn_tanh.h>
#include <uncanny/uncanny.h>

#include "support/reference.h"

enum { BATCH = 1 << 16, BLOCK = 256, SWIGLU_BATCHES = 256 };

/* In ULP: how far the screen below may be off, and so how far a worst error may be understated. */
static const double slack = 0.002;

static const aclDataType types[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

typedef aclnnStatus planner(const aclTensor *x, aclTensor *y, uint64_t *size,
                            aclOpExecutor **executor);

static aclnnStatus plan_gelu_erf(const aclTensor *x, aclTensor *y, uint64_t *size,
                                 aclOpExecutor **executor) {
    return aclnnGeluV2GetWorkspaceSize(x, 0, y, size, executor);
}

static aclnnStatus plan_gelu_tanh(const aclTensor *x, aclTensor *y, uint64_t *size,
                                  aclOpExecutor **executor) {
    return aclnnGeluV2GetWorkspaceSize(x, 1, y, size, executor);
}

static double reference_silu(double x) {
    return reference_swish(x, 1);
}

static aclnnStatus plan_elu(const aclTensor *x, aclTensor *y, uint64_t *size,
                            aclOpExecutor **executor) {
    aclScalar *one = aclCreateScalar(&(float){1}, ACL_FLOAT);
    aclnnStatus status = aclnnEluGetWorkspaceSize(x, one, one, one, y, size, executor);
    aclDestroyScalar(one);
    return status;
}

static aclnnStatus plan_softplus(const aclTensor *x, aclTensor *y, uint64_t *size,
                                 aclOpExecutor **executor) {
    aclScalar *beta = aclCreateScalar(&(float){1}, ACL_FLOAT);
    aclScalar *threshold = aclCreateScalar(&(float){20}, ACL_FLOAT);
    aclnnStatus status = aclnnSoftplusGetWorkspaceSize(x, beta, threshold, y, size, executor);
    aclDestroyScalar(beta);
    aclDestroyScalar(threshold);
    return status;
}

static double reference_elu(double x) {
    return x > 0 ? x : expm1(x);
}

static double reference_softplus(double x) {
    return x > 20 ? x : log1p(exp(x));
}

static double reference_hardsigmoid(double x) {
    return x <= -3 ? 0 : x >= 3 ? 1 : (x + 3) / 6;
}

static double reference_hardswish(double x) {
    return x <= -3 ? -0.0 : x * reference_hardsigmoid(x);
}

static const struct unary {
    const char *name;
    planner *plan;
    double (*exact)(double x);
} unaries[] = {
    {"ReLU", aclnnReluGetWorkspaceSize, reference_relu},
    {"Sigmoid", aclnnSigmoidGetWorkspaceSize, reference_sigmoid},
    {"Log", aclnnLogGetWorkspaceSize, reference_log},
    {"GELU, erf", plan_gelu_erf, reference_gelu_erf},
    {"GELU, tanh", plan_gelu_tanh, reference_gelu_tanh},
    {"FastGelu", aclnnFastGeluGetWorkspaceSize, reference_fast_gelu},
    {"Swish", aclnnSiluGetWorkspaceSize, reference_silu},
    {"Exp", aclnnExpGetWorkspaceSize, exp},
    {"Sin", aclnnSinGetWorkspaceSize, sin},
    {"Cos", aclnnCosGetWorkspaceSize, cos},
    {"Tanh", aclnnTanhGetWorkspaceSize, tanh},
    {"Sqrt", aclnnSqrtGetWorkspaceSize, sqrt},
    {"Hardsigmoid", aclnnHardsigmoidGetWorkspaceSize, reference_hardsigmoid},
    {"Hardswish", aclnnHardswishGetWorkspaceSize, reference_hardswish},
    {"ELU", plan_elu, reference_elu},
    {"Softplus", plan_softplus, reference_softplus},
};

struct worst {
    double error, input;
};

static void note(struct worst *worst, double error, double input) {
    if (error > worst->error) {
        *worst = (struct worst){error, input};
    }
}

static aclTensor *borrow(aclDataType type, void *data, int64_t count) {
    return uncannyBorrowTensor(&count, 1, type, NULL, data);
}

/* The library has said why on stderr. */
static void require(int status) {
    if (status != 0) {
        exit(2);
    }
}

/* Applies the function to BATCH inputs, whose bits are `first` and every `step`-th after. */
static void apply(const struct unary *unary, aclDataType type, void *x, void *y, uint32_t first,
                  uint32_t step) {
    for (uint32_t i = 0; i < BATCH; i++) {
        uint32_t bits = first + i * step;
        if (type == ACL_FLOAT) {
            memcpy((float *)x + i, &bits, sizeof bits);
        } else {
            ((uint16_t *)x)[i] = (uint16_t)bits;
        }
    }
    aclTensor *input = borrow(type, x, BATCH);
    aclTensor *output = borrow(type, y, BATCH);
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    require(unary->plan(input, output, &size, &executor));
    require(uncannyRun(executor));
    aclDestroyTensor(input);
    aclDestroyTensor(output);
}

static void judge_each(const struct unary *unary, aclDataType type, const void *x, const void *y,
                       int count, struct worst *worst) {
    for (int i = 0; i < count; i++) {
        double input = element_get(type, x, i);
        note(worst, ulp_error(type, element_get(type, y, i), unary->exact(input)), input);
    }
}

/* Whether a block of consecutive floats is sure to hold no new worst. Across so few a cubic through
 * four exact values is as good as the reference, which a fifth confirms, and far quicker. */
static bool passes_screen(const struct unary *unary, const float *x, const float *y, double worst) {
    double first = unary->exact(x[0]);
    double last = unary->exact(x[BLOCK - 1]);
    if (isnan(first) && isnan(last)) {
        int numbers = 0;
        for (int i = 0; i < BLOCK; i++) {
            numbers += !isnan(y[i]);
        }
        return numbers == 0;
    }
    /* Newton's divided differences on the nodes 0, 64, 192 and 255. */
    double second = unary->exact(x[64]);
    double third = unary->exact(x[192]);
    double slope = (second - first) / 64;
    double middle_slope = (third - second) / 128;
    double bend = (middle_slope - slope) / 192;
    double twist = (((last - third) / 63 - middle_slope) / 191 - bend) / 255;
    double ulp =
        ulp_at(ACL_FLOAT, fmin(fmin(fabs(first), fabs(last)), fmin(fabs(second), fabs(third))));
    double halfway = first + 128 * (slope + 64 * (bend - 64 * twist));
    if (!(fabs(halfway - unary->exact(x[128])) <= slack / 4 * ulp)) {
        return false;
    }
    double allowed = worst > 0 ? (worst + slack / 2) * ulp : 0;
    /* Flags in an array, since GCC does not vectorise a count of comparisons of doubles. */
    float beyond[BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        double at = i;
        double cubic = first + at * (slope + (at - 64) * (bend + (at - 192) * twist));
        beyond[i] = (float)(fabs(y[i] - cubic) <= allowed ? 0.0 : 1.0);
    }
    static const float none[BLOCK];
    return memcmp((const void *)beyond, (const void *)none, sizeof none) == 0;
}

static struct worst sweep_unary(const struct unary *unary, aclDataType type, int every) {
    static float x[BATCH], y[BATCH];
    struct worst worst = {0};
    /* All of a 16-bit type. In f32, a sample that gives the screen a worst to start from. */
    apply(unary, type, x, y, 0, type == ACL_FLOAT ? BATCH + 1 : 1);
    judge_each(unary, type, x, y, BATCH, &worst);
    for (int64_t first = 0; type == ACL_FLOAT && first <= UINT32_MAX;
         first += (int64_t)every * BATCH) {
        apply(unary, type, x, y, (uint32_t)first, 1);
        for (int i = 0; i < BATCH; i += BLOCK) {
            if (!passes_screen(unary, x + i, y + i, worst.error)) {
                judge_each(unary, type, x + i, y + i, BLOCK, &worst);
            }
        }
    }
    return worst;
}

/* Uniform in [-reach, reach); with a reach of 0, any finite value. */
static void fill(unsigned short seed[3], aclDataType type, void *array, double reach) {
    for (int i = 0; i < BATCH; i++) {
        double value = (2 * erand48(seed) - 1) * reach;
        for (bool drawn = reach != 0; !drawn; drawn = isfinite(value)) {
            union {
                float wide;
                uint16_t narrow[2];
            } any = {.narrow = {(uint16_t)nrand48(seed), (uint16_t)nrand48(seed)}};
            value = element_get(type, &any, 0);
        }
        element_set(type, array, i, value);
    }
}

enum { FORWARD, FOR_A, FOR_B, SWIGLU_RESULTS };

static void sweep_swiglu(aclDataType type, int every, struct worst worst[SWIGLU_RESULTS]) {
    static float x[2 * BATCH], dy[BATCH], y[BATCH], dx[2 * BATCH];
    static const double gates_and_factors[][2] = {{5, 5}, {80, 80}, {330, 0}, {0, 0}};
    unsigned short seed[3] = {1, 2, 3};
    aclTensor *tensors[] = {borrow(type, x, 2 * BATCH), borrow(type, dy, BATCH),
                            borrow(type, y, BATCH), borrow(type, dx, 2 * BATCH)};
    for (int batch = 0; batch * every < SWIGLU_BATCHES; batch++) {
        const double *reaches = gates_and_factors[batch % 4];
        fill(seed, type, x, reaches[0]);
        fill(seed, type, (char *)x + BATCH * element_size(type), reaches[1]);
        fill(seed, type, dy, reaches[1]);
        uint64_t size = 0;
        aclOpExecutor *executor = NULL;
        require(aclnnSwiGluGetWorkspaceSize(tensors[0], 0, tensors[2], &size, &executor));
        require(uncannyRun(executor));
        require(aclnnSwiGluGradGetWorkspaceSize(tensors[1], tensors[0], 0, tensors[3], &size,
                                                &executor));
        require(uncannyRun(executor));
        for (int i = 0; i < BATCH; i++) {
            double a = element_get(type, x, i);
            double b = element_get(type, x, BATCH + i);
            struct swiglu_gradient exact =
                reference_swiglu_gradient(element_get(type, dy, i), a, b);
            note(&worst[FORWARD], ulp_error(type, element_get(type, y, i), reference_swiglu(a, b)),
                 a);
            note(&worst[FOR_A],
                 ulp_error_at(type, element_get(type, dx, i), exact.da, exact.da_term), a);
            note(&worst[FOR_B], ulp_error(type, element_get(type, dx, BATCH + i), exact.db), a);
        }
    }
    for (int i = 0; i < 4; i++) {
        aclDestroyTensor(tensors[i]);
    }
}

/* Prints a row of the table, and says whether it is within bounds. */
static bool report(const char *name, const struct worst worst[3], int further_factors) {
    bool within = true;
    printf("%-12s", name);
    for (int t = 0; t < 3; t++) {
        printf("  %6.3f at %-15.9g", worst[t].error, worst[t].input);
        within = within && worst[t].error <= ulp_bound(types[t]) + (t == 0 ? further_factors : 0);
    }
    puts(within ? "" : "OUT OF BOUNDS");
    fflush(stdout);
    return within;
}

static bool is_listed(const char *name, char **names) {
    while (*names && strcasecmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

int main(int argc, char **argv) {
    char *end = "";
    long every = argc > 1 ? strtol(argv[1], &end, 10) : 1;
    int named = 0;
    for (size_t i = 0; argc > 2 && i < sizeof unaries / sizeof *unaries; i++) {
        named += is_listed(unaries[i].name, argv + 2);
    }
    if (named < argc - 2 || *end || every < 1 || every > BATCH) {
        fprintf(stderr, "usage: %s [N [FUNCTION...]], to try one batch in N, from 1 to %d\n",
                argv[0], BATCH);
        return 2;
    }
    const char *wanted = getenv("UNCANNY_ISA");
    const char *isa = NULL;
    require(uncannyGetSetting("isa", &isa));
    if (wanted && strcasecmp(wanted, isa) != 0) {
        printf("skipped: this machine lacks %s\n", wanted);
        return 0;
    }
    printf("\nActivations on %s, %s: the worst error in ULP, and its input\n", isa,
           every > 1 ? "sampled" : "in full");
    printf("%-12s  %-25s  %-25s  %s\n", "", "f32", "f16", "bf16");
    bool within = true;
    for (size_t i = 0; i < sizeof unaries / sizeof *unaries; i++) {
        if (named && !is_listed(unaries[i].name, argv + 2)) {
            continue;
        }
        struct worst worst[3];
        for (int t = 0; t < 3; t++) {
            worst[t] = sweep_unary(&unaries[i], types[t], (int)every);
        }
        within &= report(unaries[i].name, worst, 0);
    }
    if (named) {
        return within ? 0 : 1;
    }
    struct worst by_type[3][SWIGLU_RESULTS] = {0};
    for (int t = 0; t < 3; t++) {
        sweep_swiglu(types[t], (int)every, by_type[t]);
    }
    const char *const names[] = {"SwiGLU", "SwiGLU, da", "SwiGLU, db"};
    for (int i = 0; i < SWIGLU_RESULTS; i++) {
        struct worst worst[] = {by_type[0][i], by_type[1][i], by_type[2][i]};
        within &= report(names[i], worst, i == FOR_A ? 2 : 1);
    }
    return within ? 0 : 1;
}
