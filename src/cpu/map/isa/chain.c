/* The accumulator machine. A bool in the accumulator is a lane of all ones or all zeros. */
#include "cpu/map/chain.h"

#include "cpu/vec/vec.h"
#include "prim/formula/f32.h"

/* Vectors in the accumulator. The more there are, the more share the cost of a step. */
#if defined(UNC_BUILD_AVX512) || defined(UNC_BUILD_NEON)
enum { WIDTH = 16 };
#elif defined(UNC_BUILD_AVX2)
enum { WIDTH = 12 };
#else
enum { WIDTH = 8 };
#endif
_Static_assert(UNC_CHAIN_BLOCK >= VEC_LANES * WIDTH, "a still register holds a block");

typedef uint8_t vu8 __attribute__((vector_size(VEC_LANES)));

VEC_INLINE vf32 load(unc_dtype type, const char *from, int64_t vector) {
    if (type != UNC_BOOL) {
        return vec_load(type, from + vector * VEC_LANES * vec_size_of(type));
    }
#if defined(UNC_BUILD_AVX512)
    const vi32 words =
        (vi32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(from + vector * 16)));
#elif defined(UNC_BUILD_AVX2)
    const vi32 words =
        (vi32)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(from + vector * 8)));
#else
    vu8 bytes;
    memcpy(&bytes, from + vector * VEC_LANES, sizeof bytes);
    const vi32 words = __builtin_convertvector(bytes, vi32);
#endif
    return (vf32)(words != 0);
}

VEC_INLINE void store(unc_dtype type, char *to, int64_t vector, vf32 x, bool stream) {
    if (type == UNC_BOOL) {
        const vu8 bytes = __builtin_convertvector(vec_truncate((vu32)x >> 31), vu8);
        memcpy(to + vector * VEC_LANES, &bytes, sizeof bytes);
    } else if (stream) {
        vec_stream(type, to + vector * VEC_LANES * vec_size_of(type), x);
    } else {
        vec_store(type, to + vector * VEC_LANES * vec_size_of(type), x);
    }
}

VEC_INLINE vf32 where(vf32 condition, vf32 yes, vf32 no) {
    return (vf32)(((vu32)condition & (vu32)yes) | (~(vu32)condition & (vu32)no));
}

#define EACH(width, statement)                                                                     \
    VEC_UNROLL                                                                                     \
    for (int i = 0; i < (width); i++) {                                                            \
        statement;                                                                                 \
    }
#define A accumulator[i]
#define P load(UNC_F32, p, i)
#define Q load(UNC_F32, q, i)
#define FLAGS load(UNC_BOOL, p, i)
#define SET(result) A = (vf32)(result)
#define APPLY(opcode, a, b, c) A = formula_f32(UNC_OP_##opcode, a, b, c)

/* clang-format off */
#define ACTIONS(X) \
    X(LOAD_F32, SET(P)) \
    X(LOAD_F16, SET(load(UNC_F16, p, i))) \
    X(LOAD_BF16, SET(load(UNC_BF16, p, i))) \
    X(LOAD_BOOL, SET(FLAGS)) \
    X(STORE_BOOL, store(UNC_BOOL, p, i, A, false)) \
    X(NEG, APPLY(NEG, A, A, A)) \
    X(ABS, APPLY(ABS, A, A, A)) \
    X(SQRT, APPLY(SQRT, A, A, A)) \
    X(ADD, APPLY(ADD, A, P, A)) \
    X(SUB, APPLY(SUB, A, P, A)) \
    X(SUB2, APPLY(SUB, P, A, A)) \
    X(MUL, APPLY(MUL, A, P, A)) \
    X(DIV, APPLY(DIV, A, P, A)) \
    X(DIV2, APPLY(DIV, P, A, A)) \
    X(MAXIMUM, APPLY(MAXIMUM, A, P, A)) \
    X(MAXIMUM2, APPLY(MAXIMUM, P, A, A)) \
    X(MINIMUM, APPLY(MINIMUM, A, P, A)) \
    X(MINIMUM2, APPLY(MINIMUM, P, A, A)) \
    X(AT_LEAST, SET(vec_max(load(UNC_F32, p, 0), A))) \
    X(AT_MOST, SET(vec_min(load(UNC_F32, p, 0), A))) \
    X(EQ, SET(A == P)) \
    X(NE, SET(A != P)) \
    X(LT, SET(A < P)) \
    X(LT2, SET(P < A)) \
    X(LE, SET(A <= P)) \
    X(LE2, SET(P <= A)) \
    X(AND, SET((vu32)A & (vu32)FLAGS)) \
    X(OR, SET((vu32)A | (vu32)FLAGS)) \
    X(CLAMP, SET(vec_min(load(UNC_F32, q, 0), vec_max(load(UNC_F32, p, 0), A)))) \
    X(FMA, APPLY(FMA, A, P, Q)) \
    X(FMA3, APPLY(FMA, P, Q, A)) \
    X(WHERE, SET(where(A, P, Q))) \
    X(WHERE2, SET(where(FLAGS, A, Q))) \
    X(WHERE3, SET(where(FLAGS, Q, A)))
