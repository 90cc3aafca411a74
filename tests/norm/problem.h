/* A call of aclnnFastLayerNorm whose values are kept apart from their layout in memory, so that the
 * same values can be run in many layouts. Every run checks that no byte but the outputs' changes.
 */
#ifndef TEST_NORM_PROBLEM_H
#define TEST_NORM_PROBLEM_H

#include "norm/rows.h"
#include "support/mirror.h"

enum { MAX_RANK = 8 };
enum operand { INPUT, WEIGHT, BIAS, OUT, MEAN, RSTD, OPERANDS };

extern const aclDataType float_types[3];

struct operand_spec {
    bool absent;
    bool strided;             /* otherwise dense */
    int64_t stride[MAX_RANK]; /* the weight's and the bias's are of the normalised axes only */
    int64_t offset;           /* in elements, from a cache line's start to the lowest element */
    double *values;           /* in logical order */
};

struct problem {
    aclDataType type;
    bool f32_weights, f32_mean, f32_rstd, in_place;
    int rank, normalised; /* the last `normalised` axes make a row */
    int64_t shape[MAX_RANK];
    double eps;
    struct operand_spec operand[OPERANDS];
};

int64_t problem_rows(const struct problem *problem);
int64_t problem_length(const struct problem *problem);

/* Gives an operand's rank. */
int problem_shape(const struct problem *problem, enum operand operand, int64_t *shape);

/* A dense matrix with every optional, and eps 1e-5. It has no values yet. */
struct problem problem_matrix(aclDataType type, int64_t rows, int64_t length);

void problem_set_strides(struct problem *problem, enum operand operand, int64_t outer,
                         int64_t inner);

/* Gives random weights, and rows of kinds in [first_kind, end_kind). */
void problem_fill(struct problem *problem, int first_kind, int end_kind, uint64_t *seed);
void problem_free(struct problem *problem);

/* Runs it, and leaves in `values` the outputs, and the inputs as they were stored. */
void problem_run(struct problem *problem);

/* Asserts the error bounds on the last run. */
void problem_check(const struct problem *problem);

/* Asserts that the last run's outputs have the bits that dense tensors give. */
void problem_check_as_dense(const struct problem *problem);

/* Asserts the same of one row, run alone. */
void problem_check_row_alone(const struct problem *problem, int64_t row);

/* Runs both phases, waits, and destroys the tensors, which may be null. */
void layer_norm(aclTensor *const tensor[OPERANDS], int normalised, const int64_t *row_shape,
                double eps);

#endif
