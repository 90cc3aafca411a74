#include "cpu/map/chain.h"

enum { NONE = -1 };

/* An opcode's actions, by which of its inputs the accumulator holds. */
static const uint8_t actions[UNC_OPCODES][3] = {
    [UNC_OP_NEG] = {UNC_CHAIN_NEG},
    [UNC_OP_ABS] = {UNC_CHAIN_ABS},
    [UNC_OP_SQRT] = {UNC_CHAIN_SQRT},
    [UNC_OP_ADD] = {UNC_CHAIN_ADD, UNC_CHAIN_ADD},
    [UNC_OP_SUB] = {UNC_CHAIN_SUB, UNC_CHAIN_SUB2},
    [UNC_OP_MUL] = {UNC_CHAIN_MUL, UNC_CHAIN_MUL},
    [UNC_OP_DIV] = {UNC_CHAIN_DIV, UNC_CHAIN_DIV2},
    [UNC_OP_MAXIMUM] = {UNC_CHAIN_MAXIMUM, UNC_CHAIN_MAXIMUM2},
    [UNC_OP_MINIMUM] = {UNC_CHAIN_MINIMUM, UNC_CHAIN_MINIMUM2},
    [UNC_OP_EQ] = {UNC_CHAIN_EQ, UNC_CHAIN_EQ},
    [UNC_OP_NE] = {UNC_CHAIN_NE, UNC_CHAIN_NE},
    [UNC_OP_LT] = {UNC_CHAIN_LT, UNC_CHAIN_LT2},
    [UNC_OP_LE] = {UNC_CHAIN_LE, UNC_CHAIN_LE2},
    [UNC_OP_AND] = {UNC_CHAIN_AND, UNC_CHAIN_AND},
    [UNC_OP_OR] = {UNC_CHAIN_OR, UNC_CHAIN_OR},
    [UNC_OP_FMA] = {UNC_CHAIN_FMA, UNC_CHAIN_FMA, UNC_CHAIN_FMA3},
    [UNC_OP_WHERE] = {UNC_CHAIN_WHERE, UNC_CHAIN_WHERE2, UNC_CHAIN_WHERE3},
};

static inline bool is_half(unc_dtype type) {
    return type == UNC_F16 || type == UNC_BF16;
}

bool unc_chain_takes(const struct unc_map_instruction *instruction) {
    const unc_dtype from = instruction->in_type, to = instruction->out_type;
    switch (instruction->opcode) {
    case UNC_OP_COPY:
        return from == UNC_F32 ? to == UNC_F32 || is_half(to) : is_half(from) && to == UNC_F32;
    case UNC_OP_AND:
    case UNC_OP_OR:
        return from == UNC_BOOL;
    default:
        return from == UNC_F32 && actions[instruction->opcode][0];
    }
}

/* The accumulator's types. `number` is the order of their loads and stores. */
static const struct {
    uint8_t number, size;
} types[UNC_MAP_TYPES] = {
    [UNC_F32] = {0, 4}, [UNC_F16] = {1, 2}, [UNC_BF16] = {2, 2}, [UNC_BOOL] = {3, 1}};

static inline int inputs_of(const struct unc_map_instruction *instruction) {
    return 1 + (actions[instruction->opcode][1] != 0) + (actions[instruction->opcode][2] != 0);
}

static inline unc_dtype input_type(const struct unc_map_instruction *instruction, int input) {
    return instruction->opcode == UNC_OP_WHERE && input == 0 ? UNC_BOOL : instruction->in_type;
}

/* Of a temporary. A second output counts too, which at worst costs a store. */
static inline int reads_of(const struct unc_map_instruction *instruction, int number) {
    const uint8_t *at = instruction->at;
    return (at[1] == number) + (at[2] == number) + (at[3] == number) + (at[4] == number);
}

/* Whether only the next instruction reads the temporary that this one writes, and only once. */
static inline bool is_passed_on(const struct unc_program *program,
                                const struct unc_map_instruction *writer) {
    const int number = writer->at[0];
    if (reads_of(writer + 1, number) != 1) {
        return false;
    }
    for (const struct unc_map_instruction *each = writer + 1;
         each->at[0] != number && ++each < &program->code[program->length];) {
        if (reads_of(each, number)) {
            return false;
        }
    }
    return true;
}

