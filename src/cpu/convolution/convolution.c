/* Puts a convolution in one of the forms of problem.h, and has a method compute it. If f32 turns
 * out too narrow for that, it is computed again in f64. */
#include <math.h>
#include <string.h>

#include "cpu/convolution/depthwise.h"
#include "cpu/convolution/direct.h"
#include "cpu/convolution/fold.h"
#include "cpu/convolution/pointwise.h"
#include "cpu/convolution/winograd.h"
#include "cpu/cpu.h"
#include "cpu/matmul/exceptions.h"
#include "cpu/matmul/wide.h"
#include "cpu/primitives.h"

static struct unc_strided tensor_of(const struct unc_convolution *given, void *const *data,
                                    int operand) {
    struct unc_strided tensor = {given->tensor[operand].type, data[operand], {0}};
    memcpy(tensor.stride, given->tensor[operand].stride, sizeof tensor.stride);
    return tensor;
}

static void swap(int64_t *a, int64_t *b) {
    const int64_t kept = *a;
    *a = *b;
    *b = kept;
}

/* The input's gradient has the channels where the other functions have the filters. */
static void exchange_sides(struct unc_problem *problem) {
    int64_t *all[] = {problem->extent, problem->image.stride, problem->factor.stride,
                      problem->result.stride, problem->bias.stride};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        swap(&all[i][FILTER], &all[i][CHANNEL]);
    }
    for (int i = 0; i < DIMENSIONS; i++) {
        swap(&problem->extent[POSITION + i], &problem->window[i].pixels);
    }
}

/* Makes one dimension of those that no window spans, where the tensors allow. */
static void merge_dimensions(struct unc_problem *problem) {
    const struct unc_strided *other =
        problem->form == UNC_FORM_WEIGHT ? &problem->factor : &problem->result;
    const int last = POSITION + DIMENSIONS - 1;
    int64_t *extent = problem->extent;
    for (int i = DIMENSIONS - 2; i >= 0 && unc_is_pointwise(problem, DIMENSIONS - 1); i--) {
        const int axis = POSITION + i;
        if (unc_is_pointwise(problem, i) && extent[axis] * extent[last] <= INT32_MAX &&
            problem->image.stride[axis] == extent[last] * problem->image.stride[last] &&
            other->stride[axis] == extent[last] * other->stride[last]) {
            problem->window[DIMENSIONS - 1].pixels = extent[last] *= extent[axis];
            problem->window[i].pixels = extent[axis] = 1;
        }
    }
}

/* With no stride, the transposed form is the forward one with its windows reversed. */
static void reverse_windows(struct unc_problem *problem) {
    for (int i = 0; i < DIMENSIONS; i++) {
        if (problem->window[i].stride > 1) {
            return;
        }
    }
    for (int i = 0; i < DIMENSIONS; i++) {
        problem->window[i].dilation *= -1;
        problem->window[i].padding *= -1;
    }
    problem->form = UNC_FORM_FORWARD;
    problem->padding_is_absent = true;
}

static struct unc_problem problem_of(const struct unc_convolution *given, void *const *data) {
    const bool transposed = given->function == UNC_CONVOLUTION_INPUT_GRADIENT;
    const bool of_weight = given->function == UNC_CONVOLUTION_WEIGHT_GRADIENT;
    struct unc_problem problem = {
        .kernels = UNC_ISA_PICK(unc_cpu_isa(), unc_convolution_kernels),
        .form = transposed  ? UNC_FORM_TRANSPOSED
                : of_weight ? UNC_FORM_WEIGHT
                            : UNC_FORM_FORWARD,
        .sum = unc_convolution_sum_type(given),
        .image =
            tensor_of(given, data, transposed ? UNC_CONVOLUTION_OUTPUT : UNC_CONVOLUTION_INPUT),
        .factor =
            tensor_of(given, data, of_weight ? UNC_CONVOLUTION_OUTPUT : UNC_CONVOLUTION_WEIGHT),
        .result = tensor_of(given, data, (int)given->function),
        .bias = tensor_of(given, data, UNC_CONVOLUTION_BIAS)};
    memcpy(problem.extent, given->extent, sizeof problem.extent);
    memcpy(problem.window, given->window, sizeof problem.window);
    if (transposed) {
        exchange_sides(&problem);
    }
    merge_dimensions(&problem);
    if (problem.sum == UNC_SUM_F32 &&
        (problem.image.type != UNC_F16 || problem.factor.type != UNC_F16)) {
        problem.watched = UNC_OVERFLOW | (problem.result.type == UNC_F16 ? 0 : UNC_UNDERFLOW);
    }
    return problem;
}

/* Looks at the result's elements from `at` on, along the axes from `axis` on. */
static bool result_is_tiny(const struct unc_problem *problem, int axis, int64_t at) {
    const struct unc_strided *result = &problem->result;
    if (axis == AXES) {
        union unc_wide element;
        unc_wide_read(UNC_SUM_F64, result->type, result->data, at, 0, 1, &element);
        return fabs(element.real) < UNC_TINY_RESULT;
    }
    for (int64_t i = 0; i < (result->stride[axis] ? problem->extent[axis] : 1); i++) {
        if (!result_is_tiny(problem, axis + 1, at + i * result->stride[axis])) {
            return false;
        }
    }
    return true;
}

unc_status unc_cpu_convolution(const struct unc_convolution *convolution, void *const *data) {
    struct unc_convolution_report report = {0};
    struct unc_problem problem = problem_of(convolution, data);
    problem.report = &report;
    struct unc_problem quickest = problem;
    if (problem.form == UNC_FORM_TRANSPOSED && problem.sum == UNC_SUM_F32) {
        reverse_windows(&quickest);
    }
    if (unc_fold_suits(&problem)) {
        unc_convolve_by_fold(&problem);
    } else if (unc_depthwise_suits(&quickest)) {
        unc_convolve_depthwise(&quickest);
    } else if (unc_pointwise_suits(&quickest)) {
        unc_convolve_pointwise(&quickest);
    } else if (!unc_try_winograd(&quickest) && !unc_try_winograd_gradient(&quickest)) {
        unc_convolve_directly(&quickest);
    }
    if (report.padding_met_special) {
        report.exceptions = 0;
        unc_convolve_directly(&problem);
    }
    if (report.exceptions & UNC_OVERFLOW || (report.exceptions && result_is_tiny(&problem, 0, 0))) {
        problem.sum = UNC_SUM_F64;
        problem.watched = 0;
        unc_convolve_directly(&problem);
    }
    return report.out_of_memory
               ? unc_fail(UNC_NO_MEMORY, "the host has no memory for a convolution's buffers")
               : UNC_OK;
}
