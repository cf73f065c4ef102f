/* What the Khronos grammar says of each opcode and operand. The tables are generated at build time. */
#pragma once

#include "base/macros.h"
#include "spirv/grammar_enums.h"

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stdint.h>

enum grammar_quantifier {
    GRAMMAR_ONE,
    GRAMMAR_OPTIONAL,
    GRAMMAR_REPEATED,
};

enum grammar_category {
    CATEGORY_ID,
    CATEGORY_LITERAL,
    CATEGORY_COMPOSITE,
    CATEGORY_VALUE_ENUM,
    CATEGORY_BIT_ENUM,
};

struct grammar_operand {
    uint8_t kind;       /* enum grammar_kind */
    uint8_t quantifier; /* enum grammar_quantifier */
};

/* These two hold no pointers, since relocating thousands of them would slow every process's start. */
struct grammar_opcode {
    bool has_type;
    bool has_result;
    uint8_t group; /* enum grammar_class */
    uint8_t required_count;
    uint16_t leading_ids; /* The most operand words that can all be ids. */
    uint8_t operand_count;
    struct grammar_operand operands[GRAMMAR_MAX_OPERANDS]; /* Those after the result type and the result. */
    char name[GRAMMAR_NAME_SIZE];
};

struct grammar_enumerant {
    uint32_t value;
    uint8_t parameter_count;
    struct grammar_operand parameters[GRAMMAR_MAX_PARAMETERS];
    char name[GRAMMAR_NAME_SIZE];
};

struct grammar_kind_info {
    const char *name;
    enum grammar_category category;
    const struct grammar_enumerant *enumerants; /* In rising order of value. */
    uint32_t enumerant_count;
};

struct grammar_extended {
    const char *set;
    const char *name;
    uint32_t number;
};

extern const struct grammar_opcode grammar_opcodes[];
extern const uint16_t grammar_opcode_positions[]; /* By opcode: its place in grammar_opcodes plus one, or 0. */
extern const uint32_t grammar_opcode_limit;
extern const struct grammar_kind_info grammar_kinds[]; /* By enum grammar_kind. */
extern const struct grammar_extended grammar_extended_instructions[];

/* Each returns NULL for what is newer than the grammar. */
static inline const struct grammar_opcode *grammar_opcode(uint32_t opcode)
{
    uint32_t position = opcode < grammar_opcode_limit ? grammar_opcode_positions[opcode] : 0;
    return position ? &grammar_opcodes[position - 1] : 0;
}
const struct grammar_enumerant *grammar_enumerant(enum grammar_kind kind, uint32_t value);
const char *grammar_extended_name(const char *set, uint32_t number);