/* A block of a temporary must not be written over a later block of it that has another size. */
static int end_of_chain(const struct unc_program *program, int first) {
    uint8_t size[UNC_REGISTERS] = {0};
    int end = first;
    for (; end < program->length && unc_chain_takes(&program->code[end]); end++) {
        const struct unc_map_instruction *each = &program->code[end];
        const int out = each->at[0];
        if (size[out] && size[out] != types[each->out_type].size) {
            break;
        }
        for (int i = inputs_of(each) - 1; i >= 0; i--) {
            size[each->at[1 + i]] = types[input_type(each, i)].size;
        }
        size[out] = types[each->out_type].size;
    }
    return end;
}

static bool is_number(const struct unc_program *program, int number) {
    return number >= UNC_FIRST_CONSTANT && number < UNC_FIRST_TEMPORARY &&
           (program->constant[number - UNC_FIRST_CONSTANT] & 0x7fffffff) <= 0x7f800000;
}

static inline void set_register(struct unc_chain_step *step, int slot, int number, unc_dtype type,
                                uint64_t still) {
    step->at[slot] = (uint8_t)number;
    step->pace[slot] = still >> number & 1 ? 0 : types[type].size;
}

static inline void set_transfer(struct unc_chain_step *step, enum unc_chain_action of_f32,
                                int number, unc_dtype type, uint64_t still) {
    step->action = (uint8_t)(of_f32 + types[type].number);
    set_register(step, 0, number, type, still);
    set_register(step, 1, number, type, still);
}

/* The step for an instruction whose input `held` is in the accumulator. */
static inline void set_operation(struct unc_chain_step *step, const struct unc_program *program,
                                 const struct unc_map_instruction *instruction, int held,
                                 uint64_t still) {
    const int action = actions[instruction->opcode][held], p = held == 0, q = held == 2 ? 1 : 2;
    const int number = instruction->at[1 + p];
    set_register(step, 0, number, input_type(instruction, p), still);
    set_register(step, 1, instruction->at[1 + q], UNC_F32, still);
    step->action = action == UNC_CHAIN_MAXIMUM && is_number(program, number)   ? UNC_CHAIN_AT_LEAST
                   : action == UNC_CHAIN_MINIMUM && is_number(program, number) ? UNC_CHAIN_AT_MOST
                                                                               : (uint8_t)action;
}

/* Makes one step of the two, if they are the two bounds of a clamp. */
static inline bool joins_clamp(struct unc_chain_step *first, const struct unc_chain_step *second) {
    if (first->action != UNC_CHAIN_AT_LEAST || second->action != UNC_CHAIN_AT_MOST) {
        return false;
    }
    first->action = UNC_CHAIN_CLAMP;
    first->at[1] = second->at[0];
    first->pace[1] = second->pace[0];
    return true;
}

int unc_chain_compile(const struct unc_program *program, int first, uint64_t still,
                      struct unc_chain_step **steps) {
    const int end = still ? program->length : end_of_chain(program, first);
    struct unc_chain_step *next = *steps;
    int accumulated = NONE;
    for (int i = first; i < end; i++) {
        const struct unc_map_instruction each = program->code[i];
        int held = inputs_of(&each) - 1;
        while (held > 0 && each.at[1 + held] != accumulated) {
            held--;
        }
        if (each.at[1 + held] != accumulated) {
            set_transfer(next++, UNC_CHAIN_LOAD_F32, each.at[1], input_type(&each, 0), still);
        }
        if (each.opcode != UNC_OP_COPY) {
            set_operation(next, program, &each, held, still);
            next += !joins_clamp(next - 1, next);
        }
        accumulated = is_half(each.out_type) ? NONE : each.at[0];
        if (accumulated < UNC_FIRST_TEMPORARY || i + 1 == end ||
            !is_passed_on(program, &program->code[i])) {
            set_transfer(next++, UNC_CHAIN_STORE_F32, each.at[0], each.out_type, still);
        }
    }
    next++->action = UNC_CHAIN_END;
    *steps = next;
    return end;
}