#define STORES(X) X(STORE_F32, UNC_F32) X(STORE_F16, UNC_F16) X(STORE_BF16, UNC_BF16)
/* clang-format on */

/* Each action has a label for a whole block and one for a grain, and ends in a jump of its own to
 * the next. That mostly has one target, where a switch's one jump has many and takes longer. */
#define ADDRESS(slot) (at[step->at[slot]] + first * step->pace[slot])
#define LABEL(label, statements)                                                                   \
    label : {                                                                                      \
        __attribute__((unused)) char *const p = ADDRESS(0), *const q = ADDRESS(1);                 \
        statements;                                                                                \
        goto *labels[(++step)->action];                                                            \
    }
#define ACTION(name, statement)                                                                    \
    LABEL(block_##name, EACH(WIDTH, statement)) LABEL(grain_##name, EACH(GRAIN_WIDTH, statement))
#define STORE_ALL(width, type)                                                                     \
    if (own.streams >> (step->at[0] < UNC_SPACE_OPERANDS ? step->at[0] : 31) & 1) {                \
        EACH(width, store(type, p, i, A, true));                                                   \
    } else {                                                                                       \
        EACH(width, store(type, p, i, A, false));                                                  \
    }
#define STORE(name, type)                                                                          \
    LABEL(block_##name, STORE_ALL(WIDTH, type)) LABEL(grain_##name, STORE_ALL(GRAIN_WIDTH, type))
#define OF_BLOCK(name, unused) [UNC_CHAIN_##name] = &&block_##name,
#define OF_GRAIN(name, unused) [UNC_CHAIN_##name] = &&grain_##name,

enum { BLOCK = WIDTH * VEC_LANES, GRAIN_WIDTH = UNC_MAP_GRAIN / VEC_LANES };

VEC_INLINE void prefetch_block(const struct unc_chain_run *run, int64_t first) {
    for (unsigned left = run->fetched; left; left &= left - 1) {
        const int operand = __builtin_ctz(left);
        const int64_t size = run->size[operand];
        const uintptr_t from = (uintptr_t)run->at[operand] + (uintptr_t)run->ahead[operand];
        VEC_UNROLL
        for (int byte = 0; byte < 4 * BLOCK; byte += UNC_MAP_LINE) {
            vec_prefetch((const void *)from, (first + byte / 4) * size);
        }
    }
}

static void run_chain(const struct unc_chain_run *run) {
    static const void *const of_block[] = {&&block_end, ACTIONS(OF_BLOCK) STORES(OF_BLOCK)};
    static const void *const of_grain[] = {&&grain_end, ACTIONS(OF_GRAIN) STORES(OF_GRAIN)};
    const struct unc_chain_run own = *run; /* which no store can change */
    char *const *at = own.at;
    const void *const *labels = of_block;
    const struct unc_chain_step *step;
    vf32 accumulator[WIDTH] = {0};
    int64_t first = -BLOCK;
block_end:
    first += BLOCK;
    step = own.steps;
    if (first + BLOCK <= own.count) {
        prefetch_block(&own, first);
        goto *labels[step->action];
    }
    labels = of_grain;
    first -= UNC_MAP_GRAIN;
grain_end:
    first += UNC_MAP_GRAIN;
    step = own.steps;
    if (first < own.count) {
        goto *labels[step->action];
    }
    return;
    ACTIONS(ACTION)
    STORES(STORE)
}

const struct unc_chain_kernel UNC_ISA_NAME(unc_chain_kernel) = {run_chain};
