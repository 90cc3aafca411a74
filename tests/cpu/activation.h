/* Every activation behind one call, for the tests of the element-wise kernels. */
#ifndef TEST_CPU_ACTIVATION_H
#define TEST_CPU_ACTIVATION_H

#include "support/mirror.h"
#include "support/reference.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Those before SWIGLU are unary. */
enum function {
    RELU,
    SIGMOID,
    LOG,
    GELU_ERF,
    GELU_TANH,
    FAST_GELU,
    SWISH,
    SWIGLU,
    GRADIENT,
    FUNCTIONS
};

extern const aclDataType float_types[3];

struct activation {
    enum function function;
    aclDataType type;
    float scale; /* of SWISH */
    int dim;     /* that SWIGLU and GRADIENT split */
};

const char *name_of(enum function function);

/* Runs to the end, and destroys the tensors. `dy` is null but for GRADIENT. */
void activate(struct activation activation, aclTensor *dy, aclTensor *x, aclTensor *out);

/* The same on dense host arrays of one axis. `count` is that of x. */
void activate_array(struct activation activation, const void *dy, const void *x, void *out,
                    int64_t count);

/* Host memory that is full of POISON. Free it with free. */
void *poisoned(size_t bytes);

/* Uniform in [-reach, reach); with a reach of 0, any bits at all. */
void fill_random(uint64_t *seed, aclDataType type, void *array, int64_t count, double reach);

#endif
