/* Chains: consecutive cheap instructions on f32 and bool, run as steps of an accumulator machine.
 * The accumulator is several vector registers wide, so a step's dispatch is shared among them, and
 * a result that only the next instruction needs is never stored. The bits are those of the
 * instructions' own kernels. */
#ifndef UNC_CPU_MAP_CHAIN_H
#define UNC_CPU_MAP_CHAIN_H

#include "cpu/map/kernels.h"

enum { UNC_CHAIN_BLOCK = 256 }; /* the most elements in the accumulator */

/* Below, A is the accumulator, and p and q are a step's registers. */
enum unc_chain_action {
    UNC_CHAIN_END,
    UNC_CHAIN_LOAD_F32,
    UNC_CHAIN_LOAD_F16,
    UNC_CHAIN_LOAD_BF16,
    UNC_CHAIN_LOAD_BOOL,
    UNC_CHAIN_STORE_F32,
    UNC_CHAIN_STORE_F16,
    UNC_CHAIN_STORE_BF16,
    UNC_CHAIN_STORE_BOOL,
    UNC_CHAIN_NEG,
    UNC_CHAIN_ABS,
    UNC_CHAIN_SQRT,
    /* f(A, p); and f(p, A) where the name ends in 2. */
    UNC_CHAIN_ADD,
    UNC_CHAIN_SUB,
    UNC_CHAIN_SUB2,
    UNC_CHAIN_MUL,
    UNC_CHAIN_DIV,
    UNC_CHAIN_DIV2,
    UNC_CHAIN_MAXIMUM,
    UNC_CHAIN_MAXIMUM2,
    UNC_CHAIN_MINIMUM,
    UNC_CHAIN_MINIMUM2,
    UNC_CHAIN_AT_LEAST, /* the maximum of A and a p that is no NaN */
    UNC_CHAIN_AT_MOST,
    UNC_CHAIN_EQ,
    UNC_CHAIN_NE,
    UNC_CHAIN_LT,
    UNC_CHAIN_LT2,
    UNC_CHAIN_LE,
    UNC_CHAIN_LE2,
    UNC_CHAIN_AND,
    UNC_CHAIN_OR,
    /* f(A, p, q); f(p, A, q) where the name ends in 2, and f(p, q, A) where it ends in 3. */
    UNC_CHAIN_CLAMP, /* at least p, and then at most q */
    UNC_CHAIN_FMA,
    UNC_CHAIN_FMA3,
    UNC_CHAIN_WHERE,
    UNC_CHAIN_WHERE2,
    UNC_CHAIN_WHERE3
};

struct unc_chain_step {
    uint8_t action;
    uint8_t at[2];
    uint8_t pace[2]; /* bytes from an element to the next; 0 if every block is at one place */
};

/* The most steps that an instruction makes, with the end of its chain. */
enum { UNC_CHAIN_STEPS = 4 };

struct unc_chain_run {
    const struct unc_chain_step *steps;
    char *const *at;             /* by register */
    const int64_t *size, *ahead; /* by operand */
    int64_t count;               /* a multiple of the grain */
    unsigned fetched, streams; /* a bit for each operand to prefetch, or to write past the cache */
};

struct unc_chain_kernel {
    void (*run)(const struct unc_chain_run *run);
};

UNC_ISA_DECLARE(struct unc_chain_kernel, unc_chain_kernel);

bool unc_chain_takes(const struct unc_map_instruction *instruction);

/* Appends the steps of the longest chain that starts at instruction `first`, and gives the number
 * of the instruction after it. `still` has a bit for each register that holds just one block; if
 * there are any, the whole program must be one chain. */
int unc_chain_compile(const struct unc_program *program, int first, uint64_t still,
                      struct unc_chain_step **steps);

#endif
