/* Which instructions each stage may not have. */
#pragma once

#include "spirv/ir.h"

/* A set of rules. Each confines some instructions to some stages. */
typedef uint32_t stage_rules;

struct stage_rule {
    uint32_t stages; /* Bit N: the instructions are always legal in stage N. */
    const char *text;
    const char *vuid;
};

/* The rule that an instruction falls under, as a set of one, or the empty set. */
stage_rules stage_rules_for(const struct ir_module *module, const struct ir_inst *inst);

/* The rules whose instructions may not be reached from this entry point. */
stage_rules stage_rules_against(const struct ir_module *module, const struct ir_entry_point *entry);

/* The first of a set that is not empty. */
const struct stage_rule *stage_rule_in(stage_rules set);

/* Whether opcodes alone show that an unparsed module has nothing illegal in a stage, or for SPVSAN_STAGE_NONE in any. */
bool stage_rules_surely_hold(const uint32_t *words, size_t word_count, spvsan_stage stage);
