/* What results are judged against: the operators' formulas in float64, written so that nothing
 * cancels, and errors in units of the last place (ULP). None of it shares code with the library. */
#ifndef TEST_SUPPORT_REFERENCE_H
#define TEST_SUPPORT_REFERENCE_H

#include <stddef.h>
#include <stdint.h>

#include <acl/acl_base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Throughout, `type` is ACL_FLOAT, ACL_FLOAT16 or ACL_BF16. */
size_t element_size(aclDataType type);

/* Element `index` of a host array. Setting rounds once, to nearest even. */
double element_get(aclDataType type, const void *array, int64_t index);
void element_set(aclDataType type, void *array, int64_t index, double value);

/* The nearest value of the type, which may be infinite. */
double round_to(aclDataType type, double value);

/* The spacing of the type's values at this magnitude, subnormals included. */
double ulp_at(aclDataType type, double value);

/* |found - exact| in ULP of `exact`. It is 0 where both are NaN, and infinite where only one is. An
 * infinity that was found counts as the power of two after the largest finite value, or as exact if
 * `exact` is beyond that. */
double ulp_error(aclDataType type, double found, double exact);

/* The same, in ULP of the larger of |exact| and |unit|. */
double ulp_error_at(aclDataType type, double found, double exact, double unit);

/* The bound for a unary function: 3.5 ULP in f32, and 1 in the 16-bit types. */
double ulp_bound(aclDataType type);

/* Infinite inputs give the limits. */
double reference_relu(double x);
double reference_sigmoid(double x);
double reference_log(double x);
double reference_gelu_erf(double x);
double reference_gelu_tanh(double x);
double reference_fast_gelu(double x);
double reference_swish(double x, double scale);
double reference_swiglu(double a, double b);

/* SwiGLU's gradient. `da` is a sum of two terms that cancel; `da_term` is the larger of them. */
struct swiglu_gradient {
    double da, db, da_term;
};
struct swiglu_gradient reference_swiglu_gradient(double dy, double a, double b);

#ifdef __cplusplus
}
#endif

#endif
